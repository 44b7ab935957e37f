package source

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const lookupTimeout = 10 * time.Second

// resolver is the part of [net.Resolver] that finds a load balancer's addresses.
type resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// answer is what is known of a host name.
type answer struct {
	// addresses are those of the last lookup that worked.
	addresses []string
	// failure says why lookups have failed since.
	failure string
}

// host is a name that a shared Gateway has for an address. A CNAME cannot be shared, so its addresses are published.
type host struct {
	answer
	// pending is set while a lookup runs.
	pending chan answer
}

// lookup returns what is known of a host name, and has the wish made again when that changes.
func (g *gathering) lookup(name string) answer {
	k := key{kind: aHost, name: name}
	g.read = append(g.read, k)
	if g.hosts[name] == nil {
		g.hosts[name] = &host{}
		g.queue.Add(k)
	}
	return g.hosts[name].answer
}

// followHost starts a lookup, or takes its answer. It never waits, so a slow name server holds up no other name.
func (r *reconciler) followHost(ctx context.Context, k key) reconcile.Result {
	h := r.hosts[k.name]
	if h == nil || len(r.ledger.readers[k]) == 0 {
		delete(r.hosts, k.name)
		return reconcile.Result{}
	}
	if h.pending == nil {
		h.pending = make(chan answer, 1)
		go func(last answer, pending chan<- answer) {
			pending <- r.resolve(context.WithoutCancel(ctx), k.name, last)
			r.queue.Add(k)
		}(h.answer, h.pending)
		return reconcile.Result{}
	}
	select {
	case next := <-h.pending:
		if next.failure != h.failure || !slices.Equal(next.addresses, h.addresses) {
			for reader := range r.ledger.readers[k] {
				r.queue.Add(reader)
			}
		}
		*h = host{answer: next}
		return reconcile.Result{RequeueAfter: r.relookup}
	default:
		return reconcile.Result{}
	}
}

func (r *reconciler) resolve(ctx context.Context, name string, last answer) answer {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found, err := r.resolver.LookupNetIP(ctx, "ip", name+".") // the dot keeps the pod's search domains out
	if err == nil && len(found) == 0 {
		err = errors.New("it has no address")
	}
	if err != nil {
		if last.failure == "" { // later errors differ in a port number, and each would be an Event
			last.failure = err.Error()
		}
		return last
	}
	var addresses []string
	for _, address := range found {
		addresses = append(addresses, address.Unmap().String())
	}
	return answer{addresses: distinct(addresses)}
}

// addressesOf replaces targets that are all host names with their addresses.
// There are none until each is known, since a part of a set is not what was asked for.
func addressesOf(targets []string, lookup func(host string) answer) (addresses, failures []string) {
	var hosts []string
	for _, target := range targets {
		recordType, name := classify(target)
		if recordType != "CNAME" {
			return targets, nil
		}
		hosts = append(hosts, name)
	}
	known := true
	for _, name := range distinct(hosts) {
		a := lookup(name)
		addresses, known = append(addresses, a.addresses...), known && len(a.addresses) > 0
		if a.failure != "" {
			failures = append(failures, name+" cannot be resolved ("+a.failure+")")
		}
	}
	if !known {
		return nil, failures
	}
	return addresses, failures
}
