package router

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/testenv"
)

func (p testPod) ip(t *testing.T, commands ...string) {
	t.Helper()
	testenv.Must(t, p.ns.Do(func() error {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "ip"), "-batch", "-")
		cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}))
}

func (p testPod) mustDial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, _, err := p.dial(t, address, 20*time.Second)
	testenv.Must(t, err)
	return conn
}

func exchange(conn net.Conn) error {
	var echo string
	if _, err := fmt.Fprintln(conn, "hello"); err != nil {
		return err // a reset is reported once, and a delayed ACK may have drawn it already
	}
	_, err := fmt.Fscanln(conn, &echo)
	return err
}

// endpointOf returns where the router sent a connection.
func endpointOf(t *testing.T, r *Router, conn net.Conn) string {
	t.Helper()
	flows, err := r.netlink.ConntrackTableList(netlink.ConntrackTable, unix.AF_INET)
	testenv.Must(t, err)
	for _, flow := range flows {
		if fmt.Sprintf("%s:%d", flow.Forward.SrcIP, flow.Forward.SrcPort) == conn.LocalAddr().String() {
			return fmt.Sprintf("%s:%d", flow.Reverse.SrcIP, flow.Reverse.SrcPort)
		}
	}
	t.Fatalf("no flow is from %s", conn.LocalAddr())
	return ""
}

func TestAffinity(t *testing.T) {
	client, path := newPod(t, "10.1.0.1"), pinned(t)
	state := testState{Pods: []Pod{client.Pod}}
	var all []string
	for i := range 4 {
		server := newPod(t, fmt.Sprintf("10.1.1.%d", i+1))
		server.serve(t, 3000)
		all = append(all, server.UID+":3000")
		state.Pods, state.Open = append(state.Pods, server.Pod), append(state.Open, tcp(all[i]))
	}
	r := openRouter(t, path)
	serve := func(affinity time.Duration, endpoints ...string) {
		state.Services = []Service{service(tcp("10.1.9.1:80"), endpoints...)}
		state.Services[0].Affinity = affinity
		set(t, r, state)
	}
	mustStayAt := func(want, when string) {
		t.Helper()
		for range 10 {
			if got := endpointOf(t, r, client.mustDial(t, "10.1.9.1:80")); got != want {
				t.Fatalf("%s, the client went to %s, want %s", when, got, want)
			}
		}
	}

	serve(time.Hour, all[2])
	mustStayAt(all[2], "at first")
	serve(time.Hour, all...)
	mustStayAt(all[2], "with more endpoints")
	for range 5 {
		r = openRouter(t, path)
		serve(time.Hour, all...)
		mustStayAt(all[2], "after a restart")
	}
	serve(time.Hour, all[3])
	mustStayAt(all[3], "when its endpoint had gone")
	serve(time.Second, all...)
	mustStayAt(all[3], "when the others had returned")

	testenv.Await(t, func() error {
		return r.ns.Do(func() error {
			out, err := exec.CommandContext(t.Context(), "nft", "list", "set", "skein", "clients-10.1.9.1-10.1.1.4").Output()
			if strings.Contains(string(out), client.UID) {
				return fmt.Errorf("the client is remembered past its timeout: %s", out)
			}
			return err
		})
	})
}

func TestNobodyThereRefusesAtOnce(t *testing.T) {
	client := newPod(t, "10.1.0.1")
	set(t, openRouter(t, pinned(t)), testState{
		Pods:      []Pod{client.Pod},
		Services:  []Service{service(tcp("10.1.9.1:80")), service(udp("10.1.9.1:53")), service(tcp("10.1.9.2:80"), "10.1.0.9:3000")},
		Elsewhere: []netip.Prefix{netip.MustParsePrefix("10.1.16.0/20")},
	})
	for range 20 {
		for _, address := range []string{"10.1.9.1:80", "10.1.9.2:80", "10.1.0.9:3000"} {
			if _, _, err := client.dial(t, address, 5*time.Second); !errors.Is(err, syscall.ECONNREFUSED) {
				t.Fatalf("%s: got %v, want a refusal", address, err)
			}
		}
	}
	testenv.Must(t, client.ns.Do(func() error {
		conn, err := net.Dial("udp4", "10.1.9.1:53")
		if err != nil {
			return err
		}
		defer conn.Close()
		if err := errors.Join(conn.SetDeadline(time.Now().Add(5*time.Second)), exchange(conn)); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("UDP got %v, want a refusal", err)
		}
		return nil
	}))
	if _, _, err := client.dial(t, "10.1.16.1:80", 300*time.Millisecond); errors.Is(err, syscall.ECONNREFUSED) {
		t.Error("an address whose tunnel is down was refused")
	}
}

func TestADrainingPodKeepsItsConnections(t *testing.T) {
	client, old, next := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), newPod(t, "10.1.0.3")
	old.serve(t, 3000)
	next.serve(t, 3000)
	r := openRouter(t, pinned(t))
	state := testState{Pods: []Pod{client.Pod, old.Pod, next.Pod}, Open: []Port{tcp("10.1.0.2:3000"), tcp("10.1.0.3:3000")}, Services: []Service{service(tcp("10.1.9.1:80"), "10.1.0.2:3000")}}
	set(t, r, state)
	open := client.mustDial(t, "10.1.9.1:80")

	state.Services, state.Open = []Service{service(tcp("10.1.9.1:80"), "10.1.0.3:3000")}, state.Open[1:]
	set(t, r, state)
	testenv.Must(t, exchange(open))
	if got := endpointOf(t, r, client.mustDial(t, "10.1.9.1:80")); got != "10.1.0.3:3000" {
		t.Errorf("a new connection went to %s", got)
	}

	state.Pods = []Pod{client.Pod, next.Pod}
	set(t, r, state)
	if err := exchange(open); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("once the pod had gone, its connection got %v", err)
	}
}

func TestAnAddressPassesOnWithoutItsFlows(t *testing.T) {
	for name, restart := range map[string]bool{"while the agent runs": false, "while it is away": true} {
		t.Run(name, func(t *testing.T) {
			client, old, next, path := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), newPod(t, "10.1.0.2"), pinned(t)
			next.UID = "next"
			r := openRouter(t, path)
			set(t, r, testState{Pods: []Pod{client.Pod, old.Pod}, Open: []Port{udp("10.1.0.2:53")}})
			socket, server := client.listenUDP(t, "0.0.0.0:1000"), old.listenUDP(t, "0.0.0.0:53")
			send(t, socket, "10.1.0.2:53", "question")
			mustReceive(t, server, "question")
			send(t, server, "10.1.0.1:1000", "answer")
			mustReceive(t, socket, "answer")

			if restart {
				r = openRouter(t, path)
			}
			set(t, r, testState{Pods: []Pod{client.Pod, next.Pod}, Open: []Port{udp("10.1.0.2:54")}})

			send(t, next.listenUDP(t, "0.0.0.0:53"), "10.1.0.1:1000", "inherited")
			server = next.listenUDP(t, "0.0.0.0:54")
			send(t, socket, "10.1.0.2:54", "question")
			mustReceive(t, server, "question")
			send(t, server, "10.1.0.1:1000", "answer")
			mustReceive(t, socket, "answer")
		})
	}
}

func TestAConnectionOpenedTooEarlyDoesNotHang(t *testing.T) {
	for name, reset := range map[string]func(*testing.T, testPod){
		"attaching destroys it": func(t *testing.T, pod testPod) { set(t, openRouter(t, pinned(t)), testState{Pods: []Pod{pod.Pod}}) },
		"a kernel without SOCK_DESTROY refuses it": func(t *testing.T, pod testPod) {
			testenv.Must(t, pod.ns.Do(func() error {
				return resetStrays(pod.Addresses, func(uint8, *netlink.Socket) error { return unix.EOPNOTSUPP })
			}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := newPod(t, "10.1.0.1")
			pod.ip(t, "link set lo up", "link add eth0 up type veth peer name void", "link set void up", "address add 10.244.0.5/24 dev eth0",
				"neighbour add 10.244.0.1 lladdr 02:00:00:00:00:01 dev eth0", "route add default via 10.244.0.1")
			connect := func(family int, to unix.Sockaddr) (fd int) {
				testenv.Must(t, pod.ns.Do(func() (err error) {
					fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
					return err
				}))
				t.Cleanup(func() { unix.Close(fd) })
				if err := unix.Connect(fd, to); !errors.Is(err, unix.EINPROGRESS) {
					t.Fatal(err)
				}
				return fd
			}
			inSlice := netip.MustParseAddr("10.1.9.1")
			strays := []int{connect(unix.AF_INET, &unix.SockaddrInet4{Addr: inSlice.As4(), Port: 80}), connect(unix.AF_INET6, &unix.SockaddrInet6{Addr: inSlice.As16(), Port: 80})}
			other := connect(unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte{10, 96, 0, 1}, Port: 443})

			reset(t, pod)

			failed := func(fd int) bool {
				code, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
				return err == nil && code != 0
			}
			for i, fd := range strays {
				testenv.Await(t, func() error {
					if !failed(fd) {
						return fmt.Errorf("connection %d still hangs", i)
					}
					return nil
				})
			}
			if failed(other) {
				t.Error("a connection to the cluster's own network was reset")
			}
		})
	}
}

func TestAPodGetsItsInterfaceBack(t *testing.T) {
	web, client := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2")
	web.serve(t, 3000)
	r, state := openRouter(t, pinned(t)), testState{Pods: []Pod{web.Pod, client.Pod}, Open: []Port{tcp("10.1.0.1:3000")}}
	set(t, r, state)
	for _, harm := range []string{"link delete slice0", "link set slice0 down", "address flush dev slice0", "route delete 10.1.0.0/16", "link set slice0 down\nlink set slice0 name mine"} {
		client.ip(t, harm)
		r.inspected = time.Time{}
		if _, err := r.Set(t.Context(), state.whole()); err != nil {
			set(t, r, state)
		}
		if _, _, err := client.dial(t, "10.1.0.1:3000", 5*time.Second); err != nil {
			t.Errorf("after %q: %v", harm, err)
		}
	}
}

func TestAnObscurePodKeepsItsInterface(t *testing.T) {
	web, client, path := newPod(t, "10.1.0.1"), newPod(t, "10.1.0.2"), pinned(t)
	web.serve(t, 3000)
	state := testState{Pods: []Pod{web.Pod, client.Pod}, Open: []Port{tcp("10.1.0.1:3000")}}
	set(t, openRouter(t, path), state)
	open := client.mustDial(t, "10.1.0.1:3000")

	state.Pods[0].Netns, state.Pods[0].Obscure = "", true
	set(t, openRouter(t, path), state)

	testenv.Must(t, exchange(open))
}
