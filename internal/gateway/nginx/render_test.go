package nginx

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestConfig(t *testing.T) {
	config := ImageConfig(routing.WorkDir)
	config.Workers = 2
	got, _, err := config.render(routing.Gateway{Settings: &routing.Settings{}, Ports: []routing.Port{
		{Number: 53, Protocol: routing.UDP}, {Number: 80, Protocol: routing.HTTP}, {Number: 443, Protocol: routing.TLS, WithHTTPS: true},
	}})
	testenv.Must(t, err)
	const golden = "testdata/nginx.conf"
	if *update {
		testenv.Must(t, os.WriteFile(golden, got, 0o644))
	}
	want, err := os.ReadFile(golden)
	testenv.Must(t, err)
	expect(t, "nginx.conf; if the change is meant, run with -update", string(got), string(want))
}

func TestTextStaysOutOfTheConfig(t *testing.T) {
	for _, text := range []string{hostile, "text/css;", "text/css\nroot /", "text/$host", "text/" + strings.Repeat("x", maxMediaType)} {
		for _, settings := range []routing.Settings{{ErrorLevel: text}, {Compression: &routing.Compression{Types: []string{text}}}} {
			if _, _, err := ImageConfig("").render(routing.Gateway{Settings: &settings}); err == nil {
				t.Errorf("%q was let into nginx.conf", text)
			}
		}
	}
}

func TestPlusConfigIsIncluded(t *testing.T) {
	r := startRig(t)
	r.config.PlusConfig = filepath.Join(r.config.Dir, "plus.conf")
	for _, text := range []string{"env A;", "env B;"} {
		before := r.loaded
		testenv.Must(t, os.WriteFile(r.config.PlusConfig, []byte(text), 0o644))
		if r.configure(); r.loaded == before {
			t.Errorf("%q caused no reload", text)
		}
	}
	text, err := os.ReadFile(filepath.Join(r.config.Dir, configFile))
	testenv.Must(t, err)
	expect(t, "included", strings.Contains(string(text), fmt.Sprintf("\ninclude %q;", r.config.PlusConfig)), true)
}

func TestSettings(t *testing.T) {
	longest := "text/" + strings.Repeat("x", maxMediaType-len("text/"))
	r := startRig(t, with(routing.Settings{
		ErrorLevel: "error", Workers: 2, WorkerConnections: 512, DisableHTTP2: true,
		Compression: &routing.Compression{Level: 5, MinLength: 10, Types: []string{" Text/Plain", "text/html", longest}},
	}), func(gw *routing.Gateway) {
		gw.Connections = routing.Connections{KeepAliveTimeout: 20000, KeepAliveHeader: 9500, BodyTimeout: 100, BufferBytes: 1 << 20}
	})
	r.serve("/", routing.Rule{Backends: r.backend("web")})
	expectHeaders(t, r.get("/", "Accept-Encoding: gzip").Reply, map[string]string{"Content-Encoding": "gzip", "Keep-Alive": "timeout=10"})
	expectHeaders(t, r.get("/", "Accept-Encoding: gzip", "Reply-Content-Type: image/png").Reply, map[string]string{"Content-Encoding": ""})
	if _, err := echoOf(r.h2c().Get("http://" + r.address())); err == nil {
		t.Error("HTTP/2 is off, but was spoken")
	}
	if got, err := r.exchange("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nshort"); err == nil && got.Name != "408" {
		t.Errorf("a body that stalls got %s", got.Name)
	}
	large := strings.Repeat("x", 40<<10)
	r.serve("/large", routing.Rule{Backends: r.backendOf("large", nil, r.handle(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Large", large)
		w.WriteHeader(http.StatusNoContent)
	})))})
	expect(t, "a large header's length", len(r.get("/large").Reply.Get("Large")), len(large))
}

func TestKeepAliveCanBeOff(t *testing.T) {
	r := startRig(t, func(gw *routing.Gateway) { gw.Connections.KeepAliveRequests = -1 })
	resp, err := http.Get("http://" + r.address())
	testenv.Must(t, err)
	defer resp.Body.Close()
	expect(t, "closed", resp.Close, true)
}

func TestIPv6(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6:", err)
	}
	r := startRig(t, with(routing.Settings{IPv6: true}))
	r.run(listener, echoing("six"))
	r.serve("/", routing.Rule{Backends: r.backendOf("six", nil, endpointAt(listener.Addr()))})
	got, err := echoOf(http.Get(fmt.Sprintf("http://[::1]:%d", r.port)))
	testenv.Must(t, err)
	expectHeaders(t, got.Header, map[string]string{"X-Real-IP": "::1"})
}
