package browse

import (
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
)

// server answers from a zone on loopback, with each set in a new order every time.
type server struct {
	// zone has records in zone-file syntax, relative to "test.".
	zone string
	// recursive has it send a CNAME's whole chain.
	recursive bool
	// alter may change a reply. If it returns false, none is sent.
	alter func(reply *dns.Msg, overTCP bool) bool

	records map[string][]dns.RR
	queries atomic.Int64
	usedTCP atomic.Bool
}

// start returns the server's address.
func (s *server) start(t *testing.T) string {
	t.Helper()
	s.records = map[string][]dns.RR{}
	parser := dns.NewZoneParser(strings.NewReader("$TTL 1\n"+s.zone+"\n"), "test.", "")
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		name := plain(rr.Header().Name)
		s.records[name] = append(s.records[name], rr)
	}
	if err := parser.Err(); err != nil {
		t.Fatal(err)
	}
	stream, packets := listen(t)
	for _, half := range []*dns.Server{{Listener: stream}, {PacketConn: packets}} {
		started := make(chan struct{})
		half.Handler, half.NotifyStartedFunc = s, func() { close(started) }
		go func() { _ = half.ActivateAndServe() }()
		<-started
		t.Cleanup(func() { _ = half.Shutdown() })
	}
	return stream.Addr().String()
}

// listen finds a port that is free for both TCP and UDP.
func listen(t *testing.T) (net.Listener, net.PacketConn) {
	var config net.ListenConfig
	for {
		stream, err := config.Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		if packets, err := config.ListenPacket(t.Context(), "udp", stream.Addr().String()); err == nil {
			return stream, packets
		}
		_ = stream.Close()
	}
}

func (s *server) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	s.queries.Add(1)
	reply := new(dns.Msg).SetReply(query)
	name, kind := plain(query.Question[0].Name), query.Question[0].Qtype
	for seen := []string{}; !slices.Contains(seen, name); {
		seen = append(seen, name)
		if s.records[name] == nil {
			reply.Rcode = dns.RcodeNameError
		}
		for _, rr := range s.records[name] {
			cname, isAlias := rr.(*dns.CNAME)
			if isAlias || rr.Header().Rrtype == kind {
				reply.Answer = append(reply.Answer, dns.Copy(rr))
			}
			if isAlias && s.recursive {
				name = plain(cname.Target)
			}
		}
	}
	rand.Shuffle(len(reply.Answer), func(i, j int) { reply.Answer[i], reply.Answer[j] = reply.Answer[j], reply.Answer[i] })

	_, overTCP := w.RemoteAddr().(*net.TCPAddr)
	if overTCP {
		s.usedTCP.Store(true)
		reply.Truncate(dns.MaxMsgSize)
	} else {
		reply.Truncate(int(query.IsEdns0().UDPSize()))
	}
	if s.alter == nil || s.alter(reply, overTCP) {
		_ = w.WriteMsg(reply)
	}
}

func silent(*dns.Msg, bool) bool { return false }

func failing(rcode int) func(*dns.Msg, bool) bool {
	return func(reply *dns.Msg, _ bool) bool {
		reply.Rcode, reply.Answer = rcode, nil
		return true
	}
}
