package resolver

import (
	"context"
	"strings"

	"github.com/miekg/dns"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// lookUp returns the zone that holds a name, or "" if none does, and records
// among which are all of the name's own, and one below it if there is any.
func (r *resolver) lookUp(ctx context.Context, name string) (zone string, records []dns.RR, err error) {
	for _, zone := range []string{v1alpha1.ClusterSetZone + ".", v1alpha1.SliceZone + "."} {
		if dns.IsSubDomain(zone, name) {
			records, err := r.inZone(ctx, zone, name)
			return zone, records, err
		}
	}
	// Each alias is a zone of its own. Aliases come from the orders, which no tenant can edit.
	for _, start := range dns.Split(name) {
		var holders v1alpha1.WorkerServiceImportList
		if err := r.List(ctx, &holders, client.MatchingFields{byAlias: name[start : len(name)-1]}, client.UnsafeDisableDeepCopy); err != nil {
			return "", nil, err
		}
		if len(holders.Items) > 0 {
			def := holders.Items[0].Spec
			records, err := r.ofImport(ctx, name[start:], client.ObjectKey{Namespace: def.ServiceNamespace, Name: def.ServiceName})
			return name[start:], records, err
		}
	}
	return "", nil, nil
}

func (r *resolver) inZone(ctx context.Context, zone, name string) ([]dns.RR, error) {
	labels := dns.SplitDomainName(strings.TrimSuffix(name, zone))
	n := len(labels)
	if n == 0 || labels[n-1] != "svc" {
		return zoneRecords(zone), nil
	}
	var key client.ObjectKey
	if n >= 2 {
		key.Namespace = labels[n-2]
	}
	if n >= 3 {
		key.Name = labels[n-3]
	} else {
		var below mcsv1beta1.ServiceImportList
		if err := r.List(ctx, &below, client.InNamespace(key.Namespace), client.Limit(1)); err != nil || len(below.Items) == 0 {
			return nil, err
		}
		key = client.ObjectKeyFromObject(&below.Items[0])
	}
	return r.ofImport(ctx, key.Name+"."+key.Namespace+".svc."+zone, key)
}

// ofImport returns an import's records under one of its names.
func (r *resolver) ofImport(ctx context.Context, name string, key client.ObjectKey) ([]dns.RR, error) {
	var imp mcsv1beta1.ServiceImport
	if err := r.Get(ctx, key, &imp); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var endpoints discoveryv1.EndpointSliceList
	err := r.List(ctx, &endpoints, client.InNamespace(key.Namespace), client.MatchingFields{byImport: key.Name}, client.UnsafeDisableDeepCopy)
	return serviceRecords(name, &imp, endpoints.Items), err
}
