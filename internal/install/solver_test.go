package install

import (
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/testenv"
)

// deadSolver is a step of TestSetUp. No pod runs, so the solver's Service has no endpoints.
func deadSolver(t *testing.T, c *remote.Cluster) {
	wantAPIs := func(want string) {
		t.Helper()
		found, err := solverAPI.list(t.Context(), c)
		testenv.Must(t, err)
		var names []string
		for _, api := range found {
			names = append(names, api.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Fatalf("the solver's APIServices are %q, want %q", got, want)
		}
	}
	said := mustInstall(t, c, Options{Set: []string{"solver.enabled=true"}})
	if !strings.Contains(said, "! APIService v1alpha1.acme.skein.dev is not available in east (EndpointsNotFound") {
		t.Errorf("no warning in:\n%s", said)
	}
	mustInstall(t, c, Options{Set: []string{"solver.groupName=acme.example.test"}})
	wantAPIs("v1alpha1.acme.example.test")

	// An uninstall that gets no further than this leaves no dead APIService.
	testenv.Must(t, stopWorkloads(t.Context(), c))
	wantAPIs("")
	mustUninstall(t, c, Removal{})
}
