package plan

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

func node(name string, ready corev1.ConditionStatus, addresses ...corev1.NodeAddress) Node {
	return Node{
		Node:   &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Addresses: addresses, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}},
		Report: &v1alpha1.SliceNode{Spec: v1alpha1.SliceNodeSpec{Lanes: []v1alpha1.LaneEndpoint{{PublicKey: name, Endpoint: "10.0.0.1:51900"}}}},
	}
}

func config(name string, blocks ...string) *v1alpha1.WorkerSliceConfig {
	return &v1alpha1.WorkerSliceConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.WorkerSliceConfigSpec{Blocks: blocks}}
}

func TestGatewayChoice(t *testing.T) {
	a, b, down := node("a", "True"), node("b", "True"), node("b", "Unknown")
	public := node("c", "True", corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "192.0.2.7"})
	for _, tc := range []struct {
		name, holder string
		nodes        []Node
		want         string
	}{
		{"the first by name", "", []Node{a, b}, "a 10.0.0.1:51900"},
		{"a node with an external address is preferred, and reached there", "", []Node{a, public}, "c 192.0.2.7:51900"},
		{"the holder stays", "b", []Node{a, b, public}, "b 10.0.0.1:51900"},
		{"a holder that is down is replaced", "b", []Node{a, down}, "a 10.0.0.1:51900"},
		{"unless no node is up", "b", []Node{node("a", "False"), down}, "b 10.0.0.1:51900"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ends := Gateways(GatewayNodes([]v1alpha1.GatewayNode{{Node: tc.holder}}, tc.nodes), tc.nodes)
			if len(ends) != 1 || ends[0].PublicKey+" "+ends[0].Endpoint != tc.want {
				t.Errorf("got %+v, want %s", ends, tc.want)
			}
		})
	}
}

func TestPiecesFollowNodesNotAgents(t *testing.T) {
	slice, a, b := config("shop", "10.1.0.0/20"), node("a", "True"), node("b", "True")
	first := Pieces(slice, []Node{a, b}, []string{"web.shop"})
	slice.Status.Pieces, slice.Status.Imports = first.Pieces, first.Imports

	a.Report = nil
	next := Pieces(slice, []Node{a, node("c", "True")}, []string{"api.shop", "web.shop"})

	want := map[string][]string{"node/a": {"10.1.0.0/26"}, "self": {"10.1.0.128/26"}, "node/c": {"10.1.0.192/26"}}
	wantImports := map[string][]string{"web.shop": {"10.1.0.128/32"}, "api.shop": {"10.1.0.129/32"}}
	if diff := cmp.Diff(want, next.Pieces.Held) + cmp.Diff(wantImports, next.Imports.Held); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFullBlockAsksForAnother(t *testing.T) {
	var nodes []Node
	for i := range 8 {
		nodes = append(nodes, node(fmt.Sprint(i), "True"))
	}
	system := config(v1alpha1.SystemSlice, "10.200.0.0/27")
	got := Pieces(system, nodes, nil)
	if first := got.Pieces.Held["node/0"]; !got.Short || got.WantBlocks != 2 || first[0] != "10.200.0.4/30" {
		t.Fatalf("got %+v; want the operator's piece kept back, and a second block asked for", got)
	}
	system.Status.Pieces, system.Spec.Blocks = got.Pieces, append(system.Spec.Blocks, "10.200.9.0/27")
	if got := Pieces(system, nodes, nil); got.Short || got.WantBlocks != 2 {
		t.Errorf("with two blocks, got %+v", got)
	}
}
