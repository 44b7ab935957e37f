package relay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// outcome is how a connection or a flow ended.
type outcome string

const (
	served       outcome = "served"
	badHandshake outcome = "bad_handshake"
	noRoute      outcome = "no_route"
	denied       outcome = "denied"
	noBackend    outcome = "no_backend"
	unreachable  outcome = "unreachable"
)

// visit is one connection or flow, and its line in the access log.
type visit struct {
	Time       string           `json:"time"`
	Client     netip.Addr       `json:"client"`
	Protocol   routing.Protocol `json:"protocol"`
	Port       int32            `json:"port"`
	ServerName string           `json:"sni,omitempty"`
	Route      string           `json:"route"`
	Endpoint   string           `json:"endpoint"`
	Outcome    outcome          `json:"outcome"`
	Received   int64            `json:"bytesIn"`
	Sent       int64            `json:"bytesOut"`
	Seconds    float64          `json:"seconds"`

	start time.Time
	peer  netip.AddrPort
	// tally is where it counts as open, if anywhere.
	tally *tally
}

// ledger logs and counts visits.
type ledger struct {
	logging sync.Mutex
	log     io.Writer

	mu     sync.Mutex
	routes map[string]*tally
}

// tally is one route's counts.
type tally struct {
	open, received, sent int64
	ended                map[outcome]int64
}

// begin counts a visit as open, once its route is known.
func (r *Relay) begin(v *visit) {
	if r.settings().DisableMetrics {
		return
	}
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	if r.ledger.routes[v.Route] == nil {
		r.ledger.routes[v.Route] = &tally{ended: map[outcome]int64{}}
	}
	v.tally = r.ledger.routes[v.Route]
	v.tally.open++
}

// record counts and logs a visit that has ended.
func (r *Relay) record(v *visit, how outcome) {
	if v.Route == "" {
		r.begin(v)
	}
	if t := v.tally; t != nil {
		r.ledger.mu.Lock()
		t.open--
		t.ended[how]++
		t.received += v.Received
		t.sent += v.Sent
		r.ledger.mu.Unlock()
	}
	if !r.settings().DisableAccessLog {
		now := time.Now()
		v.Time, v.Seconds = now.UTC().Format(time.RFC3339), float64(now.Sub(v.start).Milliseconds())/1000
		v.Client, v.Outcome = v.peer.Addr().Unmap(), how
		r.ledger.logging.Lock()
		defer r.ledger.logging.Unlock()
		_ = json.NewEncoder(r.ledger.log).Encode(v) // a broken log must not stop traffic
	}
}

// WriteMetrics writes the counts of TCP, UDP and TLS routes, as Prometheus text. It forgets the routes that are gone.
func (r *Relay) WriteMetrics(w io.Writer) error {
	live := r.table.routes()
	var text bytes.Buffer
	r.ledger.mu.Lock()
	maps.DeleteFunc(r.ledger.routes, func(route string, t *tally) bool { return route != "" && !live[route] && t.open == 0 })
	routes := slices.Sorted(maps.Keys(r.ledger.routes))
	family := func(name, kind, help string, samples func(series string, t *tally)) {
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		for _, route := range routes {
			samples(fmt.Sprintf("%s{route=%q", name, route), r.ledger.routes[route])
		}
	}
	family("skein_gateway_streams_open", "gauge", "Connections and UDP flows that are open.", func(series string, t *tally) {
		fmt.Fprintf(&text, "%s} %d\n", series, t.open)
	})
	family("skein_gateway_streams_total", "counter", "Connections and UDP flows that have ended.", func(series string, t *tally) {
		for _, how := range slices.Sorted(maps.Keys(t.ended)) {
			fmt.Fprintf(&text, "%s,outcome=%q} %d\n", series, how, t.ended[how])
		}
	})
	family("skein_gateway_stream_bytes_total", "counter", "Bytes from and to the clients of those that have ended.", func(series string, t *tally) {
		fmt.Fprintf(&text, "%s,direction=\"in\"} %d\n%[1]s,direction=\"out\"} %[3]d\n", series, t.received, t.sent)
	})
	r.ledger.mu.Unlock()
	_, err := text.WriteTo(w)
	return err
}
