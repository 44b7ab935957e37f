// Package source makes DNSRecords from other objects.
//
// Its records are ordinary ones, owned by the object they came from, and it
// never talks to a DNS service. The Gateway source (gateway.go) reads only
// standard fields, so it serves Gateways of any class. What it publishes is
// decided by pure functions, in hostnames.go and records.go.
package source

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// crdPoll is how often a cluster without the Gateway API is asked whether it has it now.
const crdPoll = 5 * time.Second

// Setup adds the sources to a manager. Each starts once the cluster has the kinds that it reads.
func Setup(mgr ctrl.Manager) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for !hasKinds(mgr, "Gateway", "HTTPRoute") {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(crdPoll):
			}
		}
		if err := setupGateways(ctx, mgr); ctx.Err() == nil {
			return err
		}
		return nil
	}))
}

func hasKinds(mgr ctrl.Manager, kinds ...string) bool {
	for _, kind := range kinds {
		_, err := mgr.GetRESTMapper().RESTMapping(schema.GroupKind{Group: gatewayv1.GroupName, Kind: kind}, gatewayv1.GroupVersion.Version)
		if err != nil {
			if !meta.IsNoMatchError(err) {
				mgr.GetLogger().Error(err, "Cannot tell whether the Gateway API is installed")
			}
			return false
		}
	}
	return true
}
