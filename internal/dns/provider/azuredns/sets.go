package azuredns

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skein-project/skein/provider"
)

const (
	// propMetadata is a set's metadata, as a JSON object.
	propMetadata = "metadata"
	// propTarget is the resource that an alias follows. Skein writes no alias, so a record may only set it to "".
	propTarget = "targetResource"
	// propAutoRegistered marks a set that Azure keeps for a virtual machine. It is read so that adopting one fails.
	propAutoRegistered = "isAutoRegistered"
)

var errAutoRegistered = errors.New("this set is registered by Azure for a virtual machine; use another name")

// Normalize respells metadata, and refuses to adopt a set whose values are Azure's to choose.
func (*Provider) Normalize(_ context.Context, _ string, set provider.RecordSet) (provider.RecordSet, error) {
	props, err := encode(set)
	if err != nil {
		return provider.RecordSet{}, fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	set.Properties = props.settings()
	return set, nil
}

func (r recordSet) decode(zone string) provider.RecordSet {
	p := r.Properties
	set := provider.RecordSet{
		Name:       strings.TrimPrefix(strings.ToLower(r.Name)+"."+zone, "@."),
		Type:       strings.ToUpper(path.Base(r.Type)),
		TTL:        p.TTL,
		Values:     slices.Concat(printAll(p.A), printAll(p.AAAA), printAll(p.CAA), printAll(p.MX), printAll(p.NS), printAll(p.PTR), printAll(p.SRV), printAll(p.TXT)),
		Properties: p.settings(),
		RemoteInfo: r.remoteInfo(),
	}
	switch {
	case p.CNAME != nil && p.CNAME.Host != "":
		set.Values = []string{p.CNAME.String()}
	case p.SOA != nil:
		set.Values = []string{p.SOA.String()}
	}
	return set
}

func (r recordSet) remoteInfo() map[string]string {
	return map[string]string{infoID: r.ID, infoEtag: r.Etag}
}

// settings returns what Skein calls properties.
func (p properties) settings() map[string]string {
	settings := map[string]string{}
	if len(p.Metadata) > 0 {
		lower := map[string]string{} // Azure need not keep the case of a key
		for _, key := range slices.Sorted(maps.Keys(p.Metadata)) {
			lower[strings.ToLower(key)] = p.Metadata[key]
		}
		text, _ := json.Marshal(lower) // strings always encode
		settings[propMetadata] = string(text)
	}
	if p.Target.ID != "" {
		settings[propTarget] = p.Target.ID
	}
	if p.AutoRegistered {
		settings[propAutoRegistered] = "true"
	}
	if len(settings) == 0 {
		return nil
	}
	return settings
}

func encode(set provider.RecordSet) (p properties, err error) {
	switch metadata := strings.TrimSpace(set.Properties[propMetadata]); {
	case set.Properties[propAutoRegistered] != "":
		return p, errAutoRegistered
	case strings.TrimSpace(set.Properties[propTarget]) != "":
		return p, fmt.Errorf(`an alias to %s cannot be written by Skein; to serve spec.targets instead, set the property %s to ""`, set.Properties[propTarget], propTarget)
	case metadata != "" && json.Unmarshal([]byte(metadata), &p.Metadata) != nil:
		return p, fmt.Errorf(`the property %s is not a JSON object of strings; write it like {"team":"shop"}`, propMetadata)
	}
	p.TTL = set.TTL
	switch set.Type {
	case "A":
		p.A, err = parseAll[aRecord](set.Values)
	case "AAAA":
		p.AAAA, err = parseAll[aaaaRecord](set.Values)
	case "CAA":
		p.CAA, err = parseAll[caaRecord](set.Values)
	case "CNAME":
		p.CNAME = new(cnameRecord)
		err = p.CNAME.parse(strings.Join(set.Values, " "))
	case "MX":
		p.MX, err = parseAll[mxRecord](set.Values)
	case "NS":
		p.NS, err = parseAll[nsRecord](set.Values)
	case "PTR":
		p.PTR, err = parseAll[ptrRecord](set.Values)
	case "SRV":
		p.SRV, err = parseAll[srvRecord](set.Values)
	case "TXT":
		p.TXT, err = parseAll[txtRecord](set.Values)
	default:
		err = fmt.Errorf("no %s records can be written in Azure", set.Type)
	}
	return p, err
}
