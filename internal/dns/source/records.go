package source

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// wanted is the records that a Gateway should have.
type wanted struct {
	// specs holds them by name. A nil one stays as it is, if it exists: the
	// status that would decide it is missing, and that is no reason to take a site down.
	specs map[string]*v1alpha1.DNSRecordSpec
	// homeless are the accepted hostnames that are in no zone, sorted.
	homeless []string
}

// wantedRecords returns the records for a Gateway's [hostnames], one for each address family and integration.
func wantedRecords(gw *gatewayv1.Gateway, hosts map[string]bool, routes record.Routes) wanted {
	w := wanted{specs: map[string]*v1alpha1.DNSRecordSpec{}}
	targets := targetsOf(gw)
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		route := routes.Find(&v1alpha1.DNSRecordSpec{Name: host})
		if route.Zone == "" && hosts[host] {
			w.homeless = append(w.homeless, host)
		}
		for _, integration := range route.Integrations {
			for _, recordType := range []string{"A", "AAAA", "CNAME"} {
				name := recordName(gw, host, integration, recordType)
				if !hosts[host] || len(targets) == 0 {
					w.specs[name] = nil
				} else if values := targets[recordType]; len(values) > 0 {
					w.specs[name] = &v1alpha1.DNSRecordSpec{Name: host, RecordType: recordType, Targets: values, Integration: integration}
				}
			}
		}
	}
	return w
}

// recordName gives an A record and a CNAME the same name, so that a change from
// one to the other is an edit, which the engine makes with no gap.
func recordName(gw *gatewayv1.Gateway, host, integration, recordType string) string {
	if rest, ok := strings.CutPrefix(host, "*"); ok {
		host = "wildcard-" + rest // no hostname has a label that ends in a hyphen
	}
	parts := []string{gw.Name, host, integration}
	if recordType == "AAAA" {
		parts = append(parts, "v6")
	}
	return kube.UniqueName(parts...)
}

// targetsOf returns a Gateway's addresses by record type. A CNAME stands alone
// and has one target, so it is used only where there is no IP address.
func targetsOf(gw *gatewayv1.Gateway) map[string][]string {
	targets := map[string][]string{}
	var aliases []string
	for _, address := range gw.Status.Addresses {
		if addr, err := netip.ParseAddr(address.Value); err == nil {
			recordType := "AAAA"
			if addr = addr.Unmap(); addr.Is4() {
				recordType = "A"
			}
			targets[recordType] = append(targets[recordType], addr.String())
		} else if ptr.Deref(address.Type, gatewayv1.IPAddressType) == gatewayv1.HostnameAddressType {
			aliases = append(aliases, record.Name(address.Value))
		}
	}
	for recordType, values := range targets {
		slices.Sort(values)
		targets[recordType] = slices.Compact(values)
	}
	if len(targets) == 0 && len(aliases) > 0 {
		targets["CNAME"] = []string{slices.Min(aliases)}
	}
	return targets
}
