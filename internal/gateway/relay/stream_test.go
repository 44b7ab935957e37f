package relay

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// greet has each connection answered, once the client has finished, with a name and what was sent.
func greet(t *testing.T, l net.Listener, name string) {
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				text, _ := io.ReadAll(conn)
				fmt.Fprintf(conn, "%s %s", name, text)
			}()
		}
	}()
}

func greeter(t *testing.T, name string, config *tls.Config) routing.Endpoint {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	if config != nil {
		l = tls.NewListener(l, config)
	}
	greet(t, l, name)
	return endpointAt(l.Addr())
}

func (r *rig) listen(protocol routing.Protocol, settings routing.Settings) routing.Site {
	port := vacant().Port
	testenv.Must(r.t, r.Listen(routing.Gateway{Ports: []routing.Port{{Number: port, Protocol: protocol}}, Settings: &settings}))
	return routing.Site{Port: port, Listener: routing.AnyHost, Host: routing.AnyHost}
}

func streamTo(keys ...string) routing.Entry {
	s := &routing.Stream{Route: "TCPRoute/shop/db"}
	for i, key := range keys {
		s.Backends = append(s.Backends, routing.Backend{Key: key, Weight: int32(i + 1)})
	}
	return routing.Entry{Stream: s}
}

func (r *rig) dial(network string, site routing.Site) net.Conn {
	conn := must(net.Dial(network, fmt.Sprint("127.0.0.1:", site.Port)))
	testenv.Must(r.t, conn.SetDeadline(time.Now().Add(patience)))
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// say sends text and closes that direction. It returns the answer, which is empty if the connection was refused.
func say(conn net.Conn, text string) string {
	defer conn.Close()
	_, _ = io.WriteString(conn, text)
	_ = conn.(halfCloser).CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestTCPSharesByWeight(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.TCP, routing.Settings{})
	r.put(site.StreamKey(routing.TCP), streamTo("", r.backend(nil, greeter(t, "a", nil)), r.backend(nil, greeter(t, "b", nil))))
	counts := map[string]int{}
	for range 600 {
		counts[say(r.dial("tcp", site), "hi")]++
	}
	for answer, want := range map[string]int{"": 100, "a hi": 200, "b hi": 300} {
		if got := counts[answer]; got < want-70 || got > want+70 {
			t.Errorf("%q came %d times, want about %d", answer, got, want)
		}
	}
	r.awaitLog(`"outcome":"served","bytesIn":2,"bytesOut":4`)
	testenv.Await(t, func() error {
		var text strings.Builder
		testenv.Must(t, r.WriteMetrics(&text))
		if want := fmt.Sprintf(`skein_gateway_streams_total{route="TCPRoute/shop/db",outcome="no_backend"} %d`, counts[""]); !strings.Contains(text.String(), want) {
			return fmt.Errorf("the metrics lack %s:\n%s", want, &text)
		}
		return nil
	})
}

func TestTCPFailsOverAndEjects(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.TCP, routing.Settings{})
	endpoints := []routing.Endpoint{vacant(), vacant(), vacant(), vacant(), greeter(t, "east", nil)}
	for i := range 4 {
		endpoints[i].Cluster = "west"
	}
	r.put(site.StreamKey(routing.TCP), streamTo(r.backend(nil, endpoints...)))
	for range 10 {
		if got := say(r.dial("tcp", site), "hi"); got != "east hi" {
			t.Fatalf("with one cluster dead, the answer is %q", got)
		}
	}
	if !r.health.isEjected(target{"tcp", addressOf(endpoints[0])}) {
		t.Fatal("a dead endpoint is still in the rotation")
	}
	greet(t, must(net.Listen("tcp", addressOf(endpoints[0]).String())), "west")
	testenv.Await(t, func() error {
		if got := say(r.dial("tcp", site), "hi"); got != "west hi" {
			return fmt.Errorf("the answer is %q, want the endpoint that is back", got)
		}
		return nil
	})
}

func TestConnectionOutlivesItsRouteAndDrains(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.TCP, routing.Settings{})
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	backend := r.backend(nil, endpointAt(l.Addr()))
	r.put(site.StreamKey(routing.TCP), streamTo(backend))
	client := r.dial("tcp", site)
	server := must(l.Accept())

	r.Remove([]string{site.StreamKey(routing.TCP), backend})
	if got := say(r.dial("tcp", site), "hi"); got != "" {
		t.Errorf("a deleted route answers %q", got)
	}
	r.Drain(0)
	if conn, err := net.Dial("tcp", client.RemoteAddr().String()); err == nil {
		conn.Close()
		t.Error("a draining relay takes connections")
	}
	go say(server, "still here")
	if got := say(client, ""); got != "still here" {
		t.Errorf("an open connection got %q", got)
	}
}

func TestRemovedBackendRetires(t *testing.T) {
	r := startRig(t)
	back, gone := r.backend(nil), r.backend(nil)
	r.Remove([]string{back, gone})
	if r.table.get(gone) == nil {
		t.Fatal("an errand that is on its way finds no backend")
	}
	r.put(back, routing.Entry{})
	testenv.Await(t, func() error {
		if r.table.get(gone) != nil {
			return fmt.Errorf("%s is still there", gone)
		}
		return nil
	})
	if r.table.get(back) == nil {
		t.Error("a key that was put again has been deleted")
	}
}

func TestAccessBelievesOnlyTrustedPeers(t *testing.T) {
	prefixes := func(text string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(text)} }
	const header = "PROXY TCP4 %s 192.0.2.200 1 2\r\n"
	for _, tc := range []struct{ name, trusted, header, want string }{
		{"an allowed client passes", "127.0.0.0/8", fmt.Sprintf(header, "192.0.2.1"), "a hi"},
		{"a denied one does not", "127.0.0.0/8", fmt.Sprintf(header, "192.0.2.9"), ""},
		{"nor one that is not allowed", "127.0.0.0/8", fmt.Sprintf(header, "198.51.100.1"), ""},
		{"a stranger's header is not believed", "10.0.0.0/8", fmt.Sprintf(header, "192.0.2.1"), ""},
		{"the header is required", "127.0.0.0/8", "GET / HTTP/1.1\r\n", ""},
		{"and bounded", "127.0.0.0/8", "PROXY " + strings.Repeat(" ", 200) + "TCP4 192.0.2.1 192.0.2.2 1 2\r\n", ""},
	} {
		r := startRig(t)
		site := r.listen(routing.TCP, routing.Settings{ClientAddress: &routing.ClientAddress{ProxyProtocol: true, Trusted: prefixes(tc.trusted)}})
		route := streamTo(r.backend(nil, greeter(t, "a", nil)))
		route.Stream.Access = []routing.Access{{Allow: prefixes("192.0.2.0/24")}, {Deny: prefixes("192.0.2.9/32")}}
		r.put(site.StreamKey(routing.TCP), route)
		if got := say(r.dial("tcp", site), tc.header+"hi"); got != tc.want {
			t.Errorf("%s: the answer is %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestProxyHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		raw := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address")
		address, _ := netip.AddrFromSlice(raw)
		want := netip.AddrPortFrom(address.Unmap(), rapid.Uint16().Draw(t, "port"))
		block := binary.BigEndian.AppendUint16(append(raw, raw...), want.Port())
		block = append(block, make([]byte, 2+rapid.IntRange(0, 300).Draw(t, "extensions"))...)
		head := binary.BigEndian.AppendUint16(append([]byte(proxySignature), 0x21, map[int]byte{4: 0x11, 16: 0x21}[size]), uint16(len(block)))

		for _, header := range []string{proxyLine(want, netip.MustParseAddrPort("192.0.2.1:443")), string(head) + string(block)} {
			in := bufio.NewReaderSize(strings.NewReader(header+"rest"), maxProxyLine)
			got, err := readProxyHeader(in)
			if rest := string(must(io.ReadAll(in))); err != nil || got.Addr().Unmap() != want.Addr() || got.Port() != want.Port() || rest != "rest" {
				t.Fatalf("%q gives %v, %v and leaves %q", header, got, err, rest)
			}
			cut := header[:rapid.IntRange(0, len(header)-1).Draw(t, "cut")]
			if _, err := readProxyHeader(bufio.NewReaderSize(strings.NewReader(cut), maxProxyLine)); err == nil {
				t.Fatalf("%q passes for a header", cut)
			}
		}
	})
}

func TestTLSListenersShareAPort(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.TLS, routing.Settings{})
	edge, inner := newIdentity("*.end.test"), newIdentity("*.pass.test")
	r.put("secret edge", edge.entry())
	r.put("secret inner", inner.entry())
	r.put("secret broken", routing.Entry{Secret: &routing.Secret{Keep: true}})
	for hostname, l := range map[string]routing.Listener{
		"*.test":          {Passthrough: true},
		"bare.pass.test":  {Passthrough: true},
		"*.end.test":      {Certificates: []string{"secret broken", "secret edge"}},
		"broken.end.test": {Certificates: []string{"secret broken"}},
	} {
		l.Protocol = routing.TLS
		r.put(routing.ListenerKey(site.Port, hostname), routing.Entry{Listener: &l})
	}
	route := func(listener, host, name string, config *tls.Config, upstream *routing.Upstream) {
		r.put(routing.Site{Port: site.Port, Listener: listener, Host: host}.StreamKey(routing.TLS), streamTo(r.backend(upstream, greeter(t, name, config))))
	}
	route("*.test", "*.pass.test", "wide", inner.server(), nil)
	route("*.test", "one.pass.test", "narrow", inner.server(), nil)
	route("*.end.test", "*.end.test", "plain", nil, nil)
	route("broken.end.test", "broken.end.test", "plain", nil, nil)
	route("*.end.test", "again.end.test", "secure", inner.server(), &routing.Upstream{TLS: &routing.UpstreamTLS{ServerName: "a.pass.test", Authorities: []string{"secret inner"}}})
	route("*.end.test", "wrong.end.test", "secure", inner.server(), &routing.Upstream{TLS: &routing.UpstreamTLS{ServerName: "a.pass.test", Authorities: []string{"secret edge"}}})

	for _, tc := range []struct {
		name   string
		config *tls.Config
		want   string
	}{
		{"passthrough shows the backend's certificate", inner.client("a.pass.test"), "wide hi"},
		{"the narrowest route wins, in any case", inner.client("ONE.pass.test"), "narrow hi"},
		{"no wider listener is tried", inner.client("bare.pass.test"), ""},
		{"a name without a listener is closed", inner.client("elsewhere"), ""},
		{"terminate shows the listener's", edge.client("a.end.test"), "plain hi"},
		{"a listener without a certificate refuses", edge.client("broken.end.test"), ""},
		{"TLS can start again", edge.client("again.end.test"), "secure hi"},
		{"but not to a stranger", edge.client("wrong.end.test"), ""},
	} {
		if got := say(tls.Client(r.dial("tcp", site), tc.config), "hi"); got != tc.want {
			t.Errorf("%s: the answer is %q, want %q", tc.name, got, tc.want)
		}
	}
	if got := say(r.dial("tcp", site), "GET / HTTP/1.1\r\n\r\n"); got != "" {
		t.Errorf("plain text is answered with %q", got)
	}

	r.put(routing.ListenerKey(site.Port, "web.test"), routing.Entry{Listener: &routing.Listener{Protocol: routing.HTTPS}})
	nginx := must(net.Listen("unix", filepath.Join(r.config.Dir, routing.HandoverSocket(site.Port))))
	defer nginx.Close()
	client := r.dial("tcp", site)
	go say(tls.Client(client, edge.client("web.test")), "")
	handed := must(nginx.Accept())
	defer handed.Close()
	in := bufio.NewReader(handed)
	from := must(readProxyHeader(in))
	if name, _, _ := peekServerName(readFrom{handed.(halfCloser), in}); from.String() != client.LocalAddr().String() || name != "web.test" {
		t.Errorf("nginx is handed %q from %v, want web.test from %v", name, from, client.LocalAddr())
	}
}

// udpGreeter answers with its name, and the port of the flow.
func udpGreeter(t *testing.T, name string) routing.Endpoint {
	conn := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { conn.Close() })
	go func() {
		buffer := make([]byte, maxDatagram)
		for n, from, err := conn.ReadFrom(buffer); err == nil; n, from, err = conn.ReadFrom(buffer) {
			_, _ = conn.WriteTo(fmt.Appendf(nil, "%s %d %s", name, n, from), from)
		}
	}()
	return endpointAt(conn.LocalAddr())
}

func TestUDPFlows(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.UDP, routing.Settings{})
	endpoints := map[byte]routing.Endpoint{'a': udpGreeter(t, "a"), 'b': udpGreeter(t, "b")}
	backend := r.backend(nil, endpoints['a'], endpoints['b'])
	r.put(site.StreamKey(routing.UDP), streamTo(backend))
	ask := func(conn net.Conn) string {
		buffer := make([]byte, 9000)
		must(conn.Write(buffer))
		return string(buffer[:must(conn.Read(buffer))])
	}
	one, two := r.dial("udp", site), r.dial("udp", site)
	first, second := ask(one), ask(two)
	if first[0] == second[0] || !strings.Contains(first, " 9000 ") || ask(one) != first {
		t.Fatalf("two clients got %q and %q, want an endpoint each, whole datagrams and lasting flows", first, second)
	}
	r.put(backend, routing.Entry{Endpoints: []routing.Endpoint{endpoints[second[0]]}})
	if moved, stayed := ask(one), ask(two); moved[0] != second[0] || stayed != second {
		t.Errorf("after an endpoint left, they got %q and %q; want only its flow to move", moved, stayed)
	}
	r.awaitLog(`"outcome":"served","bytesIn":18000`)
}

func TestUDPPassesOverARefusal(t *testing.T) {
	r := startRig(t)
	site := r.listen(routing.UDP, routing.Settings{})
	dead := vacant()
	backend := r.backend(nil, dead)
	r.put(site.StreamKey(routing.UDP), streamTo(backend))
	conn := r.dial("udp", site)
	must(conn.Write([]byte("hi")))
	r.awaitLog(`"outcome":"unreachable"`)
	r.put(backend, routing.Entry{Endpoints: []routing.Endpoint{dead, udpGreeter(t, "a")}})
	testenv.Await(t, func() error {
		must(conn.Write([]byte("hi")))
		testenv.Must(t, conn.SetReadDeadline(time.Now().Add(time.Second)))
		_, err := conn.Read(make([]byte, 100))
		return err
	})
}
