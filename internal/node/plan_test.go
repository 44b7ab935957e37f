package node

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/qos"
)

type held = map[string][]string

// end has a key that starts with the letter.
func end(letter byte) []v1alpha1.LaneEndpoint {
	return []v1alpha1.LaneEndpoint{{PublicKey: wgtypes.Key{letter}.String(), Endpoint: "192.0.2.1:51900"}}
}

// world is a cluster with nodes a, b and g, the gateway, whose peer is west.
func world(node string, pods ...corev1.Pod) snapshot {
	slice := func(n int, namespaces ...string) *v1alpha1.WorkerSliceConfig {
		at := func(rest string) []string { return []string{fmt.Sprintf("10.%d.%s", n, rest)} }
		return &v1alpha1.WorkerSliceConfig{
			Spec:   v1alpha1.WorkerSliceConfigSpec{SliceSubnet: at("0.0/16")[0], Blocks: at("0.0/20"), Peers: held{"west": at("16.0/20")}, Namespaces: namespaces},
			Status: v1alpha1.WorkerSliceConfigStatus{Pieces: v1alpha1.Allocations{Held: held{"node/a": at("1.0/26"), "node/b": at("2.0/26"), "node/g": at("3.0/26")}}},
		}
	}
	s := snapshot{
		node: node, pods: pods,
		slices:   map[string]*v1alpha1.WorkerSliceConfig{"system": slice(0), "shop": slice(1, "shop", "cart"), "bank": slice(2, "bank")},
		gateways: []v1alpha1.GatewayNode{{Node: "g"}},
		peers:    []v1alpha1.WorkerSliceGateway{{ObjectMeta: metav1.ObjectMeta{Name: "west"}, Spec: v1alpha1.WorkerSliceGatewaySpec{Gateways: end('w')}}},
		grants:   []v1alpha1.SliceGrant{{Spec: v1alpha1.SliceGrantSpec{Namespace: "edge", ServiceAccountName: "proxy", ImportNamespaces: []v1alpha1.Name{"shop", "bank", "none"}}}},
	}
	for _, name := range []string{"a", "b", "g"} {
		s.nodes = append(s.nodes, v1alpha1.SliceNode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SliceNodeSpec{Lanes: end(name[0])}})
	}
	s.slices["system"].Status.Leader = &v1alpha1.LeaderPod{Node: "b", Name: "leader"}
	return s
}

func pod(namespace, name, account string, edits ...func(*corev1.Pod)) corev1.Pod {
	p := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name)}, Spec: corev1.PodSpec{ServiceAccountName: account}}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func webImport(ports ...mcsv1beta1.ServicePort) v1alpha1.WorkerServiceImport {
	return v1alpha1.WorkerServiceImport{
		ObjectMeta: metav1.ObjectMeta{Name: "web.shop"},
		Spec:       v1alpha1.WorkerServiceImportSpec{ServiceDefinition: v1alpha1.ServiceDefinition{SliceName: "shop", ServiceNamespace: "shop", Ports: ports}},
	}
}

func webEndpoints(endpoints ...discoveryv1.Endpoint) discoveryv1.EndpointSlice {
	return discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{mcsv1beta1.LabelServiceName: "web"}},
		Ports:      []discoveryv1.EndpointPort{{Port: new(int32(3000))}},
		Endpoints:  endpoints,
	}
}

func TestMembership(t *testing.T) {
	for _, tc := range []struct {
		name string
		pod  corev1.Pod
		want []string
	}{
		{"a pod joins its namespace's slice", pod("shop", "p", ""), []string{"shop"}},
		{"a label cannot put a pod in", pod("edge", "p", "", func(p *corev1.Pod) { p.Labels = map[string]string{v1alpha1.LabelSlice: "shop"} }), nil},
		{"a label can keep it out", pod("shop", "p", "", func(p *corev1.Pod) { p.Labels = map[string]string{v1alpha1.LabelExclude: "true"} }), nil},
		{"a host-network pod is left out", pod("shop", "p", "", func(p *corev1.Pod) { p.Spec.HostNetwork = true }), nil},
		{"a finished pod holds no address", pod("shop", "p", "", func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }), nil},
		{"a grant admits its account", pod("edge", "p", "proxy"), []string{"bank", "shop"}},
		{"but not that name elsewhere", pod("other", "p", "proxy"), nil},
		{"the operator joins the system slice", pod("skein-system", "p", operatorAccount), []string{"system"}},
		{"but not its namesake", pod("other", "p", operatorAccount), nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, m := range place(world("a", tc.pod)).members {
				got = slices.Sorted(maps.Keys(m.addresses))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestAPodKeepsItsAddressAndLeavesItToNobodySoon(t *testing.T) {
	first := place(world("a", pod("shop", "gone", ""), pod("shop", "stays", "")))
	s := world("a", pod("shop", "new", ""), pod("shop", "stays", ""))
	s.addresses = first.addresses
	if diff := cmp.Diff(held{"stays": {"10.1.1.2/32"}, "new": {"10.1.1.3/32"}}, place(s).addresses["shop"].Held); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLanes(t *testing.T) {
	b := "[10.0.0.1/32 10.0.2.0/26 10.1.2.0/26 10.2.2.0/26]" // with the operator address
	for node, want := range map[string]map[string]string{
		"a": {"b": b, "g": "[10.0.0.2/32 10.0.3.0/26 10.0.16.0/20 10.1.3.0/26 10.1.16.0/20 10.2.3.0/26 10.2.16.0/20]"},
		"g": {"a": "[10.0.1.0/26 10.1.1.0/26 10.2.1.0/26]", "b": b, "w": "[10.0.16.0/20 10.1.16.0/20 10.2.16.0/20]"},
	} {
		got := map[string]string{}
		for key, peer := range planLane(world(node), 0).peers {
			got[string(key[0])] = fmt.Sprint(slices.SortedFunc(slices.Values(peer.Prefixes), netip.Prefix.Compare))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("peers of %s (-want +got):\n%s", node, diff)
		}
	}
}

func TestServices(t *testing.T) {
	ready := func(address string) discoveryv1.Endpoint { return discoveryv1.Endpoint{Addresses: []string{address}} }
	stopping := ready("10.1.16.9")
	stopping.Conditions = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(true)}
	for _, tc := range []struct {
		name            string
		endpoints       []discoveryv1.Endpoint
		translate, open string
	}{
		{"an endpoint here is opened, and one elsewhere is not", []discoveryv1.Endpoint{ready("10.1.1.2"), ready("10.1.16.1")}, "[10.1.1.2:3000 10.1.16.1:3000]", "[10.1.1.2:3000]"},
		{"a pod of another namespace stays closed", []discoveryv1.Endpoint{ready("10.1.1.1")}, "[]", "[]"},
		{"a pod that has gone from this node gets nothing", []discoveryv1.Endpoint{ready("10.1.1.7")}, "[]", "[]"},
		{"an endpoint in another slice is dropped", []discoveryv1.Endpoint{ready("10.2.1.1")}, "[]", "[]"},
		{"a stopping pod gets no new connections", []discoveryv1.Endpoint{stopping, ready("10.1.16.1")}, "[10.1.16.1:3000]", "[]"},
		{"unless it is the last", []discoveryv1.Endpoint{stopping}, "[10.1.16.9:3000]", "[]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := world("a", pod("cart", "cart", ""), pod("shop", "web", ""))
			s.slices["shop"].Status.Imports.Held = held{"web.shop": {"10.1.0.9/32"}}
			s.imports = []v1alpha1.WorkerServiceImport{webImport(mcsv1beta1.ServicePort{Port: 80}, mcsv1beta1.ServicePort{Name: "bad", Protocol: "x; flush ruleset", Port: 1})}
			s.endpoints = []discoveryv1.EndpointSlice{webEndpoints(tc.endpoints...)}
			s.netns = map[string]string{"cart": "cart", "web": "web"}
			planned := newImporter(s, place(s)).all()["web.shop"]
			translate, open := planned.Services, planned.Open
			if len(translate) != 1 || fmt.Sprint(translate[0].Endpoints) != tc.translate || fmt.Sprint(open) != tc.open {
				t.Errorf("got %v and open ports %v; want %s and %s", translate, open, tc.translate, tc.open)
			}
		})
	}
}

func TestAnImportWithNoPortsOpensNothing(t *testing.T) {
	s := world("a", pod("shop", "web", ""))
	s.imports = []v1alpha1.WorkerServiceImport{webImport()}
	s.endpoints = []discoveryv1.EndpointSlice{webEndpoints(discoveryv1.Endpoint{Addresses: []string{"10.1.1.1"}})}
	if got := newImporter(s, place(s)).all()["web.shop"]; len(got.Services)+len(got.Open)+len(got.Limited) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestAccessAllLeavesGuestsClosed(t *testing.T) {
	s := world("a", pod("edge", "guest", "proxy"), pod("shop", "web", ""))
	s.slices["shop"].Spec.Access = v1alpha1.AccessAll
	for _, p := range routerState(s, place(s), qos.State{}).Pods {
		for _, a := range p.Addresses {
			if a.Open != (p.UID == "web") {
				t.Errorf("%s at %s is open: %v", p.UID, a.Addr, a.Open)
			}
		}
	}
}

func TestChoose(t *testing.T) {
	var (
		node     = endpoint{ready: true, onNode: true, inCluster: true}
		cluster  = endpoint{ready: true, inCluster: true}
		far      = endpoint{ready: true}
		dead     = endpoint{ready: true, dead: true}
		stopping = endpoint{serving: true, onNode: true, inCluster: true}
		unready  = endpoint{}

		plain    = v1alpha1.ServiceDefinition{}
		local    = v1alpha1.ServiceDefinition{InternalTrafficPolicy: corev1.ServiceInternalTrafficPolicyLocal}
		sameZone = v1alpha1.ServiceDefinition{TrafficDistribution: corev1.ServiceTrafficDistributionPreferSameZone}
		sameNode = v1alpha1.ServiceDefinition{TrafficDistribution: corev1.ServiceTrafficDistributionPreferSameNode}
	)
	type list = []endpoint
	for _, tc := range []struct {
		name       string
		def        v1alpha1.ServiceDefinition
		from, want list
	}{
		{"every ready endpoint of a living cluster", plain, list{node, far, dead, stopping, unready}, list{node, far}},
		{"if all look dead, all are kept", plain, list{dead, dead, unready}, list{dead, dead}},
		{"a stopping pod is better than a dead cluster", plain, list{dead, stopping}, list{stopping}},
		{"Local keeps to the node", local, list{node, cluster}, list{node}},
		{"even if that leaves nothing", local, list{cluster, far}, nil},
		{"or only a stopping pod", local, list{stopping, cluster}, list{stopping}},
		{"a preference keeps to the cluster", sameZone, list{node, cluster, far}, list{node, cluster}},
		{"but not to a stopping pod", sameZone, list{stopping, far}, list{far}},
		{"PreferSameNode takes the node first", sameNode, list{node, cluster, far}, list{node}},
		{"and then the cluster", sameNode, list{cluster, far}, list{cluster}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := choose(tc.from, &tc.def); fmt.Sprint(flags(got)) != fmt.Sprint(flags(tc.want)) {
				t.Errorf("got %v, want %v", flags(got), flags(tc.want))
			}
		})
	}
}

func flags(endpoints []endpoint) (all [][5]bool) {
	for _, e := range endpoints {
		all = append(all, [5]bool{e.ready, e.serving, e.onNode, e.inCluster, e.dead})
	}
	return all
}
