package browse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"
)

const north = "corp PTR north\nnorth SRV 0 0 443 north\nnorth A 192.0.2.1\n"

// outcome has a line for each target, or one for the search's error. The test's servers are S0, S1 and so on.
func outcome(targets []Target, err error, servers ...string) string {
	var lines []string
	if err != nil {
		lines = append(lines, err.Error())
	}
	for _, t := range targets {
		line := fmt.Sprint(t.Name, " ", t.Addresses)
		if t.Err != nil {
			line += " " + t.Err.Error()
		}
		lines = append(lines, line)
	}
	text := strings.Join(lines, "\n")
	for i, address := range servers {
		text = strings.ReplaceAll(text, address+":", fmt.Sprintf("S%d:", i))
	}
	return text
}

// search browses corp.test, and is quick to give up on a silent server.
func search(t *testing.T, servers ...*server) string {
	t.Helper()
	var addresses []string
	for _, s := range servers {
		addresses = append(addresses, s.start(t))
	}
	r := newResolver(addresses)
	r.timeout = 500 * time.Millisecond
	targets, err := r.browse(t.Context(), "corp.test")
	return outcome(targets, err, addresses...)
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(strings.Join(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRecords(t *testing.T) {
	const found = "north.test [192.0.2.1:443]"
	for _, tc := range []struct {
		name, zone string
		want       []string
	}{
		{"a domain that does not exist has no targets", "", nil},
		{"nor has one without PTR records", "corp TXT hello", nil},
		{"targets are sorted, and their case means nothing", north + "corp PTR NORTH\ncorp PTR East\neast SRV 0 0 1 NoRtH",
			[]string{"east.test [192.0.2.1:1]", found}},
		{"priority comes first, then weight, name and port",
			"corp PTR n\nn SRV 2 9 1 a\nn SRV 1 0 3 b\nn SRV 1 0 2 b\nn SRV 1 0 4 a\nn SRV 1 5 5 b\na A 192.0.2.9\nb A 192.0.2.2",
			[]string{"n.test [192.0.2.2:5 192.0.2.9:4 192.0.2.2:2 192.0.2.2:3 192.0.2.9:1]"}},
		{"IPv6 follows IPv4", north + "north AAAA 2001:db8::2\nnorth AAAA 2001:db8::1\nnorth A 192.0.2.10",
			[]string{"north.test [192.0.2.1:443 192.0.2.10:443 [2001:db8::1]:443 [2001:db8::2]:443]"}},
		{"IPv6 alone will do", "corp PTR n\nn SRV 0 0 1 n\nn AAAA 2001:db8::1", []string{"n.test [[2001:db8::1]:1]"}},
		{"an address is tried once", north + "north SRV 1 0 443 twin\ntwin A 192.0.2.1", []string{found}},
		{"every step may be an alias", "corp CNAME c1\nc1 CNAME c2\nc2 PTR north\nnorth CNAME s\ns SRV 0 0 443 h\nh CNAME h2\nh2 A 192.0.2.1", []string{found}},
		{"a loop at the domain fails the search", "corp CNAME a\na CNAME corp", []string{"the CNAME records from corp.test loop, or are more than 8 in a row"}},
		{"a bad SRV record hides no other of its target", north + "north SRV 0 9 1 .\nnorth SRV 0 9 1 gone", []string{found}},
		{"a bad target hides no other", north + "corp PTR a\ncorp PTR b\nb SRV 0 0 1 .\ncorp PTR c\nc SRV 0 0 0 north\n" +
			"corp PTR d\nd SRV 0 0 1 alias\nalias CNAME gone\ncorp PTR e\ne CNAME e\ncorp PTR f\nf SRV 0 0 1 e", []string{
			"a.test [] a.test has no SRV record; add one, or remove the PTR record",
			`b.test [] the SRV record of b.test has the target ".", which means that there is no service; name a host`,
			"c.test [] the SRV record of c.test has port 0; give the port of the Service skein-discovery",
			"d.test [] alias.test, which the SRV record names, has no A or AAAA record; add one",
			"e.test [] the CNAME records from e.test loop, or are more than 8 in a row",
			"f.test [] the CNAME records from e.test loop, or are more than 8 in a row",
			found,
		}},
	} {
		for _, recursive := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/recursive=%v", tc.name, recursive), func(t *testing.T) {
				address := (&server{zone: tc.zone, recursive: recursive}).start(t)
				for range 5 { // each time in another order
					expect(t, outcome(Browse(t.Context(), address, " Corp.Test.\r\n")), tc.want...)
				}
			})
		}
	}
}

func TestAnInternationalDomain(t *testing.T) {
	address := (&server{zone: north + "xn--bcher-kva PTR north"}).start(t)
	expect(t, outcome(Browse(t.Context(), address, "Bücher.test")), "north.test [192.0.2.1:443]")
}

func TestServers(t *testing.T) {
	const found, failed = "north.test [192.0.2.1:443]", "look up PTR records of corp.test: "
	var lost atomic.Bool
	for _, tc := range []struct {
		name    string
		servers []*server
		want    []string
	}{
		{"an error is not an empty domain", []*server{{alter: failing(dns.RcodeServerFailure)}, {alter: failing(dns.RcodeRefused)}, {alter: silent}},
			[]string{failed + "server S0: answered SERVFAIL; server S1: answered REFUSED; server S2: no answer"}},
		{"nor is a referral", []*server{{zone: "corp TXT x", alter: func(reply *dns.Msg, _ bool) bool {
			reply.Ns = []dns.RR{&dns.NS{Hdr: dns.RR_Header{Name: "corp.test.", Rrtype: dns.TypeNS, Class: dns.ClassINET}, Ns: "ns.test."}}
			return true
		}}}, []string{failed + "server S0: refers to other servers; ask one of those, or a recursive resolver"}},
		{"a lost datagram is sent again", []*server{{zone: north, alter: func(*dns.Msg, bool) bool { return lost.Swap(true) }}}, []string{found}},
		{"a part of an answer is never taken for all", []*server{{zone: clusters(100), alter: func(_ *dns.Msg, overTCP bool) bool { return !overTCP }}},
			[]string{failed + "server S0: the answer is too long for UDP, and over TCP: no answer"}},
		{"not even over TCP", []*server{{zone: clusters(3000)}},
			[]string{failed + "server S0: the answer is too long for a DNS message; remove stale records, or use several domains"}},
		{"a silent target hides no other", []*server{{zone: north + "corp PTR mute", alter: func(reply *dns.Msg, _ bool) bool {
			return reply.Question[0].Name != "mute.test."
		}}}, []string{"mute.test [] look up SRV records of mute.test: server S0: no answer", found}},
		{"a failure for AAAA hides no A record", []*server{{zone: north, alter: func(reply *dns.Msg, tcp bool) bool {
			return reply.Question[0].Qtype != dns.TypeAAAA || failing(dns.RcodeServerFailure)(reply, tcp)
		}}}, []string{found}},
		{"records of another name are ignored", []*server{{zone: north, alter: func(reply *dns.Msg, _ bool) bool {
			reply.Answer = append(reply.Answer, &dns.PTR{Hdr: dns.RR_Header{Name: "other.test.", Rrtype: dns.TypePTR, Class: dns.ClassINET}, Ptr: "x.test."})
			return true
		}}}, []string{found}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			expect(t, search(t, tc.servers...), tc.want...)
		})
	}
}

func TestADeadServerIsWaitedForOnce(t *testing.T) {
	dead := &server{alter: silent}
	expect(t, search(t, dead, &server{alter: failing(dns.RcodeRefused)}, &server{zone: north}), "north.test [192.0.2.1:443]")
	if got := dead.queries.Load(); got != 1 {
		t.Errorf("the dead server got %d queries", got)
	}
}

// clusters is a zone with n targets, named as workers name themselves. Each has its number, from 1, as its port.
func clusters(n int) string {
	var zone strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&zone, "corp PTR %s\n%[1]s SRV 0 0 %d %[1]s\n%[1]s A 192.0.2.1\n", fmt.Sprintf("cluster-%04d-abcdef.corp", i), i)
	}
	return zone.String()
}

func TestManyClusters(t *testing.T) {
	for _, n := range []int{500, maxTargets + 50} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			s := &server{zone: clusters(n)}
			var want []string
			for i := 1; i <= min(n, maxTargets); i++ {
				want = append(want, fmt.Sprintf("cluster-%04d-abcdef.corp.test [192.0.2.1:%[1]d]", i))
			}
			if n > maxTargets {
				want = append(want, "cluster-1001-abcdef.corp.test [] the domain lists 1050 targets and only the first 1000 by name are looked up; "+
					"remove stale PTR records, or use several domains")
			}
			expect(t, outcome(Browse(t.Context(), s.start(t), "corp.test")), want...)
			if !s.usedTCP.Load() {
				t.Error("the answer fitted in a datagram")
			}
		})
	}
}

func TestATargetsRecordsAreBounded(t *testing.T) {
	s := &server{zone: "corp PTR n\n$GENERATE 1-20 n SRV $ 0 $ n\n$GENERATE 1-20 n A 192.0.2.$"}
	targets, err := Browse(t.Context(), s.start(t), "corp.test")
	if err != nil || len(targets[0].Addresses) != maxHosts*maxAddresses || targets[0].Addresses[0].String() != "192.0.2.1:1" {
		t.Errorf("got %s", outcome(targets, err))
	}
}

// The server answers no SRV query, and nothing times out, so the search ends only if it is parallel and can be cancelled.
func TestQueriesAreParallelBoundedAndCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var held atomic.Int64
	s := &server{zone: clusters(200), alter: func(reply *dns.Msg, _ bool) bool {
		if reply.Question[0].Qtype == dns.TypePTR {
			return true
		}
		if held.Add(1) == maxInFlight {
			cancel()
		}
		return false
	}}
	r := newResolver([]string{s.start(t)})
	r.timeout = time.Hour

	targets, err := r.browse(ctx, "corp.test")

	if err != nil || len(targets) != 200 || !errors.Is(targets[0].Err, context.Canceled) || held.Load() != maxInFlight {
		t.Errorf("after %d queries, got %s", held.Load(), outcome(targets, err))
	}
}

func TestServersFor(t *testing.T) {
	const refused = "is not a host or host:port"
	for _, tc := range []struct{ server, resolvConf, want string }{
		{server: "192.0.2.53", want: "[192.0.2.53:53]"},
		{server: " 192.0.2.53:5353\r\n", want: "[192.0.2.53:5353]"},
		{server: "ns.example.test", want: "[ns.example.test:53]"},
		{server: "ns.example.test.:54", want: "[ns.example.test.:54]"},
		{server: "2001:db8::53", want: "[[2001:db8::53]:53]"},
		{server: "[2001:db8::53]", want: "[[2001:db8::53]:53]"},
		{server: "[2001:db8::53]:54", want: "[[2001:db8::53]:54]"},
		{server: "udp://192.0.2.53", want: refused},
		{server: "192.0.2.53:70000", want: refused},
		{server: "192.0.2.53:", want: refused},
		{server: ":53", want: refused},
		{server: "192.0.2.53,192.0.2.54", want: refused},
		{resolvConf: "search a.test\nnameserver 192.0.2.53\nnameserver 2001:db8::53\n", want: "[192.0.2.53:53 [2001:db8::53]:53]"},
		{resolvConf: "search a.test\n", want: "names no DNS server; set dnsAddress"},
	} {
		path := filepath.Join(t.TempDir(), "resolv.conf")
		if err := os.WriteFile(path, []byte(tc.resolvConf), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(serversFor(tc.server, path)); !strings.Contains(got, tc.want) {
			t.Errorf("%q and %q give %s, want %s", tc.server, tc.resolvConf, got, tc.want)
		}
	}
}
