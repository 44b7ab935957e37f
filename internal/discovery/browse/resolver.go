package browse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

const (
	maxInFlight = 64
	maxAliases  = 8
	// attempts is how often each server is asked, since a datagram can be lost.
	attempts = 2
	// udpSize fits in the least packet that IPv6 must carry.
	udpSize = 1232
)

var errSilent = errors.New("no answer")

// resolver asks a list of servers, for one search. Unlike [net.Resolver], it can ask for
// PTR records at any name, and it tells a failure from an empty answer.
type resolver struct {
	servers  []string
	timeout  time.Duration // for one exchange
	inFlight chan struct{}
	// preferred is the server that answered last, so that a dead one costs one wait and not one for each query.
	preferred atomic.Int64
}

func newResolver(servers []string) *resolver {
	return &resolver{servers: servers, timeout: 2 * time.Second, inFlight: make(chan struct{}, maxInFlight)}
}

// lookup returns a name's records of one type, following CNAMEs. A name that does not exist has none.
func lookup[T dns.RR](ctx context.Context, r *resolver, name string, kind uint16) ([]T, error) {
	var answer []dns.RR
	at := name
	for range maxAliases + 1 {
		// A recursive server sends the whole chain at once. An authoritative one stops at the edge of its zone.
		records, alias := recordsAt[T](answer, at, kind)
		if len(records) == 0 && alias == "" {
			reply, err := r.ask(ctx, at, kind)
			if err != nil {
				return nil, fmt.Errorf("look up %s records of %s: %w", dns.Type(kind), plain(at), err)
			}
			answer = reply.Answer
			records, alias = recordsAt[T](answer, at, kind)
		}
		if len(records) > 0 || alias == "" {
			return records, nil
		}
		at = alias
	}
	return nil, fmt.Errorf("the CNAME records from %s loop, or are more than %d in a row", plain(name), maxAliases)
}

// recordsAt picks from an answer the records of one name and type, and the name's alias.
func recordsAt[T dns.RR](answer []dns.RR, name string, kind uint16) (records []T, alias string) {
	for _, record := range answer {
		if plain(record.Header().Name) != plain(name) {
			continue
		}
		if cname, ok := record.(*dns.CNAME); ok {
			alias = cname.Target
		} else if typed, ok := record.(T); ok && record.Header().Rrtype == kind {
			records = append(records, typed)
		}
	}
	return records, alias
}

// ask returns the first reply that settles a question, or says how each server failed.
func (r *resolver) ask(ctx context.Context, name string, kind uint16) (*dns.Msg, error) {
	select {
	case r.inFlight <- struct{}{}:
		defer func() { <-r.inFlight }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	failures := make([]string, len(r.servers))
	start := int(r.preferred.Load())
	for try := range attempts * len(r.servers) {
		i := (start + try) % len(r.servers)
		reply, err := r.askServer(ctx, r.servers[i], name, kind)
		if err == nil {
			r.preferred.Store(int64(i))
			return reply, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures[i] = fmt.Sprintf("server %s: %v", r.servers[i], err)
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (r *resolver) askServer(ctx context.Context, server, name string, kind uint16) (*dns.Msg, error) {
	query := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind).SetEdns0(udpSize, false)
	reply, err := r.exchange(ctx, "udp", server, query)
	// A reply that was cut within a record comes with an error.
	if reply != nil && reply.Truncated {
		if reply, err = r.exchange(ctx, "tcp", server, query); err != nil {
			return nil, fmt.Errorf("the answer is too long for UDP, and over TCP: %w", steady(err))
		}
	}
	switch {
	case err != nil:
		return nil, steady(err)
	case reply.Truncated:
		return nil, errors.New("the answer is too long for a DNS message; remove stale records, or use several domains")
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, fmt.Errorf("answered %s", dns.RcodeToString[reply.Rcode])
	case isReferral(reply):
		return nil, errors.New("refers to other servers; ask one of those, or a recursive resolver")
	}
	return reply, nil
}

func (r *resolver) exchange(ctx context.Context, network, server string, query *dns.Msg) (*dns.Msg, error) {
	client := dns.Client{Net: network, Timeout: r.timeout}
	conn, err := client.DialContext(ctx, server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// The client heeds a context's deadline, but not its cancellation.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	reply, _, err := client.ExchangeWithConnContext(ctx, query, conn)
	return reply, err
}

// isReferral reports whether an empty reply means "ask elsewhere" and not "there is none" (RFC 2308, section 2.2).
func isReferral(reply *dns.Msg) bool {
	has := func(kind uint16) bool {
		return slices.ContainsFunc(reply.Ns, func(record dns.RR) bool { return record.Header().Rrtype == kind })
	}
	return reply.Rcode == dns.RcodeSuccess && !reply.Authoritative && len(reply.Answer) == 0 && has(dns.TypeNS) && !has(dns.TypeSOA)
}

// steady drops from a network error the local port, which differs each time.
func steady(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its name does not resolve")
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		if failure.Timeout() {
			return errSilent
		}
		return failure.Err
	}
	return err
}
