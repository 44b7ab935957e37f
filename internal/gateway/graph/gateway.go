package graph

import (
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/params"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// gateway is a Gateway whose class is Skein's.
type gateway struct {
	id Ref
	// state lacks what changes with routes.
	state Gateway
	// parents are the Gateway itself, and then its ListenerSets in order of precedence.
	parents   []*parent
	isDefault bool
	// identity is the certificate that it shows to backends, if it has one.
	identity *secret
	table    *table
}

// Gateway is what the graph has decided about a Gateway.
type Gateway struct {
	Version  routing.Version
	Accepted metav1.Condition
	// Parameters are the sum of its NginxProxies, unless Accepted has the reason InvalidParameters.
	Parameters v1alpha1.NginxProxySpec
	// Addresses are those that it asks for.
	Addresses []netip.Addr
	// Ports are those of its listeners and its ListenerSets'.
	Ports []routing.Port
	// ImportNamespaces hold the ServiceImports that accepted routes use, sorted.
	ImportNamespaces []string

	remarks      []metav1.Condition
	listeners    []listenerState
	attachedSets *int32
}

// Gateway returns the state of a Gateway as of the last flush, if it is Skein's.
func (g *Graph) Gateway(name Name) (Gateway, bool) {
	gw, ok := g.gateways[name]
	if !ok {
		return Gateway{}, false
	}
	state := gw.state
	state.ImportNamespaces = slices.Sorted(maps.Keys(gw.table.importNamespaces))
	state.listeners = gw.parents[0].listenerStates()
	return state, true
}

// Serves reports whether a Gateway was Skein's at the last flush.
func (g *Graph) Serves(name Name) bool { return g.gateways[name] != nil }

// Describes reports whether the state was worked out from this very spec.
func (gw Gateway) Describes(spec *gatewayv1.Gateway) bool { return gw.isAt(versionOf(spec)) }

// isAt reports whether a version has the Gateway's own listeners as they are.
func (gw Gateway) isAt(version routing.Version) bool {
	return gw.Version.UID == version.UID && gw.Version.Generation == version.Generation
}

// refreshGateway works out a Gateway and its ListenerSets, and marks the routes of those whose listeners have changed.
func (g *Graph) refreshGateway(name Name, changed sets.Set[Ref]) {
	id, spec, gw := Ref{KindGateway, name}, g.specs[name], g.gateways[name]
	g.forget(id)
	maps.Copy(changed, g.policiesOn[id])
	var before gateway
	if gw != nil {
		before = *gw
	}
	var class *gatewayv1.GatewayClass
	if spec != nil {
		g.read(id, Ref{KindClass, Name{Name: string(spec.Spec.GatewayClassName)}})
		class = g.classes[string(spec.Spec.GatewayClassName)]
	}
	var after gateway
	if Ours(class) {
		if gw == nil {
			gw = &gateway{id: id}
			gw.table = newTable(func(b backend) (routing.Entry, []secret) { return g.backendEntry(gw, b) }, g.secretEntry)
			g.gateways[name] = gw
		}
		g.build(gw, class, spec)
		after = *gw
	} else {
		delete(g.gateways, name)
	}
	if before.isDefault != after.isDefault {
		g.touch(defaultsRef)
	}
	if after.table != nil && !ptr.Equal(before.identity, after.identity) {
		after.table.touchBackends()
	}
	g.replaceParents(before.parents, after.parents, changed)
}

func (g *Graph) replaceParents(before, after []*parent, changed sets.Set[Ref]) {
	for _, p := range after {
		old := g.parents[p.id]
		if g.parents[p.id] = p; !p.attachesLike(old) {
			g.touch(p.id)
			changed.Insert(p.id)
		} else if !reflect.DeepEqual(p, old) {
			changed.Insert(p.id)
		}
	}
	for _, p := range before {
		if g.parents[p.id] == p { // no Gateway has it now
			delete(g.parents, p.id)
			g.touch(p.id)
			changed.Insert(p.id)
		}
	}
}

func (g *Graph) build(gw *gateway, class *gatewayv1.GatewayClass, spec *gatewayv1.Gateway) {
	tls := ptr.Deref(spec.Spec.TLS, gatewayv1.GatewayTLSConfig{})
	gw.isDefault = spec.Spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll
	gw.parents = append([]*parent{g.newParent(gw, gw.id, spec, spec.Spec.Listeners, tls.Frontend)}, g.listenerSets(gw, spec, tls.Frontend)...)
	gw.state = Gateway{Version: versionOf(spec), Ports: sharePorts(gw.parents)}
	gw.state.Version.Sets = digestVersions(gw.parents[1:])

	var parametersErr, addressErr error
	gw.state.Parameters, parametersErr = g.parameters(class, spec)
	gw.state.Addresses, addressErr = addressesOf(spec)
	gw.state.Accepted = acceptGateway(gw.parents, parametersErr, addressErr)
	gw.state.remarks = append(insecureFallback(tls.Frontend), g.resolveIdentity(gw, tls.Backend))
	if attached := judgeSets(gw.parents[1:], gw.state.Accepted); attached > 0 || spec.Spec.AllowedListeners != nil {
		gw.state.attachedSets = &attached
	}

	top := &routing.Gateway{Version: gw.state.Version, Ports: gw.state.Ports, Connections: g.effectOn(gw.id, gw.id).Connections}
	if parametersErr == nil {
		top.Settings = new(params.Settings(gw.state.Parameters))
	}
	frame, secrets := map[string]routing.Entry{routing.GatewayKey: {Gateway: top}}, []secret(nil)
	for _, p := range gw.parents {
		for _, l := range p.listeners {
			if l.open() && l.named() {
				frame[routing.ListenerKey(l.port, l.hostname)] = routing.Entry{Listener: l.entry()}
				secrets = append(append(secrets, l.certificates...), l.authorities...)
			}
		}
	}
	gw.table.setFrame(frame, secrets)
}

func addressesOf(spec *gatewayv1.Gateway) (addresses []netip.Addr, err error) {
	for i, address := range spec.Spec.Addresses {
		if kind := ptr.Deref(address.Type, gatewayv1.IPAddressType); kind != gatewayv1.IPAddressType {
			return nil, fmt.Errorf("spec.addresses[%d].type %s is not supported; use IPAddress", i, kind)
		}
		if address.Value == "" {
			continue // any will do
		}
		parsed, err := netip.ParseAddr(address.Value)
		if err != nil {
			return nil, fmt.Errorf("spec.addresses[%d].value is not an IP address; correct it", i)
		}
		addresses = append(addresses, parsed)
	}
	return addresses, nil
}

// acceptGateway refuses no Gateway for a certificate or an authority that is missing, since that would take its pods.
func acceptGateway(parents []*parent, parametersErr, addressErr error) metav1.Condition {
	const accepted = gatewayv1.GatewayConditionAccepted
	var refused []string
	for _, l := range parents[0].listeners {
		if !isTrue(l.acceptance()) {
			refused = append(refused, string(l.name))
		}
	}
	switch {
	case parametersErr != nil:
		return fails(accepted, gatewayv1.GatewayReasonInvalidParameters, "%v", parametersErr)
	case addressErr != nil:
		return fails(accepted, gatewayv1.GatewayReasonUnsupportedAddress, "%v", addressErr)
	case !slices.ContainsFunc(parents, func(p *parent) bool { return slices.ContainsFunc(p.listeners, (*listener).open) }):
		return fails(accepted, gatewayv1.GatewayReasonListenersNotValid, "no listener is accepted; status.listeners says why")
	case len(refused) > 0:
		return holds(accepted, gatewayv1.GatewayReasonListenersNotValid, "some listeners are not accepted ("+strings.Join(refused, ", ")+"); status.listeners says why")
	}
	return holds(accepted, gatewayv1.GatewayReasonAccepted, "every listener is accepted")
}
