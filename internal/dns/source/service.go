package source

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// backends is what stands behind a Service, as far as it [needs] to know.
type backends struct {
	endpoints []discoveryv1.Endpoint
	nodes     map[string][]corev1.NodeAddress
}

// needs says what a Service's records depend on, so that other Services cost nothing when those change.
func needs(svc *corev1.Service) (endpoints, nodes bool) {
	notes := notesOf(svc)
	switch {
	case notes["hostname"].value == "" && notes["internal-hostname"].value == "":
		return false, false
	case svc.Spec.Type == corev1.ServiceTypeNodePort:
		return svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal, true
	}
	headless := svc.Spec.ClusterIP == corev1.ClusterIPNone
	return headless, headless && notes["endpoints-type"].value != ""
}

// serviceWish points the names in a Service's annotations to the addresses that suit its type.
func serviceWish(svc *corev1.Service, b backends) wish {
	d := newDraft(svc)
	if d.skipped() {
		return wish{}
	}
	public, internal := d.hostnames("hostname"), d.hostnames("internal-hostname")
	names := distinct(slices.Concat(public, internal))
	if len(names) == 0 {
		return d.wish
	}
	d.readOptions()
	switch targets, given := d.target(); {
	case given:
		d.publish(names, targets)
	case svc.Spec.Type == corev1.ServiceTypeExternalName:
		d.publish(names, externalIPsOr(svc, []string{svc.Spec.ExternalName}))
	case svc.Spec.Type == corev1.ServiceTypeNodePort:
		d.publish(names, nodeAddresses(b.serving(svc), d.choice("access", "public", "private")))
		d.publishPorts(names, svc)
	case svc.Spec.ClusterIP == corev1.ClusterIPNone:
		d.publishPods(names, svc, b)
	case svc.Spec.Type == corev1.ServiceTypeLoadBalancer:
		for _, balancer := range svc.Status.LoadBalancer.Ingress {
			targets = append(targets, balancer.IP, balancer.Hostname)
		}
		d.publish(public, externalIPsOr(svc, targets))
		d.publish(internal, svc.Spec.ClusterIPs)
	default:
		d.publish(internal, svc.Spec.ClusterIPs)
		if annotation := d.notes["hostname"].annotation; len(public) > 0 {
			d.warnings = append(d.warnings, warning{d.base.source, reasonAnnotation, "Read " + annotation, fmt.Sprintf(
				"a ClusterIP Service has no outside address for %s; use internal-hostname to publish its cluster IP, or add a target annotation", annotation)})
		}
	}
	return d.wish
}

func externalIPsOr(svc *corev1.Service, others []string) []string {
	if len(svc.Spec.ExternalIPs) > 0 {
		return svc.Spec.ExternalIPs
	}
	return others
}

// publishPods points names to a headless Service's ready pods, and a name below them to each pod that has a hostname.
func (d *draft) publishPods(names []string, svc *corev1.Service, b backends) {
	kind := d.choice("endpoints-type", "NodeExternalIP", "HostIP")
	var all []string
	byHostname := map[string][]string{}
	for _, endpoint := range b.endpoints {
		var addresses []string
		switch node := b.nodes[ptr.Deref(endpoint.NodeName, "")]; {
		case !ptr.Deref(endpoint.Conditions.Ready, true) && !svc.Spec.PublishNotReadyAddresses:
		case kind == "NodeExternalIP":
			addresses = nodeAddresses(node, "public")
		case kind == "HostIP":
			// The kubelet gives a pod its node's first internal address, or else its first external one.
			addresses = slices.Concat(nodeAddresses(node, "private"), nodeAddresses(node, "public"))
			addresses = addresses[:min(len(addresses), 1)]
		default:
			addresses = endpoint.Addresses
		}
		all = append(all, addresses...)
		if hostname := ptr.Deref(endpoint.Hostname, ""); hostname != "" {
			byHostname[hostname] = append(byHostname[hostname], addresses...)
		}
	}
	d.publish(names, all)
	for hostname, addresses := range byHostname {
		for _, name := range withoutWildcards(names) {
			d.publish([]string{hostname + "." + name}, addresses)
		}
	}
}

// publishPorts claims an SRV set for each protocol of a Service's node ports.
func (d *draft) publishPorts(names []string, svc *corev1.Service) {
	for _, name := range withoutWildcards(names) {
		for _, port := range svc.Spec.Ports {
			c := d.base
			c.name, c.recordType = fmt.Sprintf("_%s._%s.%s", svc.Name, strings.ToLower(string(port.Protocol)), name), "SRV"
			if !d.doubtful {
				c.targets = []string{fmt.Sprintf("0 50 %d %s", port.NodePort, name)}
			}
			d.add(c)
		}
	}
}

func withoutWildcards(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "*") })
}

// serving returns the addresses of the nodes that answer on a Service's node ports. If only those
// with its pods do, it prefers the nodes with a ready pod, and then those with one that still serves.
func (b backends) serving(svc *corev1.Service) []corev1.NodeAddress {
	var ready, draining, others []corev1.NodeAddress
	if svc.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		for _, node := range b.nodes {
			ready = append(ready, node...)
		}
		return ready
	}
	for _, endpoint := range b.endpoints {
		switch node := b.nodes[ptr.Deref(endpoint.NodeName, "")]; {
		case ptr.Deref(endpoint.Conditions.Ready, true):
			ready = append(ready, node...)
		case ptr.Deref(endpoint.Conditions.Serving, false):
			draining = append(draining, node...)
		default:
			others = append(others, node...)
		}
	}
	switch {
	case len(ready) > 0:
		return ready
	case len(draining) > 0:
		return draining
	}
	return others
}

// nodeAddresses picks the public or the private addresses, or by default the public if there is an external one.
// Kubernetes calls a node's IPv6 address internal even where all can reach it, so that counts as both.
func nodeAddresses(addresses []corev1.NodeAddress, access string) []string {
	var external, internal, v6 []string
	for _, a := range addresses {
		switch a.Type {
		case corev1.NodeExternalIP:
			external = append(external, a.Address)
		case corev1.NodeInternalIP:
			if internal = append(internal, a.Address); strings.Contains(a.Address, ":") {
				v6 = append(v6, a.Address)
			}
		}
	}
	if access == "public" || access == "" && len(external) > 0 {
		return append(external, v6...)
	}
	return internal
}
