package source

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
)

// ingressWish points an Ingress's hosts to its load balancer. It needs no annotation.
func ingressWish(ing *networkingv1.Ingress) wish {
	d := newDraft(ing)
	if d.skipped() {
		return wish{}
	}
	d.readOptions()
	var names []string
	spec, annotated := d.hostnameSource("ingress-hostname-source")
	if spec {
		for _, rule := range ing.Spec.Rules {
			names = append(names, rule.Host)
		}
		for _, tls := range ing.Spec.TLS {
			names = append(names, tls.Hosts...)
		}
	}
	if annotated {
		names = append(names, d.hostnames("hostname")...)
	}
	targets, given := d.target()
	if !given {
		for _, balancer := range ing.Status.LoadBalancer.Ingress {
			targets = append(targets, balancer.IP, balancer.Hostname)
		}
	}
	d.publish(slices.DeleteFunc(names, func(name string) bool { return name == "" }), targets)
	return d.wish
}
