package graph

import (
	"cmp"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// checkAuth refuses what would come out wrong because authentication is the last of
// a request's filters, whatever their order. It takes a rule's filters and one backend's.
func (c compiler) checkAuth(field string, lists ...*routing.Filters) {
	lists = slices.DeleteFunc(lists, func(f *routing.Filters) bool { return f == nil })
	var credentials []string
	for _, f := range lists {
		for _, auth := range f.Auth {
			if credentials = append(credentials, "Authorization"); auth.External != nil {
				credentials = append(append(credentials, "Cookie"), auth.External.RequestHeaders...)
			}
		}
	}
	if len(credentials) == 0 {
		return
	}
	c.guarded = true
	incompatible := func(format string, args ...any) {
		c.refused = cmp.Or(c.refused, faultf(gatewayv1.RouteReasonIncompatibleFilters, format, args...).at("%s", field))
	}
	for _, f := range lists {
		if f.Redirect != nil {
			incompatible("a redirect is answered before any authentication; remove one of the two")
		}
		for _, name := range editedBy(f.RequestHeaders) {
			if slices.ContainsFunc(credentials, func(credential string) bool { return strings.EqualFold(credential, name) }) {
				incompatible("headers are edited before any authentication, which would not see the client's %s; leave that header alone", name)
			}
		}
	}
}

func editedBy(edit *routing.HeaderEdit) []string {
	if edit == nil {
		return nil
	}
	return append(each(slices.Concat(edit.Set, edit.Add), func(h routing.Header) string { return h.Name }), edit.Remove...)
}

// closed returns what stands in for a refused route that has a guard: its matches, which
// answer 500. Otherwise its requests would fall to a wider route, which may be open.
func (rs *rules) closed(why *fault) *rules {
	return &rules{refused: why, matches: each(rs.matches, func(m *match) *match {
		shut := *m
		if m.stream != nil {
			shut.stream = &routing.Stream{Route: m.stream.Route}
		} else {
			shut.Rule = &routing.Rule{Route: m.Route, GRPC: m.GRPC}
		}
		return &shut
	})}
}
