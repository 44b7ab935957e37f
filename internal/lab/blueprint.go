//go:build linux

package lab

import (
	"crypto/rand"
	"encoding/base64"
	"net/netip"

	"github.com/skein-project/skein/internal/lab/machine"
	"github.com/skein-project/skein/internal/lab/toolbox"
)

// A blueprint is all that is fixed about a lab when it is made.
type blueprint struct {
	Name     string
	Clusters topology
	Machines map[string]machine.Spec
	Images   map[string]string // the archives that the registry starts with, by image name
	Tools    string            // the directory of programs that `lab exec` offers
	TSIG     tsigKey
	Azure    azureStandIn
}

type tsigKey struct{ Name, Algorithm, Secret string }

func (l *Lab) newBlueprint(t topology, box *toolbox.Box, images map[string]string) *blueprint {
	secret := make([]byte, 32)
	rand.Read(secret)
	bp := &blueprint{
		Name:     l.name,
		Clusters: t,
		Machines: map[string]machine.Spec{},
		Images:   images,
		Tools:    box.Cache.Path("bin"),
		TSIG:     tsigKey{Name: "lab", Algorithm: "hmac-sha256", Secret: base64.StdEncoding.EncodeToString(secret)},
	}
	add := func(name string, address netip.Addr, spec machine.Spec) {
		spec.Name, spec.Dir, spec.Cgroup = name, l.path("machines", name), l.cgroup().Child(name)
		spec.Image, spec.Programs = box.MachineRoot.Path(), box.Kubernetes.Path()
		spec.Address = netip.PrefixFrom(address, router.Bits())
		spec.Routes = append(spec.Routes, machine.Route{To: netip.MustParsePrefix("0.0.0.0/0"), Via: router.Addr()})
		bp.Machines[name] = spec
	}
	add(dnsMachine, resolver, dnsSpec())
	for _, c := range t {
		add(c.controlPlane(), c.apiAddress(), controlPlaneSpec(c))
		for _, n := range c.Nodes {
			add(n.Name, n.Address, nodeSpec(c, n))
		}
	}
	return bp
}

func dnsSpec() machine.Spec {
	return machine.Spec{Services: []machine.Service{{
		Command: []string{"/usr/sbin/named", "-g", "-4", "-n", "2", "-c", "/etc/bind/named.conf"},
		Ready:   "tcp://127.0.0.1:53",
	}}}
}

// frontProxyUser is who the API server is to the aggregated APIs that it calls.
const frontProxyUser = "front-proxy-client"

// controlPlaneSpec gives up what only a cluster of several control planes
// needs: nothing waits for an election, and etcd does not wait for the disk.
func controlPlaneSpec(c cluster) machine.Spec {
	const dir = "/etc/kubernetes/"
	return machine.Spec{
		Routes: podRoutes(c, node{}), // for webhooks, and the proxy to pods
		Services: []machine.Service{{
			Command: []string{
				"/usr/bin/etcd", "--data-dir=/var/lib/etcd", "--unsafe-no-fsync", "--log-level=warn",
				"--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379",
			},
			Ready: "http://127.0.0.1:2379/health",
		}, {
			Command: []string{
				"/usr/local/bin/kube-apiserver",
				"--etcd-servers=http://127.0.0.1:2379",
				"--advertise-address=" + c.apiAddress().String(),
				"--service-cluster-ip-range=" + serviceRange.String(),
				"--authorization-mode=Node,RBAC",
				"--enable-admission-plugins=NodeRestriction",
				"--allow-privileged",
				"--enable-aggregator-routing", // this machine has no kube-proxy
				"--requestheader-client-ca-file=" + dir + "front-proxy-ca.crt",
				"--requestheader-allowed-names=" + frontProxyUser,
				"--requestheader-username-headers=X-Remote-User",
				"--requestheader-group-headers=X-Remote-Group",
				"--requestheader-extra-headers-prefix=X-Remote-Extra-",
				"--proxy-client-cert-file=" + dir + "front-proxy.crt",
				"--proxy-client-key-file=" + dir + "front-proxy.key",
				"--client-ca-file=" + dir + "ca.crt",
				"--tls-cert-file=" + dir + "apiserver.crt",
				"--tls-private-key-file=" + dir + "apiserver.key",
				"--kubelet-certificate-authority=" + dir + "ca.crt",
				"--kubelet-client-certificate=" + dir + "admin.crt",
				"--kubelet-client-key=" + dir + "admin.key",
				"--kubelet-preferred-address-types=InternalIP",
				"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
				"--service-account-key-file=" + dir + "tokens.key",
				"--service-account-signing-key-file=" + dir + "tokens.key",
			},
			Env:   []string{"GOGC=200"},
			Ready: "https://127.0.0.1:6443/readyz",
			CA:    dir + "ca.crt",
		}, {
			Command: []string{
				"/usr/local/bin/kube-controller-manager",
				"--kubeconfig=" + dir + "admin.conf", "--leader-elect=false", "--secure-port=0",
				"--kube-api-qps=200", "--kube-api-burst=400",
				"--root-ca-file=" + dir + "ca.crt",
				"--service-account-private-key-file=" + dir + "tokens.key",
				"--cluster-signing-cert-file=" + dir + "ca.crt",
				"--cluster-signing-key-file=" + dir + "ca.key",
			},
		}, {
			Command: []string{"/usr/local/bin/kube-scheduler", "--kubeconfig=" + dir + "admin.conf", "--leader-elect=false", "--secure-port=0"},
		}},
	}
}

const containerdSocket = "/run/containerd/containerd.sock"

func nodeSpec(c cluster, n node) machine.Spec {
	return machine.Spec{
		Routes: podRoutes(c, n),
		Setup:  [][]string{{"/usr/sbin/nft", "-f", "/etc/masquerade.nft"}},
		Services: []machine.Service{{
			Command: []string{"/usr/bin/containerd"},
			Ready:   "unix://" + containerdSocket,
		}, {
			Command: []string{"/usr/local/bin/kube-proxy", "--config=/etc/kubernetes/kube-proxy.yaml"},
		}, {
			Command: []string{
				"/usr/local/bin/kubelet", "--config=/etc/kubernetes/kubelet.yaml",
				"--kubeconfig=/etc/kubernetes/kubelet.conf", "--node-ip=" + n.Address.String(),
			},
			Ready: "http://127.0.0.1:10248/healthz",
		}},
	}
}

// podRoutes lead to the pods of the cluster's other nodes, and of no other cluster.
func podRoutes(c cluster, self node) []machine.Route {
	var routes []machine.Route
	for _, n := range c.Nodes {
		if n != self {
			routes = append(routes, machine.Route{To: n.Pods, Via: n.Address})
		}
	}
	return routes
}
