//go:build e2e || stories || bench

package harness

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/skein-project/skein/internal/lab/pki"
)

// ACME is an ACME server, and a cluster's cert-manager.
type ACME struct {
	cluster *Cluster
	// Root is the file with the authority of all that it issues.
	Root string
	// ca is the authority of the server's own certificate.
	ca []byte
}

const (
	acmeAddress      = "127.0.0.1:14000"
	acmeAdminAddress = "127.0.0.1:15000"
)

// RunCertManager runs Pebble and cert-manager's controllers, from tools/cert-manager, until the story ends.
func (c *Cluster) RunCertManager() *ACME {
	lab := c.lab
	lab.t.Helper()
	programs := os.Getenv("SKEIN_CERT_MANAGER")
	if programs == "" {
		lab.t.Fatal("SKEIN_CERT_MANAGER must name the directory with the programs of tools/cert-manager, as `make stories` has it")
	}
	acme := &ACME{cluster: c}
	acme.runPebble(filepath.Join(programs, "pebble"))

	crds := filepath.Join(strings.TrimSpace(lab.MustRun("go", "-C", "../../../tools/cert-manager", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager")), "deploy", "crds")
	c.ApplyUntilEnd(crds)
	lab.MustRun("kubectl", "--context", c.Context, "wait", "--for=condition=Established", "-f", crds)
	solver := lab.PushProgram("cert-manager/acmesolver", filepath.Join(programs, "acmesolver"))
	kubeconfig := lab.File(lab.MustRun("kubectl", "--context", c.Context, "config", "view", "--minify", "--flatten"))
	lab.background(filepath.Join(programs, "controllers"), "-kubeconfig", kubeconfig, "-namespace", lab.NewNamespace("cert-manager", c),
		"-solver-image", solver, "-name-server", nameServer+":53")
	return acme
}

func (a *ACME) runPebble(program string) {
	lab := a.cluster.lab
	lab.t.Helper()
	authority, err := pki.NewAuthority("pebble")
	lab.Must(err)
	pair, err := authority.Issue(pki.Identity{Addresses: []netip.Addr{netip.MustParseAddrPort(acmeAddress).Addr()}})
	lab.Must(err)
	config := fmt.Sprintf(`{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "httpPort": 80, "keyAlgorithm": "ecdsa"}}`,
		acmeAddress, acmeAdminAddress, lab.File(string(pair.Cert)), lab.File(string(pair.Key)))
	lab.background("env", "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", program, "-config", lab.File(config), "-dnsserver", nameServer+":53")
	a.ca, a.Root = authority.Cert, lab.File("")
	lab.Await("Pebble", func() error {
		_, err := lab.Run("curl", "-fsS", "--cacert", lab.File(string(a.ca)), "-o", a.Root, "https://"+acmeAdminAddress+"/roots/0")
		return err
	})
}

// NewIssuer makes a ClusterIssuer with one solver, written in YAML, and returns its name.
func (a *ACME) NewIssuer(solver string) string {
	lab := a.cluster.lab
	lab.t.Helper()
	name := Unique("pebble")
	a.cluster.ApplyUntilEnd(lab.File(fmt.Sprintf(`{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: %[1]s}, spec: {acme:
  {server: "https://%[2]s/dir", caBundle: %[3]q, privateKeySecretRef: {name: %[1]s}, solvers: [%[4]s]}}}`,
		name, acmeAddress, base64.StdEncoding.EncodeToString(a.ca), solver)))
	return name
}
