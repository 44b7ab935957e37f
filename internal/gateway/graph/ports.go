package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// port is a number, for TCP or for UDP.
type port struct {
	number int32
	udp    bool
}

func (l *listener) socket() port { return port{l.port, l.protocol == routing.UDP} }

// sharePorts closes the listeners that conflict, and returns the ports of the rest. An earlier
// parent beats a later one. Within a parent the standard allows no winner, so both are closed.
func sharePorts(parents []*parent) []routing.Port {
	taken := map[port]map[string]*listener{}
	for _, p := range parents {
		open := slices.DeleteFunc(slices.Clone(p.listeners), func(l *listener) bool { return !l.open() })
		for _, l := range open {
			for _, some := range taken[l.socket()] {
				l.refused = cmp.Or(conflict(l, taken[l.socket()][l.hostname]), conflict(l, some))
				break // all on one socket speak alike
			}
		}
		open = slices.DeleteFunc(open, func(l *listener) bool { return !l.open() })
		for _, l := range open {
			for _, other := range open {
				if other != l && l.refused == nil && other.socket() == l.socket() {
					l.refused = conflict(l, other)
				}
			}
		}
		for _, l := range open {
			if l.open() {
				if taken[l.socket()] == nil {
					taken[l.socket()] = map[string]*listener{}
				}
				taken[l.socket()][l.hostname] = l
			}
		}
	}
	var ports []routing.Port
	for _, byHost := range taken {
		markOverlaps(byHost)
		ports = append(ports, portOf(slices.Collect(maps.Values(byHost))))
	}
	slices.SortFunc(ports, func(a, b routing.Port) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Protocol, b.Protocol))
	})
	return ports
}

// conflict says why a listener cannot stand beside another on its socket. It names
// neither the other nor its protocol, since that may be in a namespace which the reader cannot see.
func conflict(l, other *listener) *fault {
	bySNI := func(l *listener) bool { return l.protocol == routing.HTTPS || l.protocol == routing.TLS }
	switch {
	case other == nil:
		return nil
	case l.protocol != other.protocol && (!bySNI(l) || !bySNI(other)):
		return faultf(gatewayv1.ListenerReasonProtocolConflict, "%s: another listener of the Gateway has port %d, for another protocol; use another port", l.field, l.port)
	case l.hostname == other.hostname:
		return faultf(gatewayv1.ListenerReasonHostnameConflict, "%s: another listener of the Gateway has this port and hostname; change one of them", l.field)
	}
	return nil
}

func portOf(listeners []*listener) routing.Port {
	has := func(protocol routing.Protocol) bool {
		return slices.ContainsFunc(listeners, func(l *listener) bool { return l.protocol == protocol })
	}
	if has(routing.TLS) {
		return routing.Port{Number: listeners[0].port, Protocol: routing.TLS, WithHTTPS: has(routing.HTTPS)}
	}
	return routing.Port{Number: listeners[0].port, Protocol: listeners[0].protocol}
}

// markOverlaps finds the listeners of one port between which a client may reuse a connection.
func markOverlaps(byHost map[string]*listener) {
	for host, l := range byHost {
		for l.terminates() && host != routing.AnyHost {
			if _, rest, ok := strings.Cut(strings.TrimPrefix(host, "*."), "."); ok {
				host = "*." + rest
			} else {
				host = routing.AnyHost
			}
			if wider := byHost[host]; wider != nil && wider.terminates() {
				l.overlaps, wider.overlaps = true, true
			}
		}
	}
}
