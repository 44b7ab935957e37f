//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestTheSolverAnswersTwoChallengesForOneName(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	namespace := lab.NewNamespace("acme", lab.East)
	name := "_acme-challenge." + namespace + "." + harness.Zone + "."
	as := func(user, action, key string) []string {
		payload := fmt.Sprintf(`{"apiVersion": "webhook.acme.cert-manager.io/v1alpha1", "kind": "ChallengePayload", "request":
			{"action": %q, "type": "dns-01", "key": %q, "resourceNamespace": %q, "resolvedFQDN": %q, "resolvedZone": %q}}`,
			action, key, namespace, name, harness.Zone+".")
		return []string{"kubectl", "--context", "east", "--as", user, "create", "--raw", "/apis/acme.skein.dev/v1alpha1/solver", "-f", lab.File(payload)}
	}
	solve := func(action, key string) {
		t.Helper()
		out := lab.MustRun(as("system:serviceaccount:cert-manager:cert-manager", action, key)...)
		var answer struct{ Response struct{ Success bool } }
		if err := json.Unmarshal([]byte(out), &answer); err != nil || !answer.Response.Success {
			t.Fatalf("%s %s: %s", action, key, out)
		}
	}

	lab.MustRefuse("Forbidden", as("system:serviceaccount:"+namespace+":default", "Present", "refused")...)
	solve("Present", "plain")
	solve("Present", "wildcard")
	lab.Await("BIND to serve both keys", func() error {
		out, err := lab.Run("dig", "+short", name, "TXT")
		if keys := slices.Sorted(strings.FieldsSeq(out)); err == nil && !slices.Equal(keys, []string{`"plain"`, `"wildcard"`}) {
			return fmt.Errorf("it serves %v", keys)
		}
		return err
	})

	solve("CleanUp", "plain")
	lab.AwaitRecord(name, "TXT", `"wildcard"`)
	solve("CleanUp", "wildcard")
	lab.AwaitRecord(name, "TXT", "")
}
