package gateway

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"

	"github.com/skein-project/skein/internal/gateway/graph"
)

func (v *view) syncClass(_ context.Context, obj client.Object) ([]metav1.Condition, error) {
	class := obj.(*gatewayv1.GatewayClass)
	before := class.Status.Conditions
	if accepted, current := ask(v, func(g *graph.Graph) (metav1.Condition, bool) { return g.AcceptClass(class) }); current {
		class.Status.Conditions, class.Status.SupportedFeatures = merged(before, class.Generation, accepted), supportedFeatures()
	}
	return changed(before, class.Status.Conditions), nil
}

// supportedFeatures are all of Gateway API's but a mesh's. `make conformance SUITE=gateway` tests whatever this lists.
func supportedFeatures() (list []gatewayv1.SupportedFeature) {
	mesh := features.SetsToNamesSet(features.MeshCoreFeatures, features.MeshExtendedFeatures)
	for _, name := range sets.List(features.SetsToNamesSet(features.AllFeatures).Difference(mesh)) {
		list = append(list, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)})
	}
	return list
}
