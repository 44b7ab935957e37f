package graph

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// Deployed is what exists of a Gateway outside the graph.
type Deployed struct {
	// Name is that of the Deployment and the Service.
	Name string
	// Problem, if set, is why they could not be written.
	Problem   string
	Addresses []gatewayv1.GatewayStatusAddress
	ReadyPods int
	Reports   []routing.Report
}

// Status returns the Gateway's status. Its conditions have no generation and no time.
func (gw Gateway) Status(d Deployed, old gatewayv1.GatewayStatus) gatewayv1.GatewayStatus {
	held := gw.held(d, old)
	programmed := held
	if isTrue(held) && len(d.Addresses) == 0 {
		programmed = fails(gatewayv1.GatewayConditionProgrammed, gatewayv1.GatewayReasonAddressNotAssigned,
			"Service %s has no address; the cluster needs something that gives LoadBalancer Services one", d.Name)
	}
	status := gatewayv1.GatewayStatus{Addresses: d.Addresses, Conditions: []metav1.Condition{gw.Accepted, programmed, d.serving()}}
	for _, l := range gw.Listeners {
		const kind = gatewayv1.ListenerConditionProgrammed
		c := holds(kind, gatewayv1.ListenerReasonProgrammed, "nginx holds the listener")
		switch {
		case !meta.IsStatusConditionTrue(l.Conditions, string(gatewayv1.ListenerConditionAccepted)):
			c = fails(kind, gatewayv1.ListenerReasonInvalid, "the listener is not accepted")
		case !isTrue(held):
			c = fails(kind, gatewayv1.ListenerReasonPending, "the Gateway is not programmed")
		}
		l.Conditions = append(slices.Clone(l.Conditions), c)
		status.Listeners = append(status.Listeners, l)
	}
	return status
}

// serving rests on the pods' readiness alone, which no restart of the operator and no change of a route disturbs.
func (d Deployed) serving() metav1.Condition {
	if d.ReadyPods == 0 {
		return fails(v1alpha1.ConditionServing, "NoReadyPod", "no pod of Deployment %s is ready", d.Name)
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
		} else if report.Holds == gw.Version {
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
		return fails(programmed, gatewayv1.GatewayReasonPending, "no pod of Deployment %s is ready; if that lasts, see its pods' events and logs", d.Name)
	case holding < d.ReadyPods && !known:
		return fails(programmed, gatewayv1.GatewayReasonPending, "not every pod of Deployment %s has confirmed this generation; if that lasts, see their logs", d.Name)
	}
	return holds(programmed, gatewayv1.GatewayReasonProgrammed, "nginx holds the listeners and routes")
}

// wasHeld reports whether status already says that nginx holds this generation.
func (gw Gateway) wasHeld(status gatewayv1.GatewayStatus) bool {
	return slices.ContainsFunc(status.Listeners, func(l gatewayv1.ListenerStatus) bool {
		c := meta.FindStatusCondition(l.Conditions, string(gatewayv1.ListenerConditionProgrammed))
		return c != nil && isTrue(*c) && c.ObservedGeneration == gw.Version.Generation
	})
}
