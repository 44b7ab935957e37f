package source

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/provider"
)

// dnsEndpoint is what Skein reads of external-dns's DNSEndpoint.
type dnsEndpoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Endpoints []endpoint `json:"endpoints"`
	} `json:"spec"`
}

type endpoint struct {
	DNSName          string   `json:"dnsName"`
	RecordType       string   `json:"recordType"`
	Targets          []string `json:"targets"`
	RecordTTL        int64    `json:"recordTTL"`
	SetIdentifier    string   `json:"setIdentifier"`
	ProviderSpecific []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"providerSpecific"`
}

// endpointWish claims each set that a DNSEndpoint lists. As in external-dns, that program's annotations count for nothing here.
func endpointWish(obj *dnsEndpoint) wish {
	d := newDraft(obj)
	if d.stance == out {
		return wish{}
	}
	for i, e := range obj.Spec.Endpoints {
		c, err := e.claim(d.base)
		if err != nil {
			field := fmt.Sprintf("spec.endpoints[%d]", i)
			d.complain("InvalidDNSSource", field, fmt.Sprintf("correct %s.%.600v", field, err))
		}
		switch {
		case c.name == "":
		case err != nil, d.doubtful:
			d.point(d.base, c.name, nil)
		case c.recordType == "", c.recordType == "CNAME":
			d.point(c, c.name, c.targets)
		default:
			d.add(c)
		}
	}
	return d.wish
}

// claim completes c. Its name is set if that is good, even with an error, which starts with the field at fault.
func (e endpoint) claim(c claim) (claim, error) {
	if err := checkName(dnsname.Canonical(e.DNSName)); err != nil {
		return c, fmt.Errorf("dnsName: %w", err)
	}
	c.name, c.recordType, c.setID = dnsname.Canonical(e.DNSName), strings.ToUpper(strings.TrimSpace(e.RecordType)), e.SetIdentifier
	var ok bool
	if c.ttl, ok = ttlOf(e.RecordTTL); !ok {
		return c, fmt.Errorf("recordTTL: it must be from 0 to %d", math.MaxInt32)
	}
	c.settings = map[string]string{}
	for _, p := range e.ProviderSpecific {
		setting, value := p.Name, strings.TrimSpace(p.Value)
		for _, prefix := range prefixes {
			if annotation, ok := strings.CutPrefix(p.Name, prefix); ok {
				setting, _ = settingOf(annotation)
			}
		}
		if fix := checkSetting(setting, value); fix != "" {
			return c, fmt.Errorf("providerSpecific: %s is %.100q; %s", p.Name, value, fix)
		}
		c.settings[setting] = value
	}
	if len(e.Targets) == 0 {
		return c, errors.New("targets: give at least one")
	}
	// external-dns writes an alias either as a CNAME or as the type that it serves.
	if kind, _ := classify(e.Targets[0]); kind == "CNAME" && (c.recordType == "A" || c.recordType == "AAAA") && strings.EqualFold(c.settings[settingAlias], "true") {
		c.recordType, c.settings[settingAlias] = kind, c.recordType
	}
	c.targets = slices.Clone(e.Targets)
	for i, target := range c.targets {
		var err error
		switch trimmed := strings.TrimSpace(target); {
		case c.recordType == "":
			err = checkTarget(trimmed)
		case c.recordType != "TXT":
			c.targets[i], err = trimmed, checkValues(c.recordType, trimmed)
		case len(trimmed) > 1 && trimmed[0] == '"' && trimmed[len(trimmed)-1] == '"':
			// Some of external-dns's providers need the quotes, and others add them. A DNSRecord has none.
			c.targets[i], err = provider.UnquoteText(trimmed)
		}
		if err != nil {
			return c, fmt.Errorf("targets[%d]: %w", i, err)
		}
	}
	c.targets = distinct(c.targets)
	return c, nil
}
