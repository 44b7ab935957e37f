package importer

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLiqoSearchDomains(t *testing.T) {
	const head = "---\napiVersion: discovery.liqo.io/v1alpha1\nkind: SearchDomain\n"
	result := mustImport(t, head+"metadata: {name: corp, uid: x}\nspec: {domain: example.test., autojoin: true}\nstatus: {}\n"+
		head+"metadata: {name: typo}\nspec: {domain: example.test, autojion: true}\n"+
		head+"metadata: {name: empty}\n", Options{Namespace: "skein-demo"})

	const want = `---
apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata:
  name: corp
  namespace: skein-demo
spec:
  autojoin: true
  domain: example.test.
`
	if diff := cmp.Diff(want, manifests(t, result)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	expect(t, outcome(result, Warning), []string{"corp: apply it in a project's namespace", `typo: spec: unknown field "autojion"`, "empty: spec.domain"})
}
