package router

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"sigs.k8s.io/knftables"
)

// ruleset is the part of the table that depends on the state. The rest, in
// skeleton, is fixed, so that a change touches only its own elements and chain.
type ruleset struct {
	elements map[element]bool
	// chains maps each service's chain to its one rule.
	chains map[string]string
}

// element is a member of a set, or of a map if it has a value.
type element struct{ set, key, value string }

// skeleton adds the sets, and the chains that consult them.
func skeleton(tx *knftables.Transaction) {
	const port = "ipv4_addr . inet_proto . inet_service"
	tx.Add(&knftables.Set{Name: "senders", Type: "ifname . ipv4_addr"})
	tx.Add(&knftables.Set{Name: "slices", Type: "ipv4_addr . ipv4_addr", Flags: []knftables.SetFlag{knftables.IntervalFlag}})
	tx.Add(&knftables.Set{Name: "here", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "open", Type: port})
	tx.Add(&knftables.Set{Name: "hairpins", Type: "ipv4_addr . ipv4_addr"})
	tx.Add(&knftables.Map{Name: "services", Type: port + " : verdict"})

	chain := func(name string, kind knftables.BaseChainType, hook knftables.BaseChainHook, priority knftables.BaseChainPriority, rules ...string) {
		tx.Add(&knftables.Chain{Name: name, Type: &kind, Hook: &hook, Priority: &priority})
		for _, rule := range rules {
			tx.Add(&knftables.Rule{Chain: name, Rule: rule})
		}
	}
	// WireGuard has already tied each source on a lane to its peer.
	chain("admit", knftables.FilterType, knftables.PreroutingHook, knftables.RawPriority,
		`iifname != "`+lanePrefix+`*" iifname . ip saddr != @senders drop`,
		`ip saddr . ip daddr != @slices drop`,
		// A gateway keeps no state for transit, because the reply may take the other lane.
		`iifname "`+lanePrefix+`*" ip daddr != @here notrack`)
	chain("translate", knftables.NATType, knftables.PreroutingHook, knftables.DNATPriority,
		`ip daddr . meta l4proto . th dport vmap @services`)
	chain("guard", knftables.FilterType, knftables.ForwardHook, knftables.FilterPriority,
		`ct state untracked,established,related accept`,
		`ct state invalid drop`,
		`oifname "`+lanePrefix+`*" accept`,
		`ip daddr . meta l4proto . th dport @open accept`,
		`drop`)
	// A pod that is sent to itself would answer itself, and skip the reverse translation.
	chain("hairpin", knftables.NATType, knftables.PostroutingHook, knftables.SNATPriority,
		`ip saddr . ip daddr @hairpins snat to ct original ip daddr`)
}

func newRuleset(s State) *ruleset {
	rs := &ruleset{elements: map[element]bool{}, chains: map[string]string{}}
	add := func(set, format string, args ...any) {
		rs.elements[element{set: set, key: fmt.Sprintf(format, args...)}] = true
	}
	for _, subnet := range s.Slices {
		add("slices", "%[1]s . %[1]s", subnet)
	}
	for _, pod := range s.Pods {
		for _, a := range pod.Addresses {
			add("senders", "%q . %s", pod.linkName(), a.Addr)
			add("here", "%s", a.Addr)
			add("hairpins", "%[1]s . %[1]s", a.Addr)
		}
	}
	for _, port := range s.Open {
		add("open", "%s", port.join(" . "))
	}
	for _, service := range s.Services {
		if len(service.Endpoints) == 0 {
			continue // no route leads to its address, so clients fail at once
		}
		if service.Inbound {
			add("here", "%s", service.Port.Addr())
		}
		chain := "service-" + service.Port.join("-")
		rs.chains[chain] = balance(service.Port, service.Endpoints)
		rs.elements[element{"services", service.Port.join(" . "), "goto " + chain}] = true
	}
	return rs
}

func (p Port) protocol() string { return strings.ToLower(string(p.Protocol)) }

func (p Port) join(separator string) string {
	return fmt.Sprint(p.Addr().String(), separator, p.protocol(), separator, p.Port())
}

func balance(port Port, endpoints []netip.AddrPort) string {
	choices := make([]string, len(endpoints))
	for i, e := range slices.SortedFunc(slices.Values(endpoints), netip.AddrPort.Compare) {
		choices[i] = fmt.Sprintf("%d : %s . %d", i, e.Addr(), e.Port())
	}
	return fmt.Sprintf("meta l4proto %s dnat ip addr . port to numgen random mod %d map { %s }", port.protocol(), len(choices), strings.Join(choices, ", "))
}

// setRules changes the table in one transaction, so no packet sees half of it.
// Connections survive even a whole reload: their state is in conntrack.
func (r *Router) setRules(ctx context.Context, want *ruleset) error {
	tx, have := r.nft.NewTransaction(), r.loaded
	if have == nil {
		tx.Add(&knftables.Table{}) // so that there is one to delete
		tx.Delete(&knftables.Table{})
		tx.Add(&knftables.Table{})
		skeleton(tx)
		have = &ruleset{}
	}
	have.change(tx, want)
	if tx.NumOperations() == 0 {
		return nil
	}
	r.loaded = nil
	if err := r.ns.Do(func() error { return r.nft.Run(ctx, tx) }); err != nil {
		return err
	}
	r.loaded = want
	return nil
}

// change adds the steps from rs to want. A chain must exist for as long as an element names it.
func (rs *ruleset) change(tx *knftables.Transaction, want *ruleset) {
	for e := range rs.elements {
		if !want.elements[e] {
			tx.Delete(e.object())
		}
	}
	for name := range rs.chains {
		if _, ok := want.chains[name]; !ok {
			tx.Flush(&knftables.Chain{Name: name})
			tx.Delete(&knftables.Chain{Name: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.chains)) {
		if rule := want.chains[name]; rule != rs.chains[name] {
			tx.Add(&knftables.Chain{Name: name})
			tx.Flush(&knftables.Chain{Name: name})
			tx.Add(&knftables.Rule{Chain: name, Rule: rule})
		}
	}
	for e := range want.elements {
		if !rs.elements[e] {
			tx.Add(e.object())
		}
	}
}

func (e element) object() *knftables.Element {
	if e.value == "" {
		return &knftables.Element{Set: e.set, Key: []string{e.key}}
	}
	return &knftables.Element{Map: e.set, Key: []string{e.key}, Value: []string{e.value}}
}
