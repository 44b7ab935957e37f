package graph

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// gateway is a Gateway whose class is Skein's.
type gateway struct {
	name      Name
	version   routing.Version
	accepted  metav1.Condition
	listeners []listener
	ports     []int32
	table     *table
}

// Gateway is what the graph has decided about a Gateway.
type Gateway struct {
	Version  routing.Version
	Accepted metav1.Condition
	// Listeners lack their Programmed condition, which [Gateway.Status] adds.
	Listeners []gatewayv1.ListenerStatus
	// Ports are those of the accepted listeners, sorted.
	Ports []int32
	// ImportNamespaces hold the ServiceImports that accepted routes use, sorted.
	ImportNamespaces []string
}

// Gateway returns the state of a Gateway as of the last flush, if it is Skein's.
func (g *Graph) Gateway(name Name) (Gateway, bool) {
	gw, ok := g.gateways[name]
	if !ok {
		return Gateway{}, false
	}
	state := Gateway{
		Version:          gw.version,
		Accepted:         gw.accepted,
		Ports:            gw.ports,
		ImportNamespaces: slices.Sorted(maps.Keys(gw.table.importNamespaces)),
	}
	for _, l := range gw.listeners {
		state.Listeners = append(state.Listeners, gatewayv1.ListenerStatus{
			Name:           l.name,
			SupportedKinds: slices.Clone(l.kinds),
			AttachedRoutes: int32(gw.table.attached[l.name]),
			Conditions:     []metav1.Condition{l.accepted, l.resolved},
		})
	}
	return state, true
}

// Describes reports whether the state was worked out from this very spec.
func (gw Gateway) Describes(spec *gatewayv1.Gateway) bool { return gw.Version == versionOf(spec) }

// Ours reports whether Skein is the class's controller.
func Ours(class *gatewayv1.GatewayClass) bool {
	return class != nil && class.Spec.ControllerName == v1alpha1.GatewayControllerName
}

// AcceptClass returns the Accepted condition of one of Skein's classes.
func AcceptClass(class *gatewayv1.GatewayClass) metav1.Condition {
	const accepted = gatewayv1.GatewayClassConditionStatusAccepted
	if class.Spec.ParametersRef != nil {
		return fails(accepted, gatewayv1.GatewayClassReasonInvalidParameters, "spec.parametersRef is not supported; remove it")
	}
	return holds(accepted, gatewayv1.GatewayClassReasonAccepted, "Skein serves the Gateways of this class")
}

func (g *Graph) refreshGateway(name Name) {
	g.touch(ref{kindGateway, name})
	spec := g.specs[name]
	if spec == nil || !Ours(g.classes[string(spec.Spec.GatewayClassName)]) {
		delete(g.gateways, name)
		return
	}
	gw := g.gateways[name]
	if gw == nil {
		gw = &gateway{name: name, table: newTable(g.endpoints)}
		g.gateways[name] = gw
	}
	gw.version, gw.listeners = versionOf(spec), nil
	ports, frame := sets.New[int32](), map[string]routing.Entry{}
	for i, s := range spec.Spec.Listeners {
		l := newListener(i, s, name.Namespace)
		gw.listeners = append(gw.listeners, l)
		if isTrue(l.accepted) {
			ports.Insert(l.port)
			frame[routing.ListenerKey(l.port, l.hostname)] = routing.Entry{}
		}
	}
	gw.ports = sets.List(ports)
	gw.accepted = acceptGateway(g.classes[string(spec.Spec.GatewayClassName)], spec.Spec, gw.listeners)
	frame[routing.GatewayKey] = routing.Entry{Gateway: &routing.Gateway{Version: gw.version, Ports: gw.ports}}
	gw.table.setFrame(frame)
}

func acceptGateway(class *gatewayv1.GatewayClass, spec gatewayv1.GatewaySpec, listeners []listener) metav1.Condition {
	const accepted = gatewayv1.GatewayConditionAccepted
	if c := AcceptClass(class); !isTrue(c) {
		return fails(accepted, gatewayv1.GatewayReasonInvalidParameters, "GatewayClass %s is not accepted: %s", class.Name, c.Message)
	}
	if spec.Infrastructure != nil && spec.Infrastructure.ParametersRef != nil {
		return fails(accepted, gatewayv1.GatewayReasonInvalidParameters, "spec.infrastructure.parametersRef is not supported; remove it")
	}
	if len(spec.Addresses) > 0 {
		return fails(accepted, gatewayv1.GatewayReasonUnsupportedAddress, "spec.addresses is not supported; remove it, and the Gateway gets its Service's address")
	}
	if field := unsupportedGatewayField(spec); field != "" {
		return fails(accepted, gatewayv1.ListenerReasonUnsupportedValue, "%s is not supported; remove it", field)
	}
	var refused []string
	for _, l := range listeners {
		if !isTrue(l.accepted) {
			refused = append(refused, string(l.name))
		}
	}
	switch len(refused) {
	case len(listeners):
		return fails(accepted, gatewayv1.GatewayReasonListenersNotValid, "no listener is accepted; status.listeners says why")
	case 0:
		return holds(accepted, gatewayv1.GatewayReasonAccepted, "every listener is accepted")
	}
	return holds(accepted, gatewayv1.GatewayReasonListenersNotValid, "some listeners are not accepted ("+strings.Join(refused, ", ")+"); status.listeners says why")
}

func unsupportedGatewayField(spec gatewayv1.GatewaySpec) string {
	switch allowed := spec.AllowedListeners; {
	case spec.TLS != nil:
		return "spec.tls"
	case spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll:
		return "spec.defaultScope"
	case allowed != nil && allowed.Namespaces != nil && ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromNone) != gatewayv1.NamespacesFromNone:
		return "spec.allowedListeners"
	}
	return ""
}
