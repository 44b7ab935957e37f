package graph

import (
	"cmp"
	"net/netip"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// sliceOwners returns the Service and the ServiceImport whose endpoints a slice says it holds.
func sliceOwners(slice *discoveryv1.EndpointSlice) []Ref {
	if slice == nil || slice.AddressType == discoveryv1.AddressTypeFQDN {
		return nil
	}
	var owners []Ref
	if name := slice.Labels[discoveryv1.LabelServiceName]; name != "" {
		owners = append(owners, Ref{kindService, Name{Namespace: slice.Namespace, Name: name}})
	}
	if name := slice.Labels[mcsv1beta1.LabelServiceName]; name != "" {
		owners = append(owners, Ref{kindImport, Name{Namespace: slice.Namespace, Name: name}})
	}
	return owners
}

// endpoints returns a backend's ready endpoints, sorted. With none, it falls
// back as kube-proxy does, on those that are terminating but still serve.
func (g *Graph) endpoints(b backend) []routing.Endpoint {
	portName := g.services[b.Ref].ports[b.port].name
	var ready, draining []routing.Endpoint
	for name := range g.slicesOf[b.Ref] {
		slice := g.slices[name]
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return p.Port != nil && ptr.Deref(p.Name, "") == portName })
		if i < 0 {
			continue
		}
		for _, e := range slice.Endpoints {
			if len(e.Addresses) == 0 {
				continue
			}
			address, err := netip.ParseAddr(e.Addresses[0]) // the API gives no meaning to the others
			if err != nil {
				continue
			}
			endpoint := routing.Endpoint{Address: address, Port: *slice.Ports[i].Port, Cluster: slice.Labels[mcsv1beta1.LabelSourceCluster]}
			switch c := e.Conditions; {
			case ptr.Deref(c.Ready, true):
				ready = append(ready, endpoint)
			case ptr.Deref(c.Serving, true) && ptr.Deref(c.Terminating, false):
				draining = append(draining, endpoint)
			}
		}
	}
	if len(ready) == 0 {
		ready = draining
	}
	// A pod with both families is in two slices, and is one endpoint.
	if slices.ContainsFunc(ready, func(e routing.Endpoint) bool { return e.Address.Is4() }) {
		ready = slices.DeleteFunc(ready, func(e routing.Endpoint) bool { return !e.Address.Is4() })
	}
	slices.SortFunc(ready, func(a, b routing.Endpoint) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Port, b.Port), cmp.Compare(a.Cluster, b.Cluster))
	})
	return slices.Compact(ready)
}
