//go:build bench && linux

package bench

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
)

var tunnelParts = flag.String("tunnel-parts", "", "the parts of the tunnel benchmark to run, with commas between (default: all)")

// benchTunnel runs each part as a test of its own, so that the lab is put back after each.
func benchTunnel(t *testing.T, results *table) {
	parts := []struct {
		name string
		run  func(*testing.T, *table)
	}{
		{"one-hop", compareOneHop},
		{"three-hops", compareThreeHops},
		{"busy", measureBusyCores},
		{"planned", measurePlannedChanges},
		{"lost-node", measureLostGateway},
		{"lost-cluster", measureLostCluster},
		{"scale", includeAgent},
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	wanted := names
	if *tunnelParts != "" {
		wanted = strings.Split(*tunnelParts, ",")
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			t.Fatalf("there is no part %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	for _, name := range wanted {
		t.Run(name, func(t *testing.T) { parts[slices.Index(names, name)].run(t, results) })
	}
}

// includeAgent adds the rows of the agent's benchmark, which needs namespaces of its own.
func includeAgent(t *testing.T, results *table) {
	path := resultsPath("agent")
	testenv.Must(t, os.RemoveAll(path))
	out, runErr := exec.CommandContext(t.Context(), "/proc/self/exe", "-name=agent").CombinedOutput()
	text, err := os.ReadFile(path)
	if err != nil { // a run that only misses a goal still writes its rows
		t.Fatalf("the agent's benchmark: %v\n%s", runErr, out)
	}
	var rows table
	testenv.Must(t, json.Unmarshal(text, &rows))
	*results = append(*results, rows...)
}
