package proxy

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

const full = "tableMemoryMiB"

// padded is an entry for a rule, with some MiB of a second match that no request fits.
func padded(rule routing.Rule, mib int) routing.Entry {
	return routing.Entry{Matches: []routing.Match{{Rule: &rule}, {Method: strings.Repeat("x", mib<<20+1), Rule: &rule}}}
}

func (r *rig) named(name string) routing.Entry {
	return r.serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })
}

func (r *rig) await(port int32, url, want string) {
	r.t.Helper()
	testenv.Await(r.t, func() error {
		if got := get(port, url); !strings.Contains(got, want) {
			return fmt.Errorf("%s gives %q, want %q", url, got, want)
		}
		return nil
	})
}

func TestOldRoutesServeWhileMemoryIsFull(t *testing.T) {
	r, port := startRig(t), freePort()
	site, listening := routing.Site{Port: port, Listener: "*", Host: "*"}, routing.Port{Number: port, Protocol: routing.HTTPS}
	secure := func(key string) routing.Listener {
		return routing.Listener{Protocol: routing.HTTPS, Certificates: []string{key}}
	}
	guarded := routing.Rule{Route: "HTTPRoute/shop/admin", Filters: &routing.Filters{Auth: []routing.Auth{{Basic: &routing.BasicAuth{Users: "secret users"}}}}, Backends: to("backend admin")}
	secret, _ := newCertificate("shop.test")
	r.set(httpRoute(entries{
		"backend old": r.named("old"), "backend admin": r.named("admin"),
		"secret old": {Secret: secret}, "secret users": {Secret: &routing.Secret{Users: map[string]string{"ann": "x"}}},
		site.PrefixKey("/admin"): padded(guarded, 0),
		site.PrefixKey("/a"):     padded(routing.Rule{Route: "HTTPRoute/shop/a"}, 3),
		site.PrefixKey("/b"):     padded(routing.Rule{Route: "HTTPRoute/shop/b"}, 3),
	}, port, "*", secure("secret old"), routing.Rule{Backends: to("backend old")}), listening)

	put := entries{"backend new": r.named("new"), "secret new": {Secret: secret}, site.ExactKey("/admin"): padded(guarded, 2)}
	r.table.Change(httpRoute(put, port, "*", secure("secret new"), routing.Rule{Backends: to("backend new")}), site.PrefixKey("/admin"), "backend old", "secret old")
	r.awaitReport(1, full)
	r.expect(port, "https://shop.test/admin", "401")
	r.expect(port, "https://shop.test/", "200 old")
	r.expect(r.health, "http://pod"+routing.ReadyPath, "200")

	r.table.Change(entries{"backend old": r.named("moved")})
	r.await(port, "https://shop.test/", "200 moved")

	r.table.Change(nil, site.PrefixKey("/a"))
	r.await(port, "https://shop.test/admin/below", "200 new")
	r.expect(port, "https://shop.test/admin", "401")
}

func TestRefillThatDoesNotFitOpensNoPort(t *testing.T) {
	r, port := startRig(t), freePort()
	site, listening := routing.Site{Port: port, Listener: "*", Host: "*"}, routing.Port{Number: port, Protocol: routing.HTTP}
	r.set(httpRoute(entries{"backend web": r.named("web")}, port, "*", plain, routing.Rule{Backends: to("backend web")}), listening)
	put := entries{}
	for _, path := range []string{"/a", "/b", "/c"} {
		put[site.PrefixKey(path)] = padded(routing.Rule{Route: "HTTPRoute/shop/big"}, 3)
	}
	r.table.Change(put)
	r.awaitReport(1, full)

	master := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(r.dir, "nginx.pid")))))))
	testenv.Must(t, syscall.Kill(master, syscall.SIGKILL))
	r.await(r.health, "http://pod"+routing.ReadyPath, "503")
	r.await(r.health, "http://pod"+routing.MetricsPath, "200") // the next nginx runs
	r.awaitReport(1, full)
	r.expect(r.health, "http://pod"+routing.ReadyPath, "503")
	r.expect(port, "http://shop.test/", "refused")

	r.table.Change(nil, site.PrefixKey("/a"))
	r.await(r.health, "http://pod"+routing.ReadyPath, "200")
	r.expect(port, "http://shop.test/", "200 web")
}
