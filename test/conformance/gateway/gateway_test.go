// Package gateway runs Gateway API's conformance suite, unchanged, and counts
// the results. Use `make conformance SUITE=gateway`.
//
// It is a module of its own, so that Skein's does not depend on the suite.
package gateway

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
)

func TestConformance(t *testing.T) {
	results := &tally{outcomes: map[string]string{}}
	// A cleanup runs after the parallel tests, and after a failed set-up.
	t.Cleanup(func() {
		if err := os.WriteFile("summary.txt", []byte(results.summary()), 0o644); err != nil {
			t.Error(err)
		}
	})
	opts := conformance.DefaultOptions(t)
	opts.Hook = results.record
	conformance.RunConformanceWithOptions(t, opts)
}

const passed = "passed"

// A tally counts each test once. The suite's report counts it in every profile that has it.
type tally struct {
	mu       sync.Mutex
	outcomes map[string]string // by test
}

func (r *tally) record(t *testing.T, test suite.ConformanceTest, _ *suite.ConformanceTestSuite) {
	outcome := passed
	switch {
	case t.Failed():
		outcome = "failed"
	case t.Skipped():
		outcome = "skipped"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[test.ShortName] = outcome
}

// summary names every test of a gateway that did not pass, and gives the count.
func (r *tally) summary() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var misses []string
	total := 0
	for _, test := range tests.ConformanceTests {
		if slices.Contains(test.Features, features.SupportMesh) {
			continue
		}
		total++
		outcome, ran := r.outcomes[test.ShortName]
		if !ran {
			outcome = "not run"
		}
		if outcome != passed {
			misses = append(misses, fmt.Sprintf("%-8s %s\n", outcome, test.ShortName))
		}
	}
	slices.Sort(misses)
	return fmt.Sprintf("%s%d of %d tests passed\n", strings.Join(misses, ""), total-len(misses), total)
}
