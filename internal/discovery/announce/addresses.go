package announce

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/internal/kube"
)

// maxNodes is enough to outlive a node or two, and few enough that DNS seldom changes.
const maxNodes = 3

// address is an IP address or a host name, in canonical form, and a port. Port 0 stands for the Service's.
type address struct {
	host string
	port int32
}

func (a address) String() string { return net.JoinHostPort(a.host, strconv.Itoa(int(a.port))) }

// reachableAt returns where a hub can call a Service, sorted: at the given addresses, or else at those that its type gives it.
func reachableAt(service *corev1.Service, nodes []corev1.Node, given []address) ([]address, error) {
	if len(service.Spec.Ports) == 0 {
		return nil, kube.Waitf("NoAddress", "Service %s has no port; install Skein again", service.Name)
	}
	port, fix := service.Spec.Ports[0].Port, "a hub cannot reach its type; change discovery.service.type"
	var hosts []string
	switch service.Spec.Type {
	case corev1.ServiceTypeNodePort:
		port, fix = service.Spec.Ports[0].NodePort, "no ready node has an address; wait for one"
		hosts = nodeAddresses(nodes, service.Spec.IPFamilies)
	case corev1.ServiceTypeLoadBalancer:
		fix = "it has no load balancer yet; wait for one"
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			hosts = append(hosts, cmp.Or(ingress.IP, ingress.Hostname))
		}
	}
	addresses := slices.Clone(given)
	if len(given) == 0 {
		for _, host := range hosts {
			if host, ok := canonicalHost(host); ok {
				addresses = append(addresses, address{host: host})
			}
		}
	}
	if len(addresses) == 0 {
		return nil, kube.Waitf("NoAddress", "Service %s has no address to announce, because %s, or set discovery.addresses", service.Name, fix)
	}
	for i := range addresses {
		addresses[i].port = cmp.Or(addresses[i].port, port)
	}
	slices.SortFunc(addresses, func(a, b address) int { return cmp.Or(cmp.Compare(a.port, b.port), cmp.Compare(a.host, b.host)) })
	return slices.Compact(addresses), nil
}

// nodeAddresses returns an address in each family of the oldest ready nodes: external ones if there are any.
func nodeAddresses(nodes []corev1.Node, families []corev1.IPFamily) (hosts []string) {
	ready := slices.DeleteFunc(slices.Clone(nodes), notReady)
	slices.SortFunc(ready, func(a, b corev1.Node) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, family := range families {
		found := addressesOf(ready, corev1.NodeExternalIP, family)
		if len(found) == 0 {
			found = addressesOf(ready, corev1.NodeInternalIP, family)
		}
		hosts = append(hosts, found[:min(len(found), maxNodes)]...)
	}
	return hosts
}

func notReady(node corev1.Node) bool {
	return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func addressesOf(nodes []corev1.Node, kind corev1.NodeAddressType, family corev1.IPFamily) (hosts []string) {
	for _, node := range nodes {
		for _, a := range node.Status.Addresses {
			if ip, err := netip.ParseAddr(a.Address); err == nil && a.Type == kind && ip.Is4() == (family == corev1.IPv4Protocol) {
				hosts = append(hosts, a.Address)
				break
			}
		}
	}
	return hosts
}

// parseAddresses reads discovery.addresses.
func parseAddresses(texts []string) (addresses []address, err error) {
	for _, text := range texts {
		a, ok := parseAddress(strings.TrimSpace(text))
		if !ok {
			return nil, kube.Waitf("BadAddress", "discovery.addresses: %q is not a host or host:port, such as 192.0.2.10, [2001:db8::10]:7948 or north.example.com", text)
		}
		addresses = append(addresses, a)
	}
	return addresses, nil
}

func parseAddress(text string) (a address, ok bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		a.host, ok = canonicalHost(strings.Trim(text, "[]"))
		return a, ok
	}
	number, err := strconv.ParseUint(port, 10, 16)
	host, ok = canonicalHost(host)
	return address{host, int32(number)}, ok && err == nil && number > 0
}

func canonicalHost(host string) (string, bool) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String(), ip.Zone() == ""
	}
	host = dnsname.Canonical(host)
	// No top-level domain is a number, so such a name is a mistyped address.
	_, err := strconv.Atoi(host[strings.LastIndex(host, ".")+1:])
	return host, err != nil && strings.Contains(host, ".") && isHostName(host)
}

// isHostName allows underscores, as in _skein-clusters._tcp.example.com.
func isHostName(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.ReplaceAll(name, "_", "x"))) == 0
}
