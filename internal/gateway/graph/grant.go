package graph

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// permit says why one of Gateway API's objects may not refer to a target. Ask it before
// looking at the target, so that status does not tell what another namespace holds.
func (g *Graph) permit(reader, from Ref, group gatewayv1.Group, target Ref) *fault {
	if from.Namespace == target.Namespace {
		return nil
	}
	g.read(reader, grantsRef(target.Namespace))
	source := gatewayv1.ReferenceGrantFrom{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(from.Kind), Namespace: gatewayv1.Namespace(from.Namespace)}
	isTarget := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == group && string(to.Kind) == target.Kind && (to.Name == nil || string(*to.Name) == target.Name.Name)
	}
	for name := range g.grantsIn[target.Namespace] {
		if spec := g.grants[name].Spec; slices.Contains(spec.From, source) && slices.ContainsFunc(spec.To, isTarget) {
			return nil
		}
	}
	return faultf(gatewayv1.RouteReasonRefNotPermitted, "%ss of namespace %s may not use %s; allow it with a ReferenceGrant in namespace %s",
		from.Kind, from.Namespace, target, target.Namespace)
}
