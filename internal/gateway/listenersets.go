package gateway

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/kube"
)

// errUnconfirmed polls, since a report bears on every set of its Gateway and only a few are waiting for it.
var errUnconfirmed = &kube.Waiting{Retry: 5 * gatherDelay, Message: "the proxies have yet to confirm the ListenerSet"}

// listenerSets works out the status of ListenerSets.
type listenerSets struct {
	client client.Client
	view   *view
}

func (s listenerSets) watchGateways(b *builder.Builder) {
	programmed := func(obj client.Object) bool {
		return meta.IsStatusConditionTrue(obj.(*gatewayv1.Gateway).Status.Conditions, string(gatewayv1.GatewayConditionProgrammed))
	}
	b.Watches(&gatewayv1.Gateway{}, handler.EnqueueRequestsFromMapFunc(s.of), builder.WithPredicates(predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool { return programmed(e.ObjectOld) != programmed(e.ObjectNew) },
	}))
}

func (s listenerSets) of(_ context.Context, gw client.Object) (requests []ctrl.Request) {
	names, _ := ask(s.view, func(g *graph.Graph) ([]graph.Name, bool) { return g.ListenerSets(client.ObjectKeyFromObject(gw)), true })
	for _, name := range names {
		requests = append(requests, ctrl.Request{NamespacedName: name})
	}
	return requests
}

func (s listenerSets) sync(ctx context.Context, obj client.Object) (news []metav1.Condition, err error) {
	set := obj.(*gatewayv1.ListenerSet)
	state, current := ask(s.view, func(g *graph.Graph) (graph.ListenerSet, bool) { return g.ListenerSet(set) })
	if !current {
		return nil, nil
	}
	var gw gatewayv1.Gateway
	if err := s.client.Get(ctx, state.Gateway, &gw); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	want, waiting := state.Status(set, gw.Status, s.view.reports(state.Gateway))
	for i, l := range want.Listeners {
		var have []metav1.Condition
		if j := slices.IndexFunc(set.Status.Listeners, func(old gatewayv1.ListenerEntryStatus) bool { return old.Name == l.Name }); j >= 0 {
			have = set.Status.Listeners[j].Conditions
		}
		want.Listeners[i].Conditions = merged(have, set.Generation, l.Conditions...)
	}
	want.Conditions = merged(set.Status.Conditions, set.Generation, want.Conditions...)
	if news, set.Status = changed(set.Status.Conditions, want.Conditions), want; waiting {
		err = errUnconfirmed
	}
	return news, err
}
