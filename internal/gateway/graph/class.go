package graph

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/params"
)

// Ours reports whether Skein is the class's controller.
func Ours(class *gatewayv1.GatewayClass) bool {
	return class != nil && class.Spec.ControllerName == v1alpha1.GatewayControllerName
}

// AcceptClass returns the Accepted condition of one of Skein's classes. It reports false if the graph has not seen this very spec.
func (g *Graph) AcceptClass(class *gatewayv1.GatewayClass) (metav1.Condition, bool) {
	const accepted = gatewayv1.GatewayClassConditionStatusAccepted
	if known := g.classes[class.Name]; !Ours(known) || versionOf(known) != versionOf(class) {
		return metav1.Condition{}, false
	}
	if _, err := g.classParameters(Ref{KindClass, nameOf(class)}, class); err != nil {
		return fails(accepted, gatewayv1.GatewayClassReasonInvalidParameters, "%v", err), true
	}
	return holds(accepted, gatewayv1.GatewayClassReasonAccepted, "Skein serves the Gateways of this class"), true
}

// classParameters returns the spec of a class's NginxProxy, or nil if it names none.
func (g *Graph) classParameters(reader Ref, class *gatewayv1.GatewayClass) (*v1alpha1.NginxProxySpec, error) {
	ref := class.Spec.ParametersRef
	if ref == nil {
		return nil, nil
	}
	if ref.Namespace == nil {
		return nil, errors.New("spec.parametersRef has no namespace; give that of the NginxProxy")
	}
	spec, err := g.proxy(reader, ref.Group, ref.Kind, Name{Namespace: string(*ref.Namespace), Name: ref.Name})
	if err == nil {
		_, err = params.Merge(spec, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("spec.parametersRef: %w", err)
	}
	return spec, nil
}

// parameters returns the sum of the NginxProxies of a Gateway and its class.
func (g *Graph) parameters(class *gatewayv1.GatewayClass, spec *gatewayv1.Gateway) (merged v1alpha1.NginxProxySpec, err error) {
	reader := Ref{KindGateway, nameOf(spec)}
	inherited, err := g.classParameters(reader, class)
	if err != nil {
		return merged, fmt.Errorf("GatewayClass %s is not accepted: %w", class.Name, err)
	}
	var own *v1alpha1.NginxProxySpec
	if infra := spec.Spec.Infrastructure; infra != nil && infra.ParametersRef != nil {
		own, err = g.proxy(reader, infra.ParametersRef.Group, infra.ParametersRef.Kind, Name{Namespace: spec.Namespace, Name: infra.ParametersRef.Name})
	}
	if err == nil {
		merged, err = params.Merge(inherited, own)
	}
	if err != nil {
		return merged, fmt.Errorf("spec.infrastructure.parametersRef: %w", err)
	}
	return merged, nil
}

func (g *Graph) proxy(reader Ref, group gatewayv1.Group, kind gatewayv1.Kind, name Name) (*v1alpha1.NginxProxySpec, error) {
	if string(group) != v1alpha1.GroupVersion.Group || kind != kindProxy {
		return nil, fmt.Errorf("kind %s of group %q is not supported; use an NginxProxy of group %s", kind, group, v1alpha1.GroupVersion.Group)
	}
	if g.read(reader, Ref{kindProxy, name}); g.proxies[name] == nil {
		return nil, fmt.Errorf("NginxProxy %s does not exist; create it, or correct the name", name)
	}
	return &g.proxies[name].Spec, nil
}
