package source

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestLedgerReportsOnlyWhatChanged(t *testing.T) {
	object, gateway := key{"HTTPRoute", "shop", "web"}, key{"Gateway", "edge", "gw"}
	wishFor := func(target string) wish {
		w := wish{read: []key{gateway}}
		w.point(claim{}, "steady.test", []string{"192.0.2.1"})
		w.point(claim{}, www.name, []string{target})
		return w
	}
	l := newLedger()
	l.set(object, wishFor("192.0.2.1"))
	if changed := l.set(object, wishFor("192.0.2.2")); !slices.Equal(changed, []key{www}) || !l.readers[gateway].Has(object) {
		t.Errorf("changed %v, with the readers %v", changed, l.readers)
	}
	if changed := l.set(object, wish{}); len(changed) != 2 || len(l.wishes)+len(l.claimants)+len(l.readers) > 0 {
		t.Errorf("changed %v, and left %v", changed, l)
	}
}

// Every route reads its Gateway, and every NodePort Service all Nodes, so their frequent updates must wake nothing.
func TestNoiseIsIgnored(t *testing.T) {
	if kinds["Gateway"].changed(&gatewayv1.Gateway{}, parse[gatewayv1.Gateway](t, "status: {listeners: [{attachedRoutes: 1}]}")) {
		t.Error("a new route wakes the others")
	}
	if kinds["Node"].changed(&corev1.Node{}, parse[corev1.Node](t, "status: {conditions: [{type: Ready}]}")) {
		t.Error("a node's heartbeat wakes Services")
	}
}
