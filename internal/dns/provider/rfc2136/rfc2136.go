// Package rfc2136 is the provider for servers that take dynamic updates, such
// as BIND. It lists a zone by transfer (AXFR) and applies a batch as one UPDATE,
// whose prerequisites make it a compare-and-swap (update.go). Every exchange is
// over TCP, and signed in both directions with TSIG (exchange.go).
package rfc2136

import (
	"context"
	"fmt"
	"strings"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/provider"
)

// Provider talks to one server with one key. [New] makes one.
type Provider struct {
	server                     string
	keyName, secret, algorithm string
	maxValues                  int
}

// Limits keeps a batch of ordinary records and their markers well inside one
// message. [Provider.Apply] rejects one that does not fit, and the engine halves it.
func (p *Provider) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{MaxChanges: 200, MaxValues: p.maxValues, Conditional: true}, nil
}

// List transfers the zone.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	x, err := p.send(ctx, new(dns.Msg).SetAxfr(dns.Fqdn(zone)))
	if err != nil {
		return nil, err
	}
	defer x.close()

	var sets []provider.RecordSet
	index := map[[2]string]int{}
	for {
		reply, err := x.receive()
		if err != nil {
			return nil, err
		}
		switch reply.Rcode {
		case dns.RcodeSuccess:
		case dns.RcodeRefused:
			return nil, fmt.Errorf("%s refused to transfer the zone %s; allow transfers with the key in %s (in BIND, allow-transfer)", p.server, zone, envKeyName)
		default:
			return nil, p.zoneError(zone, reply.Rcode)
		}
		// A transfer begins and ends with the SOA, and only the second proves it complete (RFC 5936, section 2.2).
		if len(sets) == 0 && (len(reply.Answer) == 0 || reply.Answer[0].Header().Rrtype != dns.TypeSOA) {
			return nil, fmt.Errorf("%s did not answer with a transfer of the zone %s; set %s to the zone's primary server", p.server, zone, envServer)
		}
		for _, rr := range reply.Answer {
			header := rr.Header()
			if header.Rrtype == dns.TypeSOA && len(sets) > 0 {
				return sets, nil
			}
			name, recordType := strings.TrimSuffix(strings.ToLower(header.Name), "."), dns.Type(header.Rrtype).String()
			i, ok := index[[2]string{name, recordType}]
			if !ok {
				i = len(sets)
				index[[2]string{name, recordType}] = i
				sets = append(sets, provider.RecordSet{Name: name, Type: recordType, TTL: header.Ttl})
			}
			sets[i].Values = append(sets[i].Values, value(rr))
		}
	}
}

// value returns what follows a record's name, TTL, class and type. Those are spelled otherwise for a type that has no mnemonic.
func value(rr dns.RR) string {
	fields := strings.SplitN(rr.String(), "\t", 5)
	return strings.Clone(fields[len(fields)-1])
}

// Apply sends the changes as one UPDATE, which the server applies wholly or not at all.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	update, err := newUpdate(zone, changes)
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	x, err := p.send(ctx, update)
	if err != nil {
		return err
	}
	defer x.close()
	reply, err := x.receive()
	if err != nil {
		return err
	}
	switch code := dns.RcodeToString[reply.Rcode]; reply.Rcode {
	case dns.RcodeSuccess:
		return nil
	case dns.RcodeYXDomain, dns.RcodeYXRrset, dns.RcodeNXRrset, dns.RcodeNameError:
		return fmt.Errorf("%w: %s answered %s", provider.ErrConflict, p.server, code)
	case dns.RcodeRefused:
		return fmt.Errorf("%w: %s answered REFUSED; let the key update this name and TXT records under _skein.%s, "+
			"or see the server's log (BIND also refuses an address at a name with an underscore, and an MX whose host has no address)",
			provider.ErrRejected, p.server, zone)
	case dns.RcodeServerFailure, dns.RcodeFormatError, dns.RcodeNotZone:
		return fmt.Errorf("%w: %s answered %s; its log says why", provider.ErrRejected, p.server, code)
	}
	return p.zoneError(zone, reply.Rcode)
}

func (p *Provider) zoneError(zone string, rcode int) error {
	if rcode == dns.RcodeNotAuth {
		return fmt.Errorf("%s does not serve the zone %s; create the zone there, or correct spec.zones or %s", p.server, zone, envServer)
	}
	return fmt.Errorf("%s answered %s for the zone %s; its log says why", p.server, dns.RcodeToString[rcode], zone)
}
