package nginx

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	requestsMetric = "skein_gateway_requests_total"
	durationMetric = "skein_gateway_request_duration_seconds"
)

// counts is the answer of metrics.lua.
type counts struct {
	// Bounds are those of the histogram's buckets, in seconds.
	Bounds []float64 `json:"bounds"`
	// Routes has each route's cells: "1xx" to "5xx", "sum", and the number of each bucket, from 1. One past the bounds has the rest.
	Routes map[string]map[string]float64 `json:"routes"`
}

// WriteMetrics writes the routes' metrics as Prometheus text. It is safe beside the other methods.
func (p *Process) WriteMetrics(ctx context.Context, w io.Writer) error {
	body, err := json.Marshal(p.routes.live())
	if err != nil {
		return fmt.Errorf("encode the routes' names: %w", err)
	}
	if body, err = p.call(ctx, http.MethodPost, "/metrics", body); err != nil {
		return fmt.Errorf("ask nginx for its metrics: %w", err)
	}
	var c counts
	if err := json.Unmarshal(body, &c); err != nil {
		return fmt.Errorf("read nginx's metrics: %w", err)
	}
	return c.write(w)
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (c counts) write(w io.Writer) error {
	out := bufio.NewWriter(w)
	routes := slices.Sorted(maps.Keys(c.Routes))
	label := func(route string) string { return `route="` + labelEscaper.Replace(route) + `"` }

	fmt.Fprintf(out, "# HELP %[1]s HTTP and gRPC requests, by the class of their status.\n# TYPE %[1]s counter\n", requestsMetric)
	for _, route := range routes {
		for _, class := range []string{"1xx", "2xx", "3xx", "4xx", "5xx"} {
			if count, ok := c.Routes[route][class]; ok {
				fmt.Fprintf(out, "%s{%s,status=%q} %.0f\n", requestsMetric, label(route), class, count)
			}
		}
	}
	fmt.Fprintf(out, "# HELP %[1]s Time from a request's first byte to its response's last.\n# TYPE %[1]s histogram\n", durationMetric)
	for _, route := range routes {
		cells, labels, total := c.Routes[route], label(route), 0.0
		for i, bound := range c.Bounds {
			total += cells[fmt.Sprint(i+1)]
			fmt.Fprintf(out, "%s_bucket{%s,le=\"%g\"} %.0f\n", durationMetric, labels, bound, total)
		}
		total += cells[fmt.Sprint(len(c.Bounds)+1)]
		fmt.Fprintf(out, "%[1]s_bucket{%[2]s,le=\"+Inf\"} %.0[3]f\n%[1]s_sum{%[2]s} %.3[4]f\n%[1]s_count{%[2]s} %.0[3]f\n", durationMetric, labels, total, cells["sum"])
	}
	return out.Flush()
}

// routeIndex knows which routes nginx holds, so that the series of any other can go.
type routeIndex struct {
	mu    sync.Mutex
	byKey map[string][]string
}

// set notes what a key now holds. A removed key holds the zero entry.
func (x *routeIndex) set(key string, entry routing.Entry) {
	var routes []string
	for _, match := range entry.Matches {
		if match.Rule != nil {
			routes = append(routes, match.Route)
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if routes == nil {
		delete(x.byKey, key)
	} else {
		x.byKey[key] = routes
	}
}

// live returns the set of routes. It has the empty name, under which requests that match none are counted.
func (x *routeIndex) live() map[string]bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	live := map[string]bool{"": true}
	for _, routes := range x.byKey {
		for _, route := range routes {
			live[route] = true
		}
	}
	return live
}
