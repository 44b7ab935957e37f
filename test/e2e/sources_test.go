//go:build e2e

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/skein-project/skein/test/harness"
)

func TestAServiceAndTwoIngressesResolve(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	namespace := lab.NewNamespace("sources", lab.East)
	balancerName, siteName := "lb-"+namespace+"."+harness.Zone, "site-"+namespace+"."+harness.Zone

	balancer := &corev1.Service{ObjectMeta: harness.Named(namespace, "lb"), Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}},
	}}
	balancer.Annotations = map[string]string{"external-dns.alpha.kubernetes.io/hostname": balancerName}
	lab.East.MustCreate(balancer)
	lab.East.AwaitObject(balancer, "to have an address", func() bool { return len(balancer.Status.LoadBalancer.Ingress) > 0 })
	address := balancer.Status.LoadBalancer.Ingress[0].IP
	lab.AwaitRecord(balancerName, "A", address)

	// The lab has no ingress controller, so the story writes the status that one would.
	addIngress := func(name string, hosts ...string) *networkingv1.Ingress {
		ingress := &networkingv1.Ingress{ObjectMeta: harness.Named(namespace, name)}
		for _, host := range hosts {
			ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: host})
		}
		lab.East.MustCreate(ingress)
		ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: address}}
		lab.Must(lab.East.Status().Update(t.Context(), ingress))
		for _, host := range hosts {
			lab.AwaitRecord(host, "A", address)
		}
		return ingress
	}
	shop, blog := addIngress("shop", siteName, "shop."+siteName), addIngress("blog", siteName, "blog."+siteName)

	lab.East.Remove(shop)
	lab.AwaitRecord("shop."+siteName, "A", "")
	lab.MustHaveRecord(siteName, "A", address)

	lab.East.Remove(blog)
	lab.East.Remove(balancer)
	lab.AwaitRecord(siteName, "A", "")
	lab.AwaitRecord(balancerName, "A", "")
}
