// Package pdnstest runs a real PowerDNS Authoritative Server for tests.
package pdnstest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
)

const (
	// Zone is the server's one zone.
	Zone = "powerdns.test"
	// Key is its API key.
	Key = "a-key-for-tests"
)

// Server is a running PowerDNS.
type Server struct {
	// Port is where it answers queries, and URL is its API.
	Port, URL string
}

// Start runs a server on one of this host's IPv4 addresses, for as long as the test lasts.
func Start(t testing.TB, address string) *Server {
	t.Helper()
	dir, ports := t.TempDir(), unusedPorts(t, address)
	s := &Server{Port: ports[0], URL: "http://" + net.JoinHostPort(address, ports[1])}
	log, err := os.Create(filepath.Join(dir, "log"))
	testenv.Must(t, err)
	defer log.Close()

	pdns := exec.Command(testenv.Tool(t, "pdns_server"), "--no-config", "--disable-syslog", "--socket-dir=.",
		"--launch=lmdb", "--lmdb-filename=pdns.lmdb", "--lmdb-shards=1", "--lmdb-map-size=64",
		"--local-address="+address, "--local-port="+s.Port,
		"--api", "--api-key="+Key, "--webserver-address="+address, "--webserver-port="+ports[1], "--webserver-allow-from=0.0.0.0/0",
		"--security-poll-suffix=", // or it would ask the internet about its version
	)
	pdns.Dir, pdns.Stdout, pdns.Stderr = dir, log, log
	testenv.Must(t, pdns.Start())
	t.Cleanup(func() {
		_ = pdns.Process.Kill() // it has nothing worth saving
		_ = pdns.Wait()
	})
	testenv.Await(t, func() error {
		if text, _ := os.ReadFile(log.Name()); !strings.Contains(string(text), "ready to distribute questions") {
			return fmt.Errorf("pdns_server is not ready:\n%s", text)
		}
		return nil
	})
	s.Call(t, http.MethodPost, "", fmt.Sprintf(`{"name": "%s.", "kind": "Native", "nameservers": ["ns.example.net."]}`, Zone))
	return s
}

// Call uses the API as an administrator would, at a path below that of the zones.
func (s *Server) Call(t testing.TB, method, path, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/api/v1/servers/localhost/zones"+path, strings.NewReader(body))
	testenv.Must(t, err)
	request.Header.Set("X-API-Key", Key)
	response, err := new(http.Transport).RoundTrip(request)
	testenv.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, request.URL, response.Status)
	}
}

func unusedPorts(t testing.TB, address string) (ports [2]string) {
	t.Helper()
	for i := range ports {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
		testenv.Must(t, err)
		defer listener.Close() // only at the end, so that the two differ
		_, ports[i], _ = net.SplitHostPort(listener.Addr().String())
	}
	return ports
}
