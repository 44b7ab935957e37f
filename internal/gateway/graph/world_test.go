package graph

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// world is a Graph, and the table that its edits add up to for the Gateway shop/edge.
type world struct {
	*Graph
	table      map[string]routing.Entry
	generation int64
}

func newWorld(objects ...string) *world {
	w := &world{Graph: New(), table: map[string]routing.Entry{}}
	w.set(objects...)
	return w
}

// set takes objects as "KIND NAMESPACE/NAME FIELDS", and flushes. With no fields, the object is deleted.
func (w *world) set(objects ...string) Changes {
	for _, text := range objects {
		w.generation++
		kind, rest, _ := strings.Cut(text, " ")
		setters[kind](w, kind, rest)
	}
	changes := w.Flush()
	if _, ours := w.Gateway(edge); !ours {
		clear(w.table)
	}
	maps.Copy(w.table, changes.Tables[edge].Put)
	for _, key := range changes.Tables[edge].Delete {
		delete(w.table, key)
	}
	return changes
}

type setter func(w *world, kind, text string)

var setters = map[string]setter{
	KindClass:            typed((*Graph).SetClass),
	KindGateway:          typed((*Graph).SetGateway),
	KindListenerSet:      typed((*Graph).SetListenerSet),
	KindAuthFilter:       typed((*Graph).SetFilter),
	kindProxy:            typed((*Graph).SetProxy),
	kindSecret:           typed((*Graph).SetSecret),
	kindConfigMap:        typed((*Graph).SetConfigMap),
	kindService:          typed((*Graph).SetService),
	kindImport:           typed((*Graph).SetImport),
	"ReferenceGrant":     typed((*Graph).SetGrant),
	"Namespace":          typed((*Graph).SetNamespace),
	"EndpointSlice":      typed((*Graph).SetSlice),
	KindHTTPRoute:        untyped[gatewayv1.HTTPRoute](setRoute),
	KindGRPCRoute:        untyped[gatewayv1.GRPCRoute](setRoute),
	KindTLSRoute:         untyped[gatewayv1.TLSRoute](setRoute),
	KindTCPRoute:         untyped[gatewayv1.TCPRoute](setRoute),
	KindUDPRoute:         untyped[gatewayv1.UDPRoute](setRoute),
	KindBackendTLSPolicy: untyped[gatewayv1.BackendTLSPolicy]((*Graph).SetPolicy),
	KindClientPolicy:     untyped[v1alpha1.ClientSettingsPolicy]((*Graph).SetPolicy),
	KindProxyPolicy:      untyped[v1alpha1.ProxySettingsPolicy]((*Graph).SetPolicy),
	KindUpstreamPolicy:   untyped[v1alpha1.UpstreamSettingsPolicy]((*Graph).SetPolicy),
	KindRateLimitPolicy:  untyped[v1alpha1.RateLimitPolicy]((*Graph).SetPolicy),
	KindAccessPolicy:     untyped[v1alpha1.AccessPolicy]((*Graph).SetPolicy),
}

func setRoute(g *Graph, id Ref, obj metav1.Object) { g.SetRoute(id, RouteOf(obj)) }

func typed[T any, P object[T]](set func(*Graph, Name, P)) setter {
	return func(w *world, _, text string) {
		name, obj := parse[T, P](text, w.generation)
		set(w.Graph, name, obj)
	}
}

func untyped[T any, P object[T]](set func(*Graph, Ref, metav1.Object)) setter {
	return func(w *world, kind, text string) {
		if name, obj := parse[T, P](text, w.generation); obj == nil {
			set(w.Graph, Ref{kind, name}, nil)
		} else {
			set(w.Graph, Ref{kind, name}, obj)
		}
	}
}

func parse[T any, P object[T]](text string, generation int64) (Name, P) {
	id, fields, _ := strings.Cut(text, " ")
	name := parseName(id)
	if fields == "" {
		return name, nil
	}
	obj := P(new(T))
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), obj); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	obj.SetNamespace(name.Namespace)
	obj.SetName(name.Name)
	obj.SetGeneration(generation)
	return name, obj
}

func parseName(id string) Name {
	namespace, name, _ := strings.Cut(id, "/")
	return Name{Namespace: namespace, Name: name}
}

// conditions returns those of an object, given as "KIND NAMESPACE/NAME", and of all its listeners, parents or ancestors.
func (w *world) conditions(object string) (all []metav1.Condition) {
	kind, name, _ := strings.Cut(object, " ")
	id := Ref{kind, parseName(name)}
	var parents []gatewayv1.RouteParentStatus
	switch r, p := w.routes[id], w.policies[id]; {
	case r != nil:
		parents, _ = w.RouteParents(kind, r.spec)
	case p != nil:
		parents, _ = w.PolicyAncestors(kind, p)
	case w.parents[id] != nil:
		if all = []metav1.Condition{w.parents[id].accepted}; kind == KindGateway {
			all = append([]metav1.Condition{w.gateways[id.Name].state.Accepted}, w.gateways[id.Name].state.remarks...)
		}
		for _, l := range w.parents[id].listenerStates() {
			all = append(all, l.status(true).Conditions...)
		}
	}
	for _, parent := range parents {
		all = append(all, parent.Conditions...)
	}
	return all
}

// remarks lists the reasons of an object's conditions, but for those that only say that all is well.
func (w *world) remarks(object string) string {
	return reasons(slices.DeleteFunc(w.conditions(object), func(c metav1.Condition) bool { return c.Reason == c.Type })...)
}

// json returns an entry as a proxy gets it, less the quotes.
func (w *world) json(key string) string {
	entry, ok := w.table[key]
	if !ok {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // every entry has a form in JSON
	return strings.ReplaceAll(strings.TrimSpace(text.String()), `"`, "")
}

// keys returns the rest of each key that has the prefix, sorted.
func (w *world) keys(prefix string) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(w.table)) {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			keys = append(keys, rest)
		}
	}
	return keys
}

// statuses describes all that would be written to each object that has a status.
func (w *world) statuses() map[Ref]string {
	statuses := map[Ref]string{}
	for _, id := range slices.Concat(slices.Collect(maps.Keys(w.routes)), slices.Collect(maps.Keys(w.policies)), slices.Collect(maps.Keys(w.parents))) {
		if conditions := w.conditions(id.String()); len(conditions) > 0 {
			statuses[id] = fmt.Sprint(conditions)
		}
		if p := w.parents[id]; p != nil {
			statuses[id] += fmt.Sprint(each(p.listenerStates(), func(l listenerState) int32 { return l.routes }))
		}
	}
	return statuses
}

// reasons lists the reasons of conditions, with "!" before those that are not true.
func reasons(conditions ...metav1.Condition) string {
	var words []string
	for _, c := range conditions {
		if isTrue(c) {
			words = append(words, c.Reason)
		} else {
			words = append(words, "!"+c.Reason)
		}
	}
	return strings.Join(words, " ")
}
