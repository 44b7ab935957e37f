// Package bindtest runs a real BIND on loopback for tests, and lets them look
// at and edit its zones the way an administrator would, without Skein.
package bindtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/testenv"
)

// The server's zones.
const (
	// Zone and OtherZone may be transferred and updated with the key.
	Zone      = "example.test"
	OtherZone = "other.test"
	// ClosedZone allows neither.
	ClosedZone = "closed.test"
)

const (
	keyName = "skein."
	secret  = "c2tlaW4ncyB0ZXN0IGtleSwgZm9yIGxvb3BiYWNrIG9ubHk="
)

// The server is authoritative only, so it sends nothing but replies.
const configFormat = `
options {
	directory %q;
	listen-on port %s { 127.0.0.1; };
	listen-on-v6 { none; };
	pid-file none;
	session-keyfile none;
	recursion no;
	dnssec-validation no;
	notify no;
};
controls { };
key %[3]q { algorithm hmac-sha256; secret %[4]q; };
zone %[5]q { type primary; file %[5]q; allow-transfer { key %[3]q; }; allow-update { key %[3]q; }; };
zone %[6]q { type primary; file %[6]q; allow-transfer { key %[3]q; }; allow-update { key %[3]q; }; };
zone %[7]q { type primary; file %[7]q; allow-transfer { none; }; };
`

const zoneFile = `$TTL 60
@ SOA ns hostmaster 1 3600 600 86400 60
@ NS ns
ns A 127.0.0.1
`

// Server is a running BIND.
type Server struct {
	// Address is its host:port.
	Address string
	// Stop ends it before the test does.
	Stop func()
}

// Start runs a server that lasts as long as the test.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{Address: UnusedAddress(t)}
	_, port, _ := net.SplitHostPort(s.Address)
	config := fmt.Sprintf(configFormat, dir, port, keyName, secret, Zone, OtherZone, ClosedZone)
	for name, text := range map[string]string{"named.conf": config, Zone: zoneFile, OtherZone: zoneFile, ClosedZone: zoneFile} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	testenv.Must(t, err)
	defer log.Close()

	named := exec.Command(testenv.Tool(t, "named"), "-g", "-4", "-n", "1", "-c", filepath.Join(dir, "named.conf"))
	named.Stdout, named.Stderr = log, log
	testenv.Must(t, named.Start())
	s.Stop = sync.OnceFunc(func() {
		_ = named.Process.Kill() // it has nothing worth saving
		_ = named.Wait()
	})
	t.Cleanup(s.Stop)
	testenv.Await(t, func() error {
		if text, _ := os.ReadFile(log.Name()); !strings.Contains(string(text), " running\n") {
			return fmt.Errorf("named is not running:\n%s", text)
		}
		return nil
	})
	return s
}

// UnusedAddress returns a loopback address on which nothing listens.
func UnusedAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Env returns the variables that connect the rfc2136 provider to the server.
func (s *Server) Env() map[string]string {
	return map[string]string{"RFC2136_SERVER": s.Address, "RFC2136_TSIG_NAME": keyName, "RFC2136_TSIG_SECRET": secret}
}

// Lookup returns the sorted values that the server answers with, in zone-file form.
func (s *Server) Lookup(t testing.TB, name, recordType string) []string {
	t.Helper()
	var values []string
	for _, rr := range s.exchange(t, new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.StringToType[recordType])).Answer {
		if rr.Header().Rrtype == dns.StringToType[recordType] {
			values = append(values, strings.TrimPrefix(rr.String(), rr.Header().String()))
		}
	}
	slices.Sort(values)
	return values
}

// Await waits until the server answers with exactly these sorted values.
func (s *Server) Await(t testing.TB, name, recordType string, want ...string) {
	t.Helper()
	testenv.Await(t, func() error {
		if got := s.Lookup(t, name, recordType); !slices.Equal(got, want) {
			return fmt.Errorf("%s %s is %q, want %q", recordType, name, got, want)
		}
		return nil
	})
}

// Must fails the test unless the server answers with exactly these sorted values now.
func (s *Server) Must(t testing.TB, name, recordType string, want ...string) {
	t.Helper()
	if got := s.Lookup(t, name, recordType); !slices.Equal(got, want) {
		t.Fatalf("%s %s is %q, want %q", recordType, name, got, want)
	}
}

// Set replaces a set in [Zone] by hand. With no values, it deletes the set.
func (s *Server) Set(t testing.TB, name, recordType string, values ...string) {
	t.Helper()
	zone := Zone
	if strings.HasSuffix(name, OtherZone) {
		zone = OtherZone
	}
	update := new(dns.Msg).SetUpdate(dns.Fqdn(zone))
	empty, err := dns.NewRR(fmt.Sprintf(`%s. 0 IN %s \# 0`, name, recordType))
	testenv.Must(t, err)
	update.RemoveRRset([]dns.RR{empty})
	for _, value := range values {
		rr, err := dns.NewRR(fmt.Sprintf("%s. 60 IN %s %s", name, recordType, value))
		testenv.Must(t, err)
		update.Insert([]dns.RR{rr})
	}
	if reply := s.exchange(t, update); reply.Rcode != dns.RcodeSuccess {
		t.Fatalf("set %s %s: %s", recordType, name, dns.RcodeToString[reply.Rcode])
	}
}

func (s *Server) exchange(t testing.TB, m *dns.Msg) *dns.Msg {
	t.Helper()
	client := dns.Client{Net: "tcp", Timeout: time.Minute, TsigSecret: map[string]string{keyName: secret}}
	reply, _, err := client.Exchange(m.SetTsig(keyName, dns.HmacSHA256, 300, time.Now().Unix()), s.Address)
	testenv.Must(t, err)
	return reply
}
