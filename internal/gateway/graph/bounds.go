package graph

import (
	"encoding/json"
	"regexp"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// Many tenants share an operator and a table, so one route has bounds that its CRD lacks.
const (
	// maxRouteBytes is its room under one parent. The table has a rule once for each of its matches, hostnames and listeners.
	maxRouteBytes = 2 << 20
	// maxClasses is for all of its patterns. Package regexp/syntax can take milliseconds over one wide class.
	maxClasses = 200
)

var characterClass = regexp.MustCompile(`\[|\\[DSWPp]`)

// classesIn counts the character classes of a match's patterns, without parsing them.
func classesIn(spec gatewayv1.HTTPRouteMatch) (n int) {
	count := func(isPattern bool, text string) {
		if isPattern {
			n += len(characterClass.FindAllStringIndex(text, maxClasses+1))
		}
	}
	if path := spec.Path; path != nil {
		count(ptr.Deref(path.Type, "") == gatewayv1.PathMatchRegularExpression, ptr.Deref(path.Value, ""))
	}
	for _, h := range spec.Headers {
		count(ptr.Deref(h.Type, "") == gatewayv1.HeaderMatchRegularExpression, h.Value)
	}
	for _, q := range spec.QueryParams {
		count(ptr.Deref(q.Type, "") == gatewayv1.QueryParamMatchRegularExpression, q.Value)
	}
	return n
}

// overflow says why a route is too large for some sites.
func (rs *rules) overflow(sites map[section][]routing.Site) *fault {
	var copies, size int
	for _, some := range sites {
		copies += len(some)
	}
	for _, m := range rs.matches {
		text, _ := json.Marshal(routing.Entry{Matches: []routing.Match{m.Match}, Stream: m.stream}) // every entry has a form in JSON
		if size += copies * len(text); size > maxRouteBytes {
			return faultf(gatewayv1.RouteReasonUnsupportedValue,
				"with its policies, and once for each hostname and listener, the route takes over %d MiB of the table; split it, or name one listener", maxRouteBytes>>20)
		}
	}
	return nil
}
