package record

import (
	"fmt"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dnsname"
)

// Routes maps each canonical zone to the sorted names of the integrations that have it.
type Routes map[string][]string

// Route is where a record goes. The zero value is nowhere.
type Route struct {
	Zone         string
	Integrations []string
}

// NewRoutes returns the routes of some integrations. One that is being deleted has none.
func NewRoutes(integrations []v1alpha1.DNSIntegration) Routes {
	routes := Routes{}
	for i := range integrations {
		if in := &integrations[i]; in.DeletionTimestamp.IsZero() {
			for _, zone := range Zones(in) {
				routes[zone] = append(routes[zone], in.Name)
			}
		}
	}
	for _, names := range routes {
		slices.Sort(names)
	}
	return routes
}

// Zones returns an integration's zones, canonical, sorted and distinct.
func Zones(in *v1alpha1.DNSIntegration) []string {
	zones := make([]string, len(in.Spec.Zones))
	for i, zone := range in.Spec.Zones {
		zones[i] = dnsname.Canonical(zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// Find routes a record to the zone that it names, or else to the longest that
// holds its name; and there to the integration that it names, or else to all.
func (r Routes) Find(spec *v1alpha1.DNSRecordSpec) Route {
	if zone := dnsname.Canonical(spec.Zone); zone != "" {
		return r.at(zone, spec.Integration)
	}
	for zone := FQDN(spec); zone != ""; zone = Parent(zone) {
		if route := r.at(zone, spec.Integration); route.Zone != "" {
			return route
		}
	}
	return Route{}
}

func (r Routes) at(zone, only string) Route {
	switch names := r[zone]; {
	case only == "" && len(names) > 0:
		return Route{Zone: zone, Integrations: names}
	case slices.Contains(names, only):
		return Route{Zone: zone, Integrations: []string{only}}
	}
	return Route{}
}

// Unrouted explains why [Routes.Find] sends a record nowhere, and what to do about it.
func Unrouted(spec *v1alpha1.DNSRecordSpec) string {
	zone, fix := "a zone that holds "+FQDN(spec), ", or set spec.zone if spec.name is relative"
	if spec.Zone != "" {
		zone, fix = "the zone "+dnsname.Canonical(spec.Zone), ""
	}
	if spec.Integration != "" {
		return fmt.Sprintf("there is no DNSIntegration %s with %s; create it, add the zone to its spec.zones, or change spec.integration", spec.Integration, zone)
	}
	return fmt.Sprintf("no DNSIntegration has %s; add it to spec.zones of one%s", zone, fix)
}
