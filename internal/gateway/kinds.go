package gateway

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
)

// The routes and policies, by their kinds. A cluster may lack any of Gateway API's but HTTPRoute.
var (
	routeKinds = map[string]client.Object{
		graph.KindHTTPRoute: &gatewayv1.HTTPRoute{},
		graph.KindGRPCRoute: &gatewayv1.GRPCRoute{},
		graph.KindTLSRoute:  &gatewayv1.TLSRoute{},
		graph.KindTCPRoute:  &gatewayv1.TCPRoute{},
		graph.KindUDPRoute:  &gatewayv1.UDPRoute{},
	}
	policyKinds = map[string]client.Object{
		graph.KindBackendTLSPolicy: &gatewayv1.BackendTLSPolicy{},
		graph.KindClientPolicy:     &v1alpha1.ClientSettingsPolicy{},
		graph.KindProxyPolicy:      &v1alpha1.ProxySettingsPolicy{},
		graph.KindUpstreamPolicy:   &v1alpha1.UpstreamSettingsPolicy{},
		graph.KindRateLimitPolicy:  &v1alpha1.RateLimitPolicy{},
		graph.KindAccessPolicy:     &v1alpha1.AccessPolicy{},
	}
)
