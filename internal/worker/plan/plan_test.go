package plan

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// node has both lanes, and its name for their keys.
func node(name string, ready corev1.ConditionStatus, edits ...func(*corev1.Node)) Node {
	n := Node{
		Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}},
		Report: &v1alpha1.SliceNode{Spec: v1alpha1.SliceNodeSpec{Lanes: []v1alpha1.LaneEndpoint{
			{Lane: 0, PublicKey: name, Endpoint: "10.0.0.1:51900"}, {Lane: 1, PublicKey: name, Endpoint: "10.0.0.1:51901"},
		}}},
	}
	for _, edit := range edits {
		edit(n.Node)
	}
	return n
}

func config(name string, blocks ...string) *v1alpha1.WorkerSliceConfig {
	return &v1alpha1.WorkerSliceConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.WorkerSliceConfigSpec{Blocks: blocks}}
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
