package nginx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

func (r *rig) metrics() string {
	var text strings.Builder
	testenv.Must(r.t, r.WriteMetrics(r.t.Context(), &text))
	return text.String()
}

func TestMetrics(t *testing.T) {
	r := startRig(t, with(routing.Settings{Workers: 2}))
	r.serve("/web", routing.Rule{Route: "HTTPRoute/shop/web", Backends: r.backend("web"), Filters: &routing.Filters{}})
	r.serve("/odd", routing.Rule{Route: "a \"b\"\\\n"})
	for _, path := range []string{"/web", "/web", "/odd", "/none"} {
		r.get(path)
	}
	r.addPort()
	r.get("/web")
	testenv.Await(t, func() error {
		text := r.metrics()
		for _, want := range []string{
			`skein_gateway_requests_total{route="HTTPRoute/shop/web",status="2xx"} 3`,
			`skein_gateway_requests_total{route="a \"b\"\\\n",status="5xx"} 1`,
			`skein_gateway_requests_total{route="",status="4xx"} 1`,
			`skein_gateway_request_duration_seconds_bucket{route="HTTPRoute/shop/web",le="10"} 3`,
			`skein_gateway_request_duration_seconds_bucket{route="HTTPRoute/shop/web",le="+Inf"} 3`,
			`skein_gateway_request_duration_seconds_count{route="HTTPRoute/shop/web"} 3`,
		} {
			if !strings.Contains(text, want+"\n") {
				return fmt.Errorf("no %s in:\n%s", want, text)
			}
		}
		return nil
	})
	r.put(nil, r.site("*", "*").PrefixKey("/web"))
	expect(t, "a deleted route has series", strings.Contains(r.metrics(), "shop/web"), false)
}

// accessLog stops nginx, which writes out its buffer.
func (r *rig) accessLog() []byte {
	r.Stop(time.Minute)
	text, err := os.ReadFile(filepath.Join(r.config.Dir, "access.log"))
	testenv.Must(r.t, err)
	return text
}

func TestAccessLog(t *testing.T) {
	r := startRig(t, behindBalancer)
	r.relay(echoing("relay"))
	web := r.endpoint("web")
	backends := r.backendOf("web", nil, web)
	r.serve("/", routing.Rule{Route: hostile + "\n", Backends: backends})
	r.serve("/relayed", routing.Rule{Route: "relayed", Backends: backends, Attempts: &routing.Attempts{}})
	r.get("/a%0A?token=hunter2", "Authorization: hunter2", "Cookie: a=hunter2", "User-Agent: "+hostile, "X-Forwarded-For: 192.0.2.1")
	r.get("/relayed", "Reply-Skein-Endpoint: 192.0.2.2:80")
	r.get("/../")
	r.get("/caf%C3%A9/caf%E9/menu", "User-Agent: 🧶 \xff")

	text := r.accessLog()
	expect(t, "a credential is logged", bytes.Contains(text, []byte("hunter2")), false)
	expect(t, "the log is UTF-8", utf8.Valid(text), true)
	type line struct {
		Client, Path, Route, Endpoint, UserAgent string
		Status                                   int
	}
	var got []line
	for text := range bytes.Lines(text) {
		var l line
		testenv.Must(t, json.Unmarshal(text, &l))
		got = append(got, l)
	}
	expect(t, "log", got, []line{
		{"192.0.2.1", "/a\n", hostile + "\n", fmt.Sprintf("%s:%d", web.Address, web.Port), hostile, 200},
		{"127.0.0.1", "/relayed", "relayed", "192.0.2.2:80", "", 200},
		{Client: "127.0.0.1", Status: 400},
		{"127.0.0.1", "/café/caf\ufffd", hostile + "\n", fmt.Sprintf("%s:%d", web.Address, web.Port), "🧶 \ufffd", 200},
	})
}

func TestLogsAndMetricsCanBeOff(t *testing.T) {
	r := startRig(t, with(routing.Settings{DisableAccessLog: true, DisableMetrics: true}))
	r.serve("/", routing.Rule{Route: "web", Backends: r.backend("web")})
	expect(t, "answer", r.get("/").Name, "web")
	expect(t, "there are series", strings.Contains(r.metrics(), "route="), false)
	expect(t, "log", string(r.accessLog()), "")
}
