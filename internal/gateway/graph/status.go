package graph

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// Warnings are the types of condition that are there only while they are true.
var Warnings = []string{
	string(gatewayv1.GatewayConditionInsecureFrontendValidationMode),
	string(gatewayv1.ListenerConditionConflicted),
	string(gatewayv1.ListenerConditionOverlappingTLSConfig),
}

// Deployed is what exists of a Gateway outside the graph.
type Deployed struct {
	// Name is that of the Service, and of the Deployment or DaemonSet.
	Name string
	// Problem, if set, is why they could not be written.
	Problem   string
	Addresses []gatewayv1.GatewayStatusAddress
	ReadyPods int
	Reports   []routing.Report
	// Overdue means that there have been fewer reports than ready pods for longer than a reconnection takes.
	Overdue bool
}

// Status returns the Gateway's status. Its conditions have no generation and no time.
func (gw Gateway) Status(d Deployed, old gatewayv1.GatewayStatus) gatewayv1.GatewayStatus {
	held := gw.held(d, old)
	return gatewayv1.GatewayStatus{
		Addresses:            d.Addresses,
		Conditions:           append([]metav1.Condition{gw.Accepted, gw.programmed(d, held), d.serving()}, gw.remarks...),
		Listeners:            each(gw.listeners, func(l listenerState) gatewayv1.ListenerStatus { return l.status(isTrue(held)) }),
		AttachedListenerSets: gw.attachedSets,
	}
}

func (gw Gateway) programmed(d Deployed, held metav1.Condition) metav1.Condition {
	const programmed = gatewayv1.GatewayConditionProgrammed
	missing := slices.IndexFunc(gw.Addresses, func(want netip.Addr) bool {
		return !slices.ContainsFunc(d.Addresses, func(have gatewayv1.GatewayStatusAddress) bool {
			addr, _ := netip.ParseAddr(have.Value) // a hostname is no address
			return addr == want
		})
	})
	switch {
	case !isTrue(held):
		return held
	case missing >= 0:
		return fails(programmed, gatewayv1.GatewayReasonAddressNotUsable,
			"Service %s was not given the address %s; its load balancer must have that free, and can be asked for only one; see the Service's events", d.Name, gw.Addresses[missing])
	case len(d.Addresses) == 0:
		return fails(programmed, gatewayv1.GatewayReasonAddressNotAssigned,
			"Service %s has no address; the cluster needs something that gives LoadBalancer Services one, or an NginxProxy can choose another type", d.Name)
	}
	return held
}

// serving rests on the pods' readiness alone, which no restart of the operator and no change of a route disturbs.
func (d Deployed) serving() metav1.Condition {
	if d.ReadyPods == 0 {
		return fails(v1alpha1.ConditionServing, "NoReadyPod", "no pod of %s is ready", d.Name)
	}
	return holds(v1alpha1.ConditionServing, "Serving", "a proxy takes requests")
}

// held is the Programmed condition, but for the address.
func (gw Gateway) held(d Deployed, old gatewayv1.GatewayStatus) metav1.Condition {
	const programmed = gatewayv1.GatewayConditionProgrammed
	var holding int
	var problems []string
	for _, report := range d.Reports {
		if report.Problem != "" {
			problems = append(problems, report.Problem)
		} else if gw.isAt(report.Holds) {
			holding++
		}
	}
	// A new leader has no reports at first, and their silence is no news.
	known := len(d.Reports) == holding && gw.wasHeld(old)
	switch {
	case !isTrue(gw.Accepted):
		return fails(programmed, gatewayv1.GatewayReasonInvalid, "the Gateway is not accepted: %s", gw.Accepted.Message)
	case d.Problem != "":
		return fails(programmed, gatewayv1.GatewayReasonNoResources, "%s", d.Problem)
	case len(problems) > 0:
		return fails(programmed, gatewayv1.GatewayReasonNoResources, "a proxy lacks the latest change: %s", slices.Min(problems))
	case d.ReadyPods == 0:
		return fails(programmed, gatewayv1.GatewayReasonPending, "no pod of %s is ready; if that lasts, see the pods' events and logs", d.Name)
	case d.Overdue:
		return fails(programmed, gatewayv1.GatewayReasonPending, "a ready pod of %s is out of touch with the operator, and serves its last routes; see the pods' logs", d.Name)
	case holding < d.ReadyPods && !known:
		return fails(programmed, gatewayv1.GatewayReasonPending, "not every pod of %s has confirmed this generation; if that lasts, see their logs", d.Name)
	}
	return holds(programmed, gatewayv1.GatewayReasonProgrammed, "nginx holds the listeners and routes")
}

// wasHeld reports whether status already says that nginx holds this generation.
func (gw Gateway) wasHeld(status gatewayv1.GatewayStatus) bool {
	return wasProgrammed(status.Conditions, gw.Version.Generation) || // its listeners may all lack certificates
		slices.ContainsFunc(status.Listeners, func(l gatewayv1.ListenerStatus) bool { return wasProgrammed(l.Conditions, gw.Version.Generation) })
}

func wasProgrammed(conditions []metav1.Condition, generation int64) bool {
	c := meta.FindStatusCondition(conditions, string(gatewayv1.GatewayConditionProgrammed))
	return c != nil && isTrue(*c) && c.ObservedGeneration == generation
}

// Status returns a ListenerSet's status, and whether that waits only for proxies to report.
// Once they have confirmed a set, the changes of other sets leave it programmed.
func (s ListenerSet) Status(spec *gatewayv1.ListenerSet, gateway gatewayv1.GatewayStatus, reports []routing.Report) (status gatewayv1.ListenerSetStatus, waiting bool) {
	const kind = gatewayv1.ListenerSetConditionProgrammed
	confirmed := len(reports) > 0 && !slices.ContainsFunc(reports, func(r routing.Report) bool { return r.Holds != s.Version })
	programmed := holds(kind, gatewayv1.ListenerSetReasonProgrammed, "nginx holds the listeners")
	switch {
	case !isTrue(s.accepted):
		programmed = fails(kind, s.accepted.Reason, "%s", s.accepted.Message)
	case !meta.IsStatusConditionTrue(gateway.Conditions, string(gatewayv1.GatewayConditionProgrammed)):
		programmed = fails(kind, gatewayv1.ListenerSetReasonPending, "Gateway %s is not programmed; its status says why", s.Gateway)
	case !confirmed && !wasProgrammed(spec.Status.Conditions, spec.Generation):
		programmed, waiting = fails(kind, gatewayv1.ListenerSetReasonPending, "not every pod of Gateway %s has confirmed this generation", s.Gateway), true
	}
	return gatewayv1.ListenerSetStatus{
		Conditions: []metav1.Condition{s.accepted, programmed},
		Listeners: each(s.listeners, func(l listenerState) gatewayv1.ListenerEntryStatus {
			return gatewayv1.ListenerEntryStatus(l.status(isTrue(programmed)))
		}),
	}, waiting
}

// listenerState is a listener, and how many routes it had at some moment.
type listenerState struct {
	*listener
	routes int32
}

func (l listenerState) status(held bool) gatewayv1.ListenerStatus {
	const kind = gatewayv1.ListenerConditionProgrammed
	conditions := []metav1.Condition{l.acceptance(), condition(gatewayv1.ListenerConditionResolvedRefs, l.unresolved, "all references are resolved")}
	switch reason := gatewayv1.ListenerConditionReason(conditions[0].Reason); {
	case reason == gatewayv1.ListenerReasonHostnameConflict, reason == gatewayv1.ListenerReasonProtocolConflict:
		conditions = append(conditions, fails(kind, reason, "the listener is not accepted"), holds(gatewayv1.ListenerConditionConflicted, reason, l.refused.message))
	case !isTrue(conditions[0]):
		conditions = append(conditions, fails(kind, gatewayv1.ListenerReasonInvalid, "the listener is not accepted"))
	case !l.works():
		conditions = append(conditions, fails(kind, gatewayv1.ListenerReasonInvalid, "the listener has no certificate, so only pods that had one go on serving it; ResolvedRefs says why"))
	case !held:
		conditions = append(conditions, fails(kind, gatewayv1.ListenerReasonPending, "the Gateway is not programmed"))
	default:
		conditions = append(conditions, holds(kind, gatewayv1.ListenerReasonProgrammed, "nginx holds the listener"))
	}
	if l.overlaps {
		conditions = append(conditions, holds(gatewayv1.ListenerConditionOverlappingTLSConfig, gatewayv1.ListenerReasonOverlappingHostnames,
			"another listener of this port has a wider or narrower hostname; a client that reuses a connection between them gets 421, and connects again"))
	}
	kinds := each(l.kinds, func(kind gatewayv1.Kind) gatewayv1.RouteGroupKind {
		return gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: kind}
	})
	return gatewayv1.ListenerStatus{Name: l.name, SupportedKinds: kinds, AttachedRoutes: l.routes, Conditions: conditions}
}
