package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/remote"
)

// How the visitor behaves.
const (
	visitInterval = 200 * time.Millisecond
	// connectTimeout is how long one address gets before the next is tried.
	connectTimeout = time.Second
	// VisitTimeout is how long a request may take in all.
	VisitTimeout = 5 * time.Second
	// settledVisits is how many answers in a row show that a change is over.
	settledVisits = 15
)

// Tally counts requests. None is repeated or left out.
type Tally struct {
	Requests int
	// Failed got no good answer in time, and FirstFailure says why one did not.
	Failed       int
	FirstFailure error
	// Rerouted were answered, but not at the first address that they dialled.
	Rerouted int
	// Slowest is the longest that an answer took.
	Slowest time.Duration
}

// visitor is a client such as a browser: it keeps a DNS answer for its TTL, and tries the next address if one takes no connection.
type visitor struct {
	hostname, port string
	resolver       resolver

	cacheMu sync.Mutex
	cached  []string
	expires time.Time

	mu    sync.Mutex
	tally Tally
	// streak counts the answers by address, since the last request that failed or was rerouted.
	streak map[string]int
}

// start makes requests at a steady rate, however long each takes, until stop is called.
func (v *visitor) start(ctx context.Context) (stop func() Tally) {
	v.streak = map[string]int{}
	var wg sync.WaitGroup
	stopped := make(chan struct{})
	wg.Go(func() {
		for tick := time.Tick(visitInterval); ; {
			select {
			case <-tick:
				wg.Go(func() { v.visit(ctx) })
			case <-stopped:
				return
			}
		}
	})
	return func() Tally {
		close(stopped)
		wg.Wait()
		return v.tally
	}
}

func (v *visitor) visit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, VisitTimeout)
	defer cancel()
	start := time.Now()
	address, rerouted, err := v.request(ctx)
	took := time.Since(start)

	v.mu.Lock()
	defer v.mu.Unlock()
	v.tally.Requests++
	if err != nil {
		if v.tally.Failed++; v.tally.FirstFailure == nil {
			v.tally.FirstFailure = err
		}
		clear(v.streak)
		return
	}
	v.tally.Slowest = max(v.tally.Slowest, took)
	if v.streak[address]++; rerouted {
		v.tally.Rerouted++
		clear(v.streak)
	}
}

// request asks at the first address that takes a connection.
func (v *visitor) request(ctx context.Context) (address string, rerouted bool, err error) {
	addresses, err := v.addresses(ctx)
	if err != nil {
		return "", false, err
	}
	dialer := &net.Dialer{Timeout: connectTimeout}
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}}
	for i, address := range addresses {
		_, err = askWith(ctx, direct, "http://"+net.JoinHostPort(address, v.port)+"/", v.hostname)
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "dial" {
			return address, i > 0, err
		}
	}
	return "", false, err
}

// addresses returns the cached answer in a random order, as a resolver does.
func (v *visitor) addresses(ctx context.Context) ([]string, error) {
	v.cacheMu.Lock()
	defer v.cacheMu.Unlock()
	if time.Now().After(v.expires) {
		addresses, ttl, err := v.resolver.lookup(ctx, v.hostname)
		if err != nil {
			return nil, err
		}
		v.cached, v.expires = addresses, time.Now().Add(ttl)
	}
	order := slices.Clone(v.cached)
	rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order, nil
}

// awaitServedBy waits until the visitor knows just some addresses, and has had a run of answers from them all.
func (v *visitor) awaitServedBy(ctx context.Context, addresses ...string) error {
	return remote.Await(ctx, fmt.Sprintf("the client to be served by %v", addresses), func() error {
		known, err := v.addresses(ctx)
		v.mu.Lock()
		defer v.mu.Unlock()
		if err != nil || !sameSet(known, addresses) {
			clear(v.streak)
			return errors.Join(err, fmt.Errorf("it knows %v", known))
		}
		answers := 0
		for _, address := range addresses {
			answers += v.streak[address]
		}
		if answers < settledVisits || slices.ContainsFunc(addresses, func(address string) bool { return v.streak[address] == 0 }) {
			return errors.Join(fmt.Errorf("%d of %d requests have failed", v.tally.Failed, v.tally.Requests), v.tally.FirstFailure)
		}
		return nil
	})
}

// resolver is the address of a name server. Go's own resolver does not tell a TTL.
type resolver string

func systemResolver() (resolver, error) {
	const path = "/etc/resolv.conf"
	config, err := dns.ClientConfigFromFile(path)
	if err != nil || len(config.Servers) == 0 {
		return "", errors.Join(errors.New("find a name server in "+path), err)
	}
	return resolver(net.JoinHostPort(config.Servers[0], config.Port)), nil
}

// lookup returns at least one IPv4 address, or an error.
func (r resolver) lookup(ctx context.Context, hostname string) (addresses []string, ttl time.Duration, err error) {
	reply, err := dns.ExchangeContext(ctx, new(dns.Msg).SetQuestion(dns.Fqdn(hostname), dns.TypeA), string(r))
	if err != nil {
		return nil, 0, fmt.Errorf("resolve %s: %w", hostname, err)
	}
	for _, record := range reply.Answer {
		if a, ok := record.(*dns.A); ok {
			addresses, ttl = append(addresses, a.A.String()), time.Duration(a.Hdr.Ttl)*time.Second
		}
	}
	if len(addresses) == 0 {
		return nil, 0, fmt.Errorf("%s has no address (%s)", hostname, dns.RcodeToString[reply.Rcode])
	}
	return addresses, ttl, nil
}
