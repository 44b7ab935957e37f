package gateway

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
)

// maxAncestors is the most entries that a policy's status takes.
const maxAncestors = 16

// syncRoute copies the graph's verdicts into a route's status.
func (v *view) syncRoute(kind string) syncFunc {
	return func(_ context.Context, obj client.Object) (news []metav1.Condition, err error) {
		want, current := ask(v, func(g *graph.Graph) ([]gatewayv1.RouteParentStatus, bool) { return g.RouteParents(kind, obj) })
		if status := graph.RouteOf(obj).Status; current && (len(want) > 0 || slices.ContainsFunc(status.Parents, isOurs)) {
			status.Parents, news = mergedParents(status.Parents, want, obj.GetGeneration())
		}
		return news, nil
	}
}

// syncPolicy does the same for a policy, whose ancestors are to it what parents are to a route.
func (v *view) syncPolicy(kind string) syncFunc {
	return func(_ context.Context, obj client.Object) (news []metav1.Condition, err error) {
		want, current := ask(v, func(g *graph.Graph) ([]gatewayv1.RouteParentStatus, bool) { return g.PolicyAncestors(kind, obj) })
		ancestors := ancestorsOf(obj)
		var have []gatewayv1.RouteParentStatus
		for _, a := range *ancestors {
			have = append(have, gatewayv1.RouteParentStatus{ParentRef: a.AncestorRef, ControllerName: a.ControllerName, Conditions: a.Conditions})
		}
		if !current || len(want) == 0 && !slices.ContainsFunc(have, isOurs) {
			return nil, nil
		}
		have, news = mergedParents(have, want, obj.GetGeneration())
		*ancestors = []gatewayv1.PolicyAncestorStatus{}
		for _, p := range have[:min(len(have), maxAncestors)] {
			*ancestors = append(*ancestors, gatewayv1.PolicyAncestorStatus{AncestorRef: p.ParentRef, ControllerName: p.ControllerName, Conditions: p.Conditions})
		}
		return news, nil
	}
}

func ancestorsOf(policy client.Object) *[]gatewayv1.PolicyAncestorStatus {
	if standard, ok := policy.(*gatewayv1.BackendTLSPolicy); ok {
		return &standard.Status.Ancestors
	}
	return policy.(interface {
		Ancestors() *[]gatewayv1.PolicyAncestorStatus
	}).Ancestors()
}

func isOurs(parent gatewayv1.RouteParentStatus) bool {
	return parent.ControllerName == v1alpha1.GatewayControllerName
}

// mergedParents replaces Skein's entries in have by want. Every entry that stays
// keeps its place, or two controllers would reorder the list for ever. The news
// leaves out what is well from the start, so a healthy route costs one write.
func mergedParents(have, want []gatewayv1.RouteParentStatus, generation int64) (parents []gatewayv1.RouteParentStatus, news []metav1.Condition) {
	parents = []gatewayv1.RouteParentStatus{} // the CRD refuses null
	want = slices.Clone(want)
	for _, parent := range have {
		if isOurs(parent) {
			i := slices.IndexFunc(want, func(w gatewayv1.RouteParentStatus) bool {
				return equality.Semantic.DeepEqual(w.ParentRef, parent.ParentRef)
			})
			if i < 0 {
				continue
			}
			news = append(news, changed(parent.Conditions, want[i].Conditions)...)
			parent.Conditions = merged(parent.Conditions, generation, want[i].Conditions...)
			want = slices.Delete(want, i, i+1)
		}
		parents = append(parents, parent)
	}
	for _, parent := range want {
		for _, c := range parent.Conditions {
			if c.Status != metav1.ConditionTrue {
				news = append(news, c)
			}
		}
		parent.Conditions = merged(nil, generation, parent.Conditions...)
		parents = append(parents, *parent.DeepCopy())
	}
	return parents, news
}
