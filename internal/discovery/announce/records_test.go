package announce

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
)

func node(name string, ready corev1.ConditionStatus, external string, internal ...string) corev1.Node {
	var n corev1.Node
	n.Name, n.Status.Conditions = name, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	n.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeExternalIP, Address: external}}
	for _, ip := range internal {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
	}
	return n
}

func TestRecords(t *testing.T) {
	for _, tc := range []struct {
		name    string
		kind    corev1.ServiceType
		nodes   []corev1.Node
		ingress []corev1.LoadBalancerIngress
		given   []string
		want    string
	}{
		{name: "three ready nodes are enough", kind: "NodePort",
			nodes: []corev1.Node{node("e", "True", "", "10.0.0.5"), node("a", "False", "", "10.0.0.1"), node("b", "True", "", "10.0.0.2"), node("c", "True", "", "10.0.0.3"), node("d", "True", "", "10.0.0.4")},
			want:  "n.test. A 10.0.0.2; n.test. A 10.0.0.3; n.test. A 10.0.0.4; n.test. SRV 0 0 30000 n.test."},
		{name: "external addresses win, in each family", kind: "NodePort",
			nodes: []corev1.Node{node("a", "True", "", "10.0.0.1", "2001:DB8::1"), node("b", "True", "192.0.2.2", "10.0.0.2")},
			want:  "n.test. A 192.0.2.2; n.test. SRV 0 0 30000 n.test.; n.test. AAAA 2001:db8::1"},
		{name: "a load balancer's name needs no address record", kind: "LoadBalancer", ingress: []corev1.LoadBalancerIngress{{Hostname: "LB.example.com"}},
			want: "n.test. SRV 0 0 7948 lb.example.com."},
		{name: "given addresses replace the Service's", kind: "LoadBalancer", ingress: []corev1.LoadBalancerIngress{{IP: "192.0.2.9"}}, given: []string{" 192.0.2.1 ", "192.0.2.1:7948"},
			want: "n.test. A 192.0.2.1; n.test. SRV 0 0 7948 n.test."},
		{name: "each port has its own host", kind: "ClusterIP", given: []string{"[2001:db8::1]:8443", "192.0.2.1:443"},
			want: "n.test. A 192.0.2.1; n.test. SRV 0 0 443 n.test.; n.test. SRV 0 0 8443 port-8443.n.test.; port-8443.n.test. AAAA 2001:db8::1"},
		{name: "a load balancer takes time", kind: "LoadBalancer", want: "no load balancer yet"},
		{name: "no node is ready", kind: "NodePort", nodes: []corev1.Node{node("a", "Unknown", "192.0.2.1")}, want: "no ready node"},
		{name: "a mistyped address", given: []string{"192.0.2.256"}, want: "is not a host or host:port"},
		{name: "a port out of range", given: []string{"192.0.2.1:65536"}, want: "is not a host or host:port"},
		{name: "a URL", given: []string{"https://north.example.com"}, want: "is not a host or host:port"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			service := &corev1.Service{Spec: corev1.ServiceSpec{
				Type: tc.kind, IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}, Ports: []corev1.ServicePort{{Port: 7948, NodePort: 30000}},
			}}
			service.Status.LoadBalancer.Ingress = tc.ingress
			addresses, err := parseAddresses(tc.given)
			if err == nil {
				addresses, err = reachableAt(service, tc.nodes, addresses)
			}
			if err != nil {
				if !strings.Contains(err.Error(), tc.want) {
					t.Errorf("got the error %q, want %q", err, tc.want)
				}
			} else if got, want := zoneText(records("test", "n.test", addresses)), tc.want+"; test. PTR n.test."; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestAnAddressReadsBackAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([aB1]{1,3}\.[aB1.]{1,5}|(\d{1,3}\.){3}\d|\[[1aF]{0,2}::[1aF]{0,2}\]):\d{1,5}`).Draw(t, "text")
		if a, ok := parseAddress(text); ok {
			if again, ok := parseAddress(a.String()); !ok || again != a {
				t.Fatalf("%q reads as %v, and that as %v", text, a, again)
			}
		}
	})
}

func TestTheLongestNameStillMakesALabel(t *testing.T) {
	label, _, _ := strings.Cut(targetName(strings.Repeat("n", 63), "abcdefgh", "test"), ".")
	if problems := validation.IsDNS1123Label(label); len(problems) > 0 || !strings.HasSuffix(label, "-abcdef") {
		t.Errorf("%s: %v", label, problems)
	}
}
