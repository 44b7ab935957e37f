// Package browse finds the clusters that a DNS domain announces: a PTR record at the domain
// itself for each, an SRV record at the PTR's target, and addresses at the SRV's.
//
// What is wrong with one target never hides another. The same records give the same result,
// errors included, in whatever order a server sends them, so a status made from it does not churn.
package browse

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/dnsname"
)

// Whoever can write to the domain decides how much there is to look up, so each step has a bound.
const (
	maxTargets   = 1000
	maxHosts     = 8 // SRV records of a target
	maxAddresses = 8 // of a host, in each family
)

// Target is one PTR record, and where it leads.
type Target struct {
	// Name is the PTR record's target, in lower case and without the trailing dot.
	Name string
	// Addresses are in the order to try them.
	Addresses []netip.AddrPort
	// Err says why there are no addresses. It is nil if there are any.
	Err error
}

// Browse returns a domain's targets, sorted by name. The server is a host or host:port, and
// "" stands for those of resolv.conf. An error means that the domain itself could not be read;
// a domain that does not exist, or has no PTR record, has no targets.
//
// If there are too many targets, the first that is left out ends the list, and its Err counts the rest.
func Browse(ctx context.Context, server, domain string) ([]Target, error) {
	servers, err := serversFor(server, "/etc/resolv.conf")
	if err != nil {
		return nil, err
	}
	return newResolver(servers).browse(ctx, domain)
}

func (r *resolver) browse(ctx context.Context, domain string) ([]Target, error) {
	domain = dnsname.Canonical(domain)
	if _, ok := dns.IsDomainName(domain); !ok {
		return nil, fmt.Errorf("%q is not a domain name", domain)
	}
	pointers, err := lookup[*dns.PTR](ctx, r, domain, dns.TypePTR)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pointer := range pointers {
		names = append(names, plain(pointer.Ptr))
	}
	slices.Sort(names)
	names = slices.Compact(names)

	targets := parallel(first(maxTargets, names), func(name string) Target {
		addresses, err := r.locate(ctx, name)
		return Target{Name: name, Addresses: addresses, Err: err}
	})
	if len(names) > maxTargets {
		targets = append(targets, Target{Name: names[maxTargets], Err: fmt.Errorf(
			"the domain lists %d targets and only the first %d by name are looked up; remove stale PTR records, or use several domains",
			len(names), maxTargets)})
	}
	return targets, nil
}

// locate returns the addresses behind a target's SRV records, or else what is wrong with the best record.
func (r *resolver) locate(ctx context.Context, target string) ([]netip.AddrPort, error) {
	services, err := lookup[*dns.SRV](ctx, r, target, dns.TypeSRV)
	if err != nil {
		return nil, err
	}
	if len(services) == 0 {
		return nil, fmt.Errorf("%s has no SRV record; add one, or remove the PTR record", target)
	}
	// RFC 2782 draws lots by weight. There is no load to spread here, so the heaviest goes first.
	slices.SortFunc(services, func(a, b *dns.SRV) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(b.Weight, a.Weight),
			cmp.Compare(plain(a.Target), plain(b.Target)), cmp.Compare(a.Port, b.Port))
	})
	found := merge(parallel(first(maxHosts, services), func(service *dns.SRV) result { return r.resolve(ctx, service) }))
	return found.addresses, found.err
}

// resolve finds the addresses of one SRV record, IPv4 first.
func (r *resolver) resolve(ctx context.Context, service *dns.SRV) result {
	owner, host := plain(service.Hdr.Name), plain(service.Target)
	switch {
	case host == ".":
		return result{err: fmt.Errorf(`the SRV record of %s has the target ".", which means that there is no service; name a host`, owner)}
	case service.Port == 0:
		return result{err: fmt.Errorf("the SRV record of %s has port 0; give the port of the Service skein-discovery", owner)}
	}
	found := merge(parallel([]uint16{dns.TypeA, dns.TypeAAAA}, func(kind uint16) result {
		records, err := lookup[dns.RR](ctx, r, host, kind)
		var addresses []netip.AddrPort
		for _, rr := range records {
			if addr, ok := addressOf(rr); ok {
				addresses = append(addresses, netip.AddrPortFrom(addr, service.Port))
			}
		}
		slices.SortFunc(addresses, netip.AddrPort.Compare)
		return result{first(maxAddresses, addresses), err}
	}))
	if len(found.addresses) == 0 && found.err == nil {
		found.err = fmt.Errorf("%s, which the SRV record names, has no A or AAAA record; add one", host)
	}
	return found
}

func addressOf(rr dns.RR) (addr netip.Addr, ok bool) {
	switch rr := rr.(type) {
	case *dns.A:
		addr, ok = netip.AddrFromSlice(rr.A)
	case *dns.AAAA:
		addr, ok = netip.AddrFromSlice(rr.AAAA)
	}
	return addr.Unmap(), ok
}

// result is some addresses, or why there are none.
type result struct {
	addresses []netip.AddrPort
	err       error
}

// merge keeps each address once, in order. Without any, it keeps the first error.
func merge(results []result) (merged result) {
	for _, r := range results {
		merged.err = cmp.Or(merged.err, r.err)
		for _, address := range r.addresses {
			if !slices.Contains(merged.addresses, address) {
				merged.addresses = append(merged.addresses, address)
			}
		}
	}
	if len(merged.addresses) > 0 {
		merged.err = nil
	}
	return merged
}

// parallel maps every item at once. The resolver bounds the queries in flight.
func parallel[In, Out any](items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { out[i] = f(item) })
	}
	group.Wait()
	return out
}

func first[T any](n int, items []T) []T { return items[:min(n, len(items))] }

// plain writes a name in lower case and without the trailing dot, which only the root keeps.
func plain(name string) string { return cmp.Or(dnsname.Canonical(name), ".") }
