//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/testenv"
)

// wrkScript adds one line of exact figures to wrk's rounded ones. Times are in microseconds.
const wrkScript = `function done(summary, latency)
  local e = summary.errors
  print("figures", summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout)
end`

// traffic is one contender's figures, by round.
type traffic struct {
	rates, p99s []float64
	failures    int
}

// compareTraffic takes ratios within a round, since a shared machine's speed drifts between them.
func compareTraffic(t *testing.T, results *table, scale gatewayScale) {
	script := filepath.Join(t.TempDir(), "figures.lua")
	testenv.Must(t, os.WriteFile(script, []byte(wrkScript), 0o644))
	contenders := []contender{skein, static, traefik}
	seen := map[contender]*traffic{}
	for _, c := range contenders {
		new(traffic).add(t, c, script, time.Second) // to warm up
		seen[c] = &traffic{}
	}
	for round := range scale.rounds {
		for i := range contenders {
			c := contenders[(round+i)%len(contenders)]
			seen[c].add(t, c, script, scale.round)
		}
	}
	for _, c := range contenders {
		results.note("traffic: "+c.name, median(seen[c].rates), "requests/s")
		results.note("traffic: "+c.name+", p99", median(seen[c].p99s), "ms")
	}
	over := func(baseline contender) float64 {
		ratios := slices.Clone(seen[skein].rates)
		for i, rate := range seen[baseline].rates {
			ratios[i] /= rate
		}
		return median(ratios)
	}
	results.judge("traffic: Skein over static nginx", over(static), "times", atLeast(0.7))
	results.judge("traffic: Skein over Traefik", over(traefik), "times", atLeast(2))
	results.judge("traffic: failed requests, in all three", float64(seen[skein].failures+seen[static].failures+seen[traefik].failures), "", atMost(0))
}

// add runs one round of wrk.
func (f *traffic) add(t *testing.T, c contender, script string, length time.Duration) {
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "wrk"), "--threads=1", "--connections=64", fmt.Sprint("--duration=", length.Seconds()),
		"--script="+script, "--header=Host: "+hostOf(routeName(0)), c.url()).CombinedOutput()
	if err != nil {
		t.Fatalf("wrk through %s: %v: %s", c.name, err, out)
	}
	var requests, elapsed, p99 float64
	var failures int
	_, figures, _ := strings.Cut(string(out), "figures")
	if _, err := fmt.Sscan(figures, &requests, &elapsed, &p99, &failures); err != nil {
		t.Fatalf("read wrk's figures: %v: %s", err, out)
	}
	if failures > 0 {
		t.Logf("requests through %s failed:\n%s", c.name, out)
	}
	f.rates, f.p99s, f.failures = append(f.rates, requests/elapsed*1e6), append(f.p99s, p99/1000), f.failures+failures
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
