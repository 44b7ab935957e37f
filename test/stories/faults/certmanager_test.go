//go:build stories

package faults

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/test/harness"
)

func TestCertManagerIssuesCertificatesForImportedIngresses(t *testing.T) {
	lab := useLab(t)
	acme := lab.East.RunCertManager()
	byHTTP := acme.NewIssuer("{http01: {gatewayHTTPRoute: {serviceType: ClusterIP}}}")
	byDNS := acme.NewIssuer("{dns01: {webhook: {groupName: acme.skein.dev, solverName: solver}}}")
	home, guest := lab.NewNamespace("home", lab.East), lab.NewNamespace("guest", lab.East)
	for _, namespace := range []string{home, guest} {
		lab.East.MustCreate(lab.East.NewEcho(namespace, "web").Objects()[:2]...)
	}
	sites := []struct{ namespace, name, host, issuer string }{
		{home, "on-the-gateway", home + "." + harness.Zone, byHTTP},
		{guest, "on-a-listener-set", guest + "." + harness.Zone, byHTTP},
		{guest, "wildcard", "*.any-" + guest + "." + harness.Zone, byDNS},
	}
	var ingresses strings.Builder
	for _, s := range sites {
		fmt.Fprintf(&ingresses, `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: %[1]s, name: %[2]s, annotations: {cert-manager.io/cluster-issuer: %[4]s}}
spec:
  ingressClassName: nginx
  tls: [{hosts: [%[3]q], secretName: %[2]s}]
  rules: [{host: %[3]q, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
`, s.namespace, s.name, s.host, s.issuer)
	}

	lab.East.ApplyUntilEnd(lab.File(lab.MustRun("skein", "import", "--gateway-namespace", home, "-f", lab.File(ingresses.String()))))
	lab.MustRun("kubectl", "--context", "east", "-n", home, "annotate", "gateway", "nginx", "skein.dev/dns=true")

	// awaitNew follows the redirect to HTTPS, until a trusted certificate other than the old one serves the backend.
	awaitNew := func(host, old string) (certificate string) {
		t.Helper()
		lab.Await("a new certificate for "+host, func() (err error) {
			certificate, err = lab.Run("curl", "-fsSL", "-m", "5", "--cacert", acme.Root, "-o", "/dev/null", "-w", "%{certs}", "http://"+strings.Replace(host, "*", "www", 1))
			if err == nil && (certificate == "" || certificate == old) {
				return fmt.Errorf("it serves %q", certificate)
			}
			return err
		})
		return certificate
	}
	for _, s := range sites {
		first := awaitNew(s.host, "")
		if s.issuer == byHTTP { // cert-manager holds each DNS-01 challenge for a minute
			lab.East.Remove(&corev1.Secret{ObjectMeta: harness.Named(s.namespace, s.name)})
			awaitNew(s.host, first)
		}
	}
}
