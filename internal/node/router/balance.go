package router

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// balance returns the rules of a service's chain, and the sets of clients that they fill.
func balance(s Service) (rules, clientSets []string) {
	endpoints := slices.Compact(slices.SortedFunc(slices.Values(s.Endpoints), netip.AddrPort.Compare))
	if s.Affinity == 0 {
		choices := make([]string, len(endpoints))
		for i, e := range endpoints {
			choices[i] = fmt.Sprintf("%d : %s . %d", i, e.Addr(), e.Port())
		}
		return []string{fmt.Sprintf("meta l4proto %s dnat ip addr . port to numgen random mod %d map { %s }", s.Port.protocol(), len(choices), strings.Join(choices, ", "))}, nil
	}

	// Each endpoint has its own set, so a client moves only if that endpoint
	// goes. The name has no port, so a client meets one pod on all of them.
	var returning, fresh []string
	for i, e := range endpoints {
		set := fmt.Sprintf("clients-%s-%s", s.Port.Addr(), e.Addr())
		send := fmt.Sprintf("update @%s { ip saddr timeout %ds } meta l4proto %s dnat to %s", set, int(s.Affinity.Seconds()), s.Port.protocol(), e)
		clientSets = append(clientSets, set)
		returning = append(returning, fmt.Sprintf("ip saddr @%s %s", set, send))
		fresh = append(fresh, fmt.Sprintf("numgen random mod %d 0 %s", len(endpoints)-i, send))
	}
	return slices.Concat(returning, fresh), clientSets
}
