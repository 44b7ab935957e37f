package discovery

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/discovery/handshake"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/testenv"
)

// zone is a DNS server on loopback.
type zone struct {
	address string

	mu      sync.Mutex
	owned   map[string][]dns.RR // by whoever set them
	failing map[string]bool
	asked   map[string]int // over UDP
}

func newZone(t *testing.T) *zone {
	z := &zone{owned: map[string][]dns.RR{}, failing: map[string]bool{}, asked: map[string]int{}}
	var tcp net.Listener
	var udp net.PacketConn
	testenv.Await(t, func() (err error) {
		tcp = listen(t)
		udp, err = net.ListenPacket("udp", tcp.Addr().String())
		return err
	})
	t.Cleanup(func() { udp.Close() })
	z.address = tcp.Addr().String()
	for _, server := range []*dns.Server{{Listener: tcp, Handler: z}, {PacketConn: udp, Handler: z}} {
		go func() { _ = server.ActivateAndServe() }() // until its socket is closed
	}
	return z
}

func (z *zone) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	z.mu.Lock()
	defer z.mu.Unlock()
	q, reply := query.Question[0], new(dns.Msg).SetReply(query)
	for _, records := range z.owned {
		for _, record := range records {
			if h := record.Header(); h.Rrtype == q.Qtype && h.Name == q.Name {
				reply.Answer = append(reply.Answer, record)
			}
		}
	}
	if z.failing[q.Name] {
		reply.Rcode, reply.Answer = dns.RcodeServerFailure, nil
	}
	if reply.Compress = true; w.LocalAddr().Network() == "udp" {
		z.asked[q.Name]++
		reply.Truncate(dns.MinMsgSize)
	}
	_ = w.WriteMsg(reply) // the client asks again
}

// set replaces an owner's records, which are lines of a zone file.
func (z *zone) set(t *testing.T, owner string, lines ...string) {
	t.Helper()
	var records []dns.RR
	for _, line := range lines {
		record, err := dns.NewRR(line)
		testenv.Must(t, err)
		records = append(records, record)
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	z.owned[owner] = records
}

func (z *zone) clear() {
	z.mu.Lock()
	defer z.mu.Unlock()
	clear(z.owned)
}

func (z *zone) setFailing(domain string, failing bool) {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.failing[domain+"."] = failing
}

func (z *zone) timesAsked(domain string) int {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.asked[domain+"."]
}

// publish makes a target's records by hand. The addresses are in the order of their priority.
func (p *project) publish(t *testing.T, label string, addresses ...netip.AddrPort) {
	t.Helper()
	target := label + "." + p.domain + "."
	lines := []string{p.domain + ". PTR " + target}
	for i, a := range addresses {
		kind := "A"
		if a.Addr().Is6() {
			kind = "AAAA"
		}
		lines = append(lines, fmt.Sprintf("%s SRV %d 0 %d host%d.%s", target, i, a.Port(), i, target), fmt.Sprintf("host%d.%s %s %s", i, target, kind, a.Addr()))
	}
	p.zone.set(t, target, lines...)
}

func (p *project) unpublish(t *testing.T, label string) { p.zone.set(t, label+"."+p.domain+".") }

// network leads made-up addresses to listeners on loopback. At any other, nothing ever answers, and no packet is sent.
type network struct {
	mu     sync.Mutex
	routes map[string]string
	last   netip.Addr
}

func newNetwork() *network {
	return &network{routes: map[string]string{}, last: netip.MustParseAddr("2001:db8::")}
}

func (n *network) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	n.mu.Lock()
	to := n.routes[address]
	n.mu.Unlock()
	if to == "" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return new(net.Dialer).DialContext(ctx, network, to)
}

// dead returns a new address that leads nowhere.
func (n *network) dead() netip.AddrPort {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.last = n.last.Next()
	return netip.AddrPortFrom(n.last, handshake.Port)
}

func (n *network) route(address string, to net.Listener) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.routes[address] = to.Addr().String()
}

func (n *network) listen(t *testing.T) (net.Listener, netip.AddrPort) {
	listener, address := listen(t), n.dead()
	n.route(address.String(), listener)
	return listener, address
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// worker is the real server, with its Secrets in memory.
type worker struct {
	key     ed25519.PrivateKey
	token   token.Token
	address netip.AddrPort

	mu         sync.Mutex
	credential handshake.Credential
	broken     bool
}

func (p *project) startWorker(t *testing.T, name string, tok token.Token) *worker {
	w := &worker{key: token.New("").Key, token: tok}
	var listener net.Listener
	listener, w.address = p.network.listen(t)
	go func() { _ = handshake.Worker{Name: name, Store: w}.Serve(t.Context(), listener) }() // until the test ends
	return w
}

// announce starts a worker, and publishes it under its name.
func (p *project) announce(t *testing.T, name string, tok token.Token) *worker {
	w := p.startWorker(t, name, tok)
	p.publish(t, name, w.address)
	return w
}

func (w *worker) id() string                                      { return identity.ID(w.key) }
func (w *worker) Key(context.Context) (ed25519.PrivateKey, error) { return w.key, nil }
func (w *worker) Token(context.Context) (token.Token, error)      { return w.token, nil }

func (w *worker) Standing(context.Context, token.Token) (handshake.Standing, error) {
	return handshake.Standing{Held: w.held(), Spent: w.held().HubID != ""}, nil
}

func (w *worker) Join(_ context.Context, _ token.Token, c handshake.Credential) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken {
		return handshake.ErrWorkerFailed
	}
	w.credential = c
	return nil
}

func (w *worker) setBroken(broken bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = broken
}

func (w *worker) held() handshake.Membership {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.credential.Membership()
}

func mustSay(t *testing.T, message, want string) {
	t.Helper()
	if !strings.Contains(message, want) {
		t.Errorf("the message is %q, want one with %q", message, want)
	}
}
