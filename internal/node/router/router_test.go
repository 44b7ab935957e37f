package router

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/testenv"
)

// These tests send real packets, between namespaces that they make.

var (
	shop = netip.MustParsePrefix("10.1.0.0/16")
	bank = netip.MustParsePrefix("10.2.0.0/16")
)

type testPod struct {
	Pod
	ns Namespace
}

func pinned(t *testing.T) string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("making network namespaces needs root")
	}
	path := filepath.Join(t.TempDir(), "netns")
	t.Cleanup(func() { testenv.Must(t, unix.Unmount(path, unix.MNT_DETACH)) })
	return path
}

func openRouter(t *testing.T, path string) *Router {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "nft"))+":"+os.Getenv("PATH"))
	r, err := Open(path)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, r.Close()) })
	return r
}

func newPod(t *testing.T, addresses ...string) testPod {
	t.Helper()
	pod := testPod{Pod: Pod{UID: addresses[0], Netns: pinned(t)}}
	for _, text := range addresses {
		addr := netip.MustParseAddr(text)
		pod.Addresses = append(pod.Addresses, Address{Addr: addr, Subnet: netip.PrefixFrom(addr, 16).Masked()})
	}
	var err error
	pod.ns, err = pin(pod.Netns)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, pod.ns.Close()) })
	return pod
}

// serve answers each TCP connection with the client's address, and then echoes.
func (p testPod) serve(t *testing.T, port int) {
	t.Helper()
	var listener net.Listener
	testenv.Must(t, p.ns.Do(func() (err error) {
		listener, err = net.Listen("tcp4", fmt.Sprintf(":%d", port))
		return err
	}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				var err error
				for word := conn.RemoteAddr().(*net.TCPAddr).IP.String(); err == nil; _, err = fmt.Fscanln(conn, &word) {
					fmt.Fprintln(conn, word)
				}
			}()
		}
	}()
}

// dial returns the connection, and the source that the server saw.
func (p testPod) dial(t *testing.T, address string, patience time.Duration) (conn net.Conn, seen string, err error) {
	err = p.ns.Do(func() (err error) {
		conn, err = net.DialTimeout("tcp4", address, patience)
		return err
	})
	if err == nil {
		t.Cleanup(func() { conn.Close() })
		testenv.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = fmt.Fscanln(conn, &seen)
	}
	return conn, seen, err
}

func (p testPod) listenUDP(t *testing.T, address string) *net.UDPConn {
	t.Helper()
	var conn *net.UDPConn
	testenv.Must(t, p.ns.Do(func() (err error) {
		conn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(address)))
		return err
	}))
	t.Cleanup(func() { conn.Close() })
	testenv.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func send(t *testing.T, conn *net.UDPConn, to, text string) {
	t.Helper()
	_, err := conn.WriteToUDPAddrPort([]byte(text), netip.MustParseAddrPort(to))
	testenv.Must(t, err)
}

func mustReceive(t *testing.T, conn *net.UDPConn, want string) {
	t.Helper()
	buf := make([]byte, 64)
	if n, err := conn.Read(buf); err != nil || string(buf[:n]) != want {
		t.Fatalf("received %q, %v; want %q", buf[:n], err, want)
	}
}

func tcp(address string) Port { return Port{netip.MustParseAddrPort(address), corev1.ProtocolTCP} }
func udp(address string) Port { return Port{netip.MustParseAddrPort(address), corev1.ProtocolUDP} }

func service(front Port, endpoints ...string) Service {
	s := Service{Port: front}
	for _, e := range endpoints {
		s.Endpoints = append(s.Endpoints, netip.MustParseAddrPort(e))
	}
	return s
}

// testState has both slices, and one import.
type testState struct {
	Pods      []Pod
	Open      []Port
	Services  []Service
	Elsewhere []netip.Prefix
}

func (s testState) whole() State {
	state := State{MTU: 1380, Pods: s.Pods, Elsewhere: s.Elsewhere, Imports: map[string]Import{"all": {Services: s.Services, Open: s.Open}}}
	for _, subnet := range []netip.Prefix{shop, bank} {
		state.Slices = append(state.Slices, Slice{Subnet: subnet, Blocks: []netip.Prefix{netip.PrefixFrom(subnet.Addr(), 20)}})
	}
	return state
}

func set(t *testing.T, r *Router, state testState) {
	t.Helper()
	attached, err := r.Set(t.Context(), state.whole())
	if err != nil || len(attached) != len(state.Pods) {
		t.Fatalf("Set attached %v of %d pods: %v", attached, len(state.Pods), err)
	}
}

func TestWhoMayConnect(t *testing.T) {
	web, shopper := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2")
	vault, gateway := newPod(t, "10.2.0.1"), newPod(t, "10.1.0.3", "10.2.0.3")
	set(t, openRouter(t, pinned(t)), testState{
		Pods:     []Pod{web.Pod, shopper.Pod, vault.Pod, gateway.Pod},
		Open:     []Port{tcp("10.1.0.1:3000"), tcp("10.2.0.1:3000")},
		Services: []Service{service(tcp("10.1.9.1:80"), "10.1.0.1:3000"), service(tcp("10.1.9.2:80"))},
	})
	web.serve(t, 3000)
	web.serve(t, 22)
	vault.serve(t, 3000)
	// A pod with NET_ADMIN can aim anything at the router.
	testenv.Must(t, shopper.ns.Do(func() error {
		return netlink.RouteAdd(&netlink.Route{Dst: ipam.IPNet(bank), Gw: nextHop.AsSlice()})
	}))

	for _, tc := range []struct {
		name     string
		from     testPod
		to, seen string
	}{
		{"an open port sees the client's own address", shopper, "10.1.0.1:3000", "10.1.0.2"},
		{"a service keeps the client's address", shopper, "10.1.9.1:80", "10.1.0.2"},
		{"a pod reaches itself through its service", web, "10.1.9.1:80", "10.1.9.1"},
		{"a pod in two slices uses each one's address", gateway, "10.2.0.1:3000", "10.2.0.3"},
		{"a port that is not open is closed", shopper, "10.1.0.1:22", ""},
		{"another slice's open port is closed", shopper, "10.2.0.1:3000", ""},
		{"a service with no endpoints fails", shopper, "10.1.9.2:80", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			patience := time.Minute
			if tc.seen == "" {
				patience = 300 * time.Millisecond
			}
			if _, seen, err := tc.from.dial(t, tc.to, patience); seen != tc.seen {
				t.Errorf("the server saw %q (%v), want %q", seen, err, tc.seen)
			}
		})
	}
}

func TestForgedSourceIsDropped(t *testing.T) {
	server, honest, forger := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), newPod(t, "10.1.0.3")
	set(t, openRouter(t, pinned(t)), testState{Pods: []Pod{server.Pod, honest.Pod, forger.Pod}, Open: []Port{udp("10.1.0.1:53")}})
	testenv.Must(t, forger.ns.Do(func() error {
		link, err := netlink.LinkByName(v1alpha1.SliceInterface)
		return errors.Join(err, netlink.AddrAdd(link, &netlink.Addr{IPNet: ipam.IPNet(netip.MustParsePrefix("10.1.0.2/32"))}))
	}))
	inbox := server.listenUDP(t, "0.0.0.0:53")

	send(t, forger.listenUDP(t, "10.1.0.2:1000"), "10.1.0.1:53", "forged")
	send(t, forger.listenUDP(t, "10.1.0.3:1000"), "10.1.0.1:53", "own")

	mustReceive(t, inbox, "own")
}

func TestUDPFlowLeavesARemovedEndpoint(t *testing.T) {
	client, old, next := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), newPod(t, "10.1.0.3")
	r := openRouter(t, pinned(t))
	state := testState{Pods: []Pod{client.Pod, old.Pod, next.Pod}, Open: []Port{udp("10.1.0.2:53"), udp("10.1.0.3:53")}}
	socket := client.listenUDP(t, "0.0.0.0:1000")

	for _, server := range []testPod{old, next} {
		inbox := server.listenUDP(t, "0.0.0.0:53")
		state.Services = []Service{service(udp("10.1.9.1:53"), server.UID+":53")}
		set(t, r, state)
		send(t, socket, "10.1.9.1:53", "for "+server.UID)
		mustReceive(t, inbox, "for "+server.UID)
	}
}

func TestConnectionOutlivesTheAgent(t *testing.T) {
	web, shopper, path := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), pinned(t)
	state := testState{Pods: []Pod{web.Pod, shopper.Pod}, Open: []Port{tcp("10.1.0.1:3000")}, Services: []Service{service(tcp("10.1.9.1:80"), "10.1.0.1:3000")}}
	set(t, openRouter(t, path), state)
	web.serve(t, 3000)
	conn, _, err := shopper.dial(t, "10.1.9.1:80", time.Minute)
	testenv.Must(t, err)

	set(t, openRouter(t, path), state)

	var echo string
	fmt.Fprintln(conn, "still-here")
	if _, err := fmt.Fscanln(conn, &echo); echo != "still-here" {
		t.Errorf("the open connection answered %q, %v", echo, err)
	}
}

func TestAPodThatHasGoneHoldsUpNoOther(t *testing.T) {
	pod := newPod(t, "10.1.0.1")
	gone := Pod{UID: "gone", Netns: filepath.Join(t.TempDir(), "none"), Addresses: []Address{{Addr: netip.MustParseAddr("10.1.0.2"), Subnet: shop}}}
	attached, err := openRouter(t, pinned(t)).Set(t.Context(), testState{Pods: []Pod{gone, pod.Pod}}.whole())
	if diff := cmp.Diff(map[string]bool{pod.UID: true}, attached); err != nil || diff != "" {
		t.Errorf("Set: %v; attached (-want +got):\n%s", err, diff)
	}
}

func TestSetLeavesNothingOfEarlierStates(t *testing.T) {
	a, b := newPod(t, "10.1.0.1", "10.2.0.1"), newPod(t, "10.1.0.2")
	narrowed, renumbered := a.Pod, b.Pod
	narrowed.Addresses = a.Addresses[1:]
	renumbered.Addresses = []Address{{Addr: netip.MustParseAddr("10.1.0.7"), Subnet: shop}}
	states := []testState{
		{},
		{Pods: []Pod{a.Pod, b.Pod}, Open: []Port{tcp("10.1.0.1:1")}, Services: []Service{service(tcp("10.1.9.1:80"), "10.1.0.1:1"), service(udp("10.1.9.1:80"), "10.1.0.2:1")}},
		{Pods: []Pod{narrowed, renumbered}, Open: []Port{udp("10.2.0.1:2")}, Services: []Service{service(tcp("10.1.9.1:80"), "10.1.0.7:1", "10.1.5.5:2")}},
	}
	r := openRouter(t, pinned(t))
	var want []string
	for _, state := range states {
		set(t, r, testState{})
		r.loaded = nil
		set(t, r, state)
		want = append(want, describe(t, r, a, b))
	}
	for from := range states {
		for to := range states {
			set(t, r, states[from])
			set(t, r, states[to])
			if diff := cmp.Diff(want[to], describe(t, r, a, b)); diff != "" {
				t.Errorf("state %d after state %d (-alone +after):\n%s", to, from, diff)
			}
		}
	}
}

// describe lists the words of the kernel's ruleset, and every route and address, in a fixed order.
func describe(t *testing.T, r *Router, pods ...testPod) string {
	t.Helper()
	var facts []string
	testenv.Must(t, r.ns.Do(func() error {
		out, err := exec.CommandContext(t.Context(), "nft", "list", "ruleset").Output()
		facts = regexp.MustCompile(`[^\s,]+`).FindAllString(string(out), -1)
		return err
	}))
	for i, ns := range []Namespace{r.ns, pods[0].ns, pods[1].ns} {
		testenv.Must(t, ns.Do(func() error {
			routes, routeErr := netlink.RouteList(nil, netlink.FAMILY_V4)
			for _, route := range routes {
				facts = append(facts, fmt.Sprint(i, route.Dst, route.Gw, route.Src))
			}
			addrs, addrErr := netlink.AddrList(nil, netlink.FAMILY_V4)
			for _, addr := range addrs {
				facts = append(facts, fmt.Sprint(i, addr.IPNet))
			}
			return errors.Join(routeErr, addrErr)
		}))
	}
	slices.Sort(facts)
	return strings.Join(facts, "\n")
}

func TestSetImportsEndsAsSetDoes(t *testing.T) {
	a, b := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2")
	shared, blocks := tcp("10.1.0.1:1"), []netip.Prefix{netip.MustParsePrefix("10.1.16.0/20")}
	sticky := func(s Service) Service { s.Affinity = time.Hour; return s }
	choices := func(front string) []Import {
		return []Import{
			{},
			{Services: []Service{service(tcp(front), "10.1.0.1:1")}, Open: []Port{shared}},
			{Services: []Service{service(tcp(front), "10.1.0.2:1", "10.1.0.1:1"), service(udp(front), "10.1.0.2:1")}, Limited: map[Port][]netip.Prefix{shared: blocks}},
			{Services: []Service{sticky(service(tcp(front), "10.1.0.1:1", "10.1.0.2:1"))}},
			{Services: []Service{sticky(service(tcp(front), "10.1.0.2:1"))}},
		}
	}
	r, state := openRouter(t, pinned(t)), testState{Pods: []Pod{a.Pod, b.Pod}}.whole()
	whole := func() string {
		r.loaded = nil
		_, err := r.Set(t.Context(), state)
		testenv.Must(t, err)
		return describe(t, r, a, b)
	}
	whole()
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		for range 6 {
			front := fmt.Sprintf("10.1.9.%d:80", 1+random.IntN(3))
			state.Imports[front] = choices(front)[random.IntN(5)]
			testenv.Must(t, r.SetImports(t.Context(), map[string]Import{front: state.Imports[front]}))
		}
		if diff := cmp.Diff(describe(t, r, a, b), whole()); diff != "" {
			t.Fatalf("with %v (-by steps +at once):\n%s", state.Imports, diff)
		}
	}
}
