//go:build linux

package lab

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/skein-project/skein/internal/lab/machine"
	"github.com/skein-project/skein/internal/lab/pki"
)

//go:embed config
var configFiles embed.FS

// facts are what the templates in config/ may use.
type facts struct {
	Zone       string
	Resolver   netip.Addr
	Registry   netip.AddrPort
	PodRange   netip.Prefix
	ClusterDNS netip.Addr
	TSIG       tsigKey
	Azure      azureStandIn
	Cluster    cluster
	Node       node
}

func (bp *blueprint) facts(c cluster, n node) facts {
	return facts{
		Zone: Zone, Resolver: resolver, Registry: netip.AddrPortFrom(router.Addr(), registryPort),
		PodRange: podRange, ClusterDNS: clusterDNS, TSIG: bp.TSIG, Azure: bp.Azure, Cluster: c, Node: n,
	}
}

func (f facts) render(name string) ([]byte, error) {
	t, err := template.ParseFS(configFiles, "config/"+name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, f)
	return out.Bytes(), err
}

// writeDisks writes the files that each machine boots with, and those that
// `lab exec` offers.
func (l *Lab) writeDisks(bp *blueprint) error {
	dns := bp.newDisk(bp.Machines[dnsMachine], cluster{}, node{})
	dns.render("/etc/bind/named.conf", "/etc/bind/tsig.key", "/var/lib/bind/lab.zone", "/var/lib/bind/root.zone")
	errs := []error{dns.err}

	admins := clientcmdapi.NewConfig()
	for _, c := range bp.Clusters {
		errs = append(errs, bp.writeCluster(c, admins))
	}
	admins.CurrentContext = bp.Clusters[0].Name

	host := &disk{facts: dns.facts, path: func(name string) string { return l.path(name) }}
	host.render(tsigFile, resolvConfFile)
	host.write(azureCAFile, bp.Azure.CA, nil)
	host.write(nsswitchFile, hostsFromDNS("/etc/nsswitch.conf"), nil)
	kubeconfig, err := clientcmd.Write(*admins)
	host.write(kubeconfigFile, kubeconfig, err)
	text, err := json.MarshalIndent(bp, "", "  ")
	host.write(blueprintFile, text, err)
	return errors.Join(append(errs, host.err)...)
}

// writeCluster writes the disks of one cluster, and adds its context to admins.
func (bp *blueprint) writeCluster(c cluster, admins *clientcmdapi.Config) error {
	const dir = "/etc/kubernetes/"
	ca, err := pki.NewAuthority("skein-lab-" + c.Name)
	if err != nil {
		return err
	}
	// The front proxy may speak for any user, so no user's certificate comes from its authority.
	proxyCA, err := pki.NewAuthority("skein-lab-front-proxy-" + c.Name)
	if err != nil {
		return err
	}

	cp := bp.newDisk(bp.Machines[c.controlPlane()], c, node{})
	cp.write(dir+"ca.crt", ca.Cert, nil)
	cp.write(dir+"ca.key", ca.Key, nil)
	cp.write(dir+"front-proxy-ca.crt", proxyCA.Cert, nil)
	cp.issue(dir+"front-proxy", proxyCA, pki.Identity{User: frontProxyUser})
	cp.issue(dir+"tokens", ca, pki.Identity{User: "tokens"})
	cp.issue(dir+"apiserver", ca, pki.Identity{
		User:      "kube-apiserver",
		Names:     []string{"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
		Addresses: []netip.Addr{c.apiAddress(), clusterAPI, netip.MustParseAddr("127.0.0.1")},
	})
	addContext(admins, c, ca, cp.issue(dir+"admin", ca, pki.Identity{User: "admin", Groups: []string{"system:masters"}}))
	errs := []error{cp.err}

	for _, n := range c.Nodes {
		d := bp.newDisk(bp.Machines[n.Name], c, n)
		d.write(dir+"ca.crt", ca.Cert, nil)
		d.issue(dir+"kube-proxy", ca, pki.Identity{User: "system:kube-proxy"})
		d.issue(dir+"kubelet", ca, pki.Identity{
			User: "system:node:" + n.Name, Groups: []string{"system:nodes"},
			Names: []string{n.Name}, Addresses: []netip.Addr{n.Address},
		})
		d.render(dir+"kubelet.yaml", dir+"kube-proxy.yaml", "/etc/masquerade.nft", "/etc/cni/net.d/cni.conflist",
			"/etc/containerd/config.toml", "/etc/containerd/registries/_default/hosts.toml")
		errs = append(errs, d.err)
	}
	return errors.Join(errs...)
}

// A disk takes files, and keeps the first error.
type disk struct {
	facts facts
	path  func(string) string // to where the host has the file
	err   error
}

// newDisk returns a machine's disk, with the files that every machine has.
func (bp *blueprint) newDisk(spec machine.Spec, c cluster, n node) *disk {
	d := &disk{facts: bp.facts(c, n), path: spec.HostPath}
	id := make([]byte, 16)
	rand.Read(id)
	d.write("/etc/machine-id", fmt.Appendf(nil, "%x\n", id), nil)
	d.write("/etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", spec.Address.Addr(), spec.Name), nil)
	d.render("/etc/resolv.conf")
	return d
}

// write writes a file, unless making its content gave an error.
func (d *disk) write(name string, content []byte, err error) {
	if err == nil {
		err = os.MkdirAll(filepath.Dir(d.path(name)), 0o755)
	}
	if err == nil {
		err = os.WriteFile(d.path(name), content, fileMode(name))
	}
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("write %s: %w", name, err)
	}
}

// fileMode lets a pod or command that has dropped root read how to resolve names.
func fileMode(name string) os.FileMode {
	switch filepath.Base(name) {
	case resolvConfFile, nsswitchFile, "hosts", "machine-id":
		return 0o644
	}
	return 0o600
}

// render writes each file from the template that has its base name.
func (d *disk) render(names ...string) {
	for _, name := range names {
		content, err := d.facts.render(filepath.Base(name))
		d.write(name, content, err)
	}
}

// issue writes name.crt, name.key, and name.conf, a kubeconfig that uses them.
func (d *disk) issue(name string, ca *pki.Authority, id pki.Identity) pki.Pair {
	pair, err := ca.Issue(id)
	d.write(name+".crt", pair.Cert, err)
	d.write(name+".key", pair.Key, err)
	config := clientcmdapi.NewConfig()
	addContext(config, d.facts.Cluster, ca, pair)
	text, err := clientcmd.Write(*config)
	d.write(name+".conf", text, err)
	return pair
}

func addContext(config *clientcmdapi.Config, c cluster, ca *pki.Authority, user pki.Pair) {
	config.Clusters[c.Name] = &clientcmdapi.Cluster{Server: c.apiURL(), CertificateAuthorityData: ca.Cert}
	config.AuthInfos[c.Name] = &clientcmdapi.AuthInfo{ClientCertificateData: user.Cert, ClientKeyData: user.Key}
	config.Contexts[c.Name] = &clientcmdapi.Context{Cluster: c.Name, AuthInfo: c.Name}
	config.CurrentContext = c.Name
}

// hostsFromDNS returns the host's nsswitch.conf, changed so that names go to
// the resolver in resolv.conf, and not to a daemon such as systemd-resolved.
func hostsFromDNS(path string) []byte {
	text, _ := os.ReadFile(path) // the file is optional
	out := []byte("hosts: files dns\n")
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "hosts:") {
			out = append(out, line...)
		}
	}
	return out
}
