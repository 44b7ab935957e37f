//go:build stories && linux

package stories

import (
	"testing"
	"time"
)

// integration is what the lab gives a cluster unless it is bare. The shell fills in the key.
const integration = `
apiVersion: v1
kind: Secret
metadata: {name: lab-tsig, namespace: skein-system}
stringData:
  RFC2136_TSIG_NAME: $(awk -F'"' '/^key/ {print $2}' "$SKEIN_LAB_TSIG")
  RFC2136_TSIG_SECRET: $(sed -n 's/.*secret "\([^"]*\)".*/\1/p' "$SKEIN_LAB_TSIG")
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: lab}
spec:
  provider: {name: rfc2136}
  zones: [example.test]
  env: [{name: RFC2136_SERVER, value: 198.18.0.53}]
  secretRef: {name: lab-tsig}
`

const searchDomain = `
apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata: {name: corp, namespace: skein-demo}
spec: {domain: clusters.example.test, autojoin: true}
`

// A cluster that is given only Skein, a way to write DNS, a domain and a token joins the shop's slice.
func TestAClusterIsDiscovered(t *testing.T) {
	lab := newLab(t, "discovery")
	lab.Must("up", "--bare", "--clusters", "east:1,west:1,north:1")
	lab.Shell("skein image build")
	install := "skein install --image " + lab.Shell("skein image push localhost:5000/skein")
	lab.Shell(install + ` --context east
		` + install + ` --context west --set modules.hub.enabled=false
		skein join west --project demo --hub-context east --context west
		sed 's/clusters: .*/clusters: ["*"]/' ../../examples/shop/slice.yaml | kubectl --context east apply -f -
		kubectl --context east apply -f - <<EOF` + searchDomain + `EOF
		kubectl --context west apply -f ../../examples/shop/namespace.yaml -f ../../examples/shop/backend.yaml
		kubectl --context north apply -f ../../examples/shop/namespace.yaml
		kubectl --context north -n shop run shopper --image lab/tools
		kubectl --context north -n shop wait --for condition=Ready pod/shopper --timeout 2m
		kubectl --context west -n shop wait --for condition=Ready serviceexport/web --timeout 2m`)
	const (
		shop   = "kubectl --context north -n shop exec shopper -- curl -sSm 1 http://web.shop.svc.clusterset.local/"
		answer = `"namespace": "shop"`
		states = "kubectl --context east -n skein-demo get searchdomain corp -o jsonpath='{.status.targets[*].state}'"
	)

	token := lab.Shell("skein token create --project demo --context east")
	began := time.Now()
	lab.Shell(install + " --context north --set modules.hub.enabled=false --set discovery.domain=clusters.example.test --set discovery.token=" + token)
	installed := time.Now()
	lab.Shell("kubectl --context north apply -f - <<EOF" + integration + "EOF")
	lab.Await(states, "Joined")
	joined := time.Now()
	lab.Await(shop, answer)
	t.Logf("the install took %.1f s; north had joined %.1f s later, and reached the shop after %.1f s",
		installed.Sub(began).Seconds(), joined.Sub(installed).Seconds(), time.Since(installed).Seconds())

	// Neither a revoked token nor a record that goes takes it out again.
	lab.Shell("skein token revoke " + token + " --project demo --context east")
	lab.Shell(install + " --context north --set discovery=null")
	lab.Await(states, "Vanished")
	lab.Await("dig axfr example.test | grep -c clusters.example.test || true", "0")
	lab.Await(shop, answer)
}
