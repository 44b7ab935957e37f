// Powerdns is a whole Skein provider, for the HTTP API of the PowerDNS Authoritative Server.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/skein-project/skein/provider"
)

func main() { provider.Main(open) }

type powerDNS struct{ url, key string }

func open(getenv func(string) string) (provider.Provider, error) {
	p := powerDNS{url: strings.TrimRight(getenv("PDNS_URL"), "/"), key: getenv("PDNS_API_KEY")}
	if p.url == "" || p.key == "" {
		return nil, errors.New("set PDNS_URL and PDNS_API_KEY in spec.env or in the Secret of spec.secretRef")
	}
	return p, nil
}

// body is a zone, a patch to one, or a refusal.
type body struct {
	RRsets []rrset `json:"rrsets"`
	Error  string  `json:"error,omitempty"`
}

type rrset struct {
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	TTL        uint32   `json:"ttl"`
	ChangeType string   `json:"changetype"`
	Records    []record `json:"records,omitempty"`
}

type record struct {
	Content  string `json:"content"`
	Disabled bool   `json:"disabled"`
}

// Limits keeps a request under the 2 MB that the server takes by default.
func (powerDNS) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{MaxChanges: 1000, MaxBatchBytes: 500_000}, nil
}

func (p powerDNS) List(ctx context.Context, zone string) (sets []provider.RecordSet, err error) {
	listing, _, err := p.call(ctx, http.MethodGet, zone, nil)
	for _, rr := range listing.RRsets {
		set := provider.RecordSet{Name: strings.ToLower(strings.TrimSuffix(rr.Name, ".")), Type: rr.Type, TTL: rr.TTL}
		for _, r := range rr.Records {
			if set.Values = append(set.Values, r.Content); r.Disabled {
				set.Properties = map[string]string{"disabled": "true"} // no record asks for this, so it counts as drift
			}
		}
		if len(set.Values) > 0 { // a comment can outlive its records
			sets = append(sets, set)
		}
	}
	return sets, err
}

// PowerDNS takes a value only as it would print it, which for these parameters is without quotes.
var unquoted = regexp.MustCompile(`( (?:mandatory|alpn|port|ipv[46]hint)=)"([^"]*)"`)

// Apply sends one PATCH, which is one transaction.
func (p powerDNS) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	var patch body
	for _, change := range changes {
		set := change.Set()
		rr := rrset{Name: set.Name + ".", Type: set.Type, TTL: set.TTL, ChangeType: "DELETE"}
		if change.New != nil {
			rr.ChangeType = "REPLACE"
			for _, value := range set.Values {
				if set.Type == "HTTPS" || set.Type == "SVCB" {
					value = unquoted.ReplaceAllString(value, "$1$2")
				}
				rr.Records = append(rr.Records, record{Content: value})
			}
		}
		patch.RRsets = append(patch.RRsets, rr)
	}
	payload, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, header, err := p.call(ctx, http.MethodPatch, zone, payload)
	for _, change := range changes { // if err is not nil, it wins over what is staged
		change.StageCondition(provider.Condition{Ready: true, Reason: "Stored", Message: "PowerDNS has stored the record"})
		change.StageRemoteInfo(map[string]string{"serial": header.Get("X-PDNS-New-Serial")})
	}
	return err
}

func (p powerDNS) call(ctx context.Context, method, zone string, payload []byte) (body, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, p.url+"/api/v1/servers/localhost/zones/"+url.PathEscape(zone)+".", bytes.NewReader(payload))
	if err != nil {
		return body{}, nil, errors.New("PDNS_URL is not a URL; write it like http://pdns.example.com:8081")
	}
	request.Header.Set("X-API-Key", p.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil { // its text has a local port, which would make each attempt's status differ
		return body{}, nil, errors.New("cannot reach PowerDNS; check PDNS_URL, and the server's webserver-allow-from")
	}
	defer response.Body.Close()
	var reply body
	switch err := json.NewDecoder(response.Body).Decode(&reply); {
	case response.StatusCode == http.StatusNoContent, response.StatusCode == http.StatusOK && err == nil && reply.RRsets != nil:
		return reply, response.Header, nil
	case response.StatusCode == http.StatusUnprocessableEntity:
		return body{}, nil, fmt.Errorf("%w: %s", provider.ErrRejected, reply.Error)
	}
	return body{}, nil, fmt.Errorf("PowerDNS answered %s, without the zone %s; check PDNS_URL, PDNS_API_KEY and that the zone exists", response.Status, zone)
}
