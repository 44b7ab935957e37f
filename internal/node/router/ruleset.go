package router

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/knftables"

	"github.com/skein-project/skein/internal/ipam"
)

// ruleset is the part of the table that depends on the state. The rest, in
// skeleton, is fixed, so that a change touches only its own elements and chain.
type ruleset struct {
	elements map[element]bool
	// chains maps each service's chain to its rules.
	chains map[string][]string
	// clientSets are the sets in which the kernel remembers clients, for affinity.
	clientSets map[string]bool
}

// element is a member of a set, or of a map if it has a value.
type element struct{ set, key, value string }

// skeleton adds the sets, and the chains that consult them.
func skeleton(tx *knftables.Transaction) {
	const port = "ipv4_addr . inet_proto . inet_service"
	ranges := []knftables.SetFlag{knftables.IntervalFlag}
	tx.Add(&knftables.Set{Name: "slices", Type: "ipv4_addr . ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "system", Type: "ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "elsewhere", Type: "ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "here", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "open", Type: port})
	tx.Add(&knftables.Set{Name: "open-pods", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "limited", Type: port})
	tx.Add(&knftables.Set{Name: "allowed", Type: port + " . ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "hairpins", Type: "ipv4_addr . ipv4_addr"})
	tx.Add(&knftables.Map{Name: "services", Type: port + " : verdict"})

	chain := func(name string, kind knftables.BaseChainType, hook knftables.BaseChainHook, priority knftables.BaseChainPriority, rules ...string) {
		tx.Add(&knftables.Chain{Name: name, Type: &kind, Hook: &hook, Priority: &priority})
		for _, rule := range rules {
			tx.Add(&knftables.Rule{Chain: name, Rule: rule})
		}
	}
	const (
		lane        = `"` + lanePrefix + `*"`
		probe       = `icmp type { echo-request, echo-reply }`
		destination = `ip daddr . meta l4proto . th dport`
	)
	// WireGuard has already tied each source on a lane to its peer. A pod's is tied to it by the route back.
	chain("admit", knftables.FilterType, knftables.PreroutingHook, knftables.RawPriority,
		`iifname != `+lane+` fib saddr . iif oif missing drop`,
		`ip saddr . ip daddr != @slices drop`,
		// Only routers probe. The router that is probed cannot tell a pod from one, so the pod's own does.
		`iifname != `+lane+` ip daddr @system `+probe+` drop`,
		// A gateway keeps no state for transit, because the reply may take the other lane.
		`iifname `+lane+` ip daddr != @here notrack`)
	chain("answer", knftables.FilterType, knftables.InputHook, knftables.FilterPriority,
		`iifname `+lane+` ip saddr @system `+probe+` accept`,
		`drop`)
	chain("probe", knftables.FilterType, knftables.OutputHook, knftables.RawPriority,
		probe+` notrack`)
	chain("translate", knftables.NATType, knftables.PreroutingHook, knftables.DNATPriority,
		destination+` vmap @services`)
	chain("guard", knftables.FilterType, knftables.ForwardHook, knftables.FilterPriority,
		// Nobody is at the address: a service has no endpoints, a pod has gone, or a cluster has left.
		`oifname `+loopback+` ip daddr @elsewhere drop`,
		`oifname `+loopback+` meta l4proto tcp reject with tcp reset`,
		`oifname `+loopback+` reject`,
		`tcp flags & (syn | rst) == syn tcp option maxseg size set rt mtu`,
		// This comes before the state is consulted, so that a source that is struck off loses what it has open.
		`ct direction original `+destination+` @limited `+destination+` . ip saddr != @allowed drop`,
		`ct state untracked,established,related accept`,
		`ct state invalid meta l4proto tcp reject with tcp reset`,
		`ct state invalid drop`,
		`oifname `+lane+` accept`,
		destination+` @open accept`,
		destination+` @limited accept`,
		`ip daddr @open-pods accept`,
		`drop`)
	// A pod that is sent to itself would answer itself, and skip the reverse translation.
	chain("hairpin", knftables.NATType, knftables.PostroutingHook, knftables.SNATPriority,
		`ip saddr . ip daddr @hairpins snat to ct original ip daddr`)
}

func newRuleset(s State) *ruleset {
	rs := &ruleset{elements: map[element]bool{}, chains: map[string][]string{}, clientSets: map[string]bool{}}
	add := func(set, format string, args ...any) {
		rs.elements[element{set: set, key: fmt.Sprintf(format, args...)}] = true
	}
	for _, subnet := range s.Slices {
		add("slices", "%[1]s . %[1]s", subnet)
	}
	if s.System.IsValid() {
		add("system", "%s", s.System)
	}
	for _, prefix := range s.elsewhere() {
		add("elsewhere", "%s", prefix)
	}
	for _, pod := range s.Pods {
		for _, a := range pod.Addresses {
			add("here", "%s", a.Addr)
			add("hairpins", "%[1]s . %[1]s", a.Addr)
			if a.Open {
				add("open-pods", "%s", a.Addr)
			}
		}
	}
	for _, port := range s.Open {
		add("open", "%s", port.join(" . "))
	}
	for port, sources := range s.Limited {
		add("limited", "%s", port.join(" . "))
		for _, source := range ipam.Outermost(sources) {
			add("allowed", "%s . %s", port.join(" . "), source)
		}
	}
	for _, service := range s.Services {
		if len(service.Endpoints) == 0 {
			continue // nobody is at its address, so clients are refused
		}
		if service.Inbound {
			add("here", "%s", service.Port.Addr())
		}
		chain := "service-" + service.Port.join("-")
		rules, clientSets := balance(service)
		rs.chains[chain] = rules
		for _, set := range clientSets {
			rs.clientSets[set] = true
		}
		rs.elements[element{"services", service.Port.join(" . "), "goto " + chain}] = true
	}
	return rs
}

func (p Port) protocol() string { return strings.ToLower(string(p.Protocol)) }

func (p Port) join(separator string) string {
	return fmt.Sprint(p.Addr().String(), separator, p.protocol(), separator, p.Port())
}

// setRules changes the table in one transaction, so no packet sees half of it.
// Connections survive even a whole reload: their state is in conntrack.
func (r *Router) setRules(ctx context.Context, want *ruleset) error {
	tx, have := r.nft.NewTransaction(), r.loaded
	if have != nil {
		if have.change(tx, want); tx.NumOperations() == 0 {
			return nil
		}
	}
	r.loaded = nil
	err := r.ns.Do(func() error {
		if have != nil {
			return r.nft.Run(ctx, tx)
		}
		return r.reload(ctx, want)
	})
	if err == nil {
		r.loaded = want
	}
	return err
}

// reload replaces whatever the table holds, but for the clients that the kernel has remembered.
func (r *Router) reload(ctx context.Context, want *ruleset) error {
	old, err := r.nft.ListAll(ctx)
	if err != nil && !knftables.IsNotFound(err) {
		return err
	}
	tx := r.nft.NewTransaction()
	tx.Add(&knftables.Table{})
	tx.Flush(&knftables.Table{})
	for _, name := range old["map"] {
		tx.Delete(&knftables.Map{Name: name})
	}
	for _, name := range old["set"] {
		if !want.clientSets[name] {
			tx.Delete(&knftables.Set{Name: name})
		}
	}
	for _, name := range old["chain"] {
		tx.Delete(&knftables.Chain{Name: name})
	}
	skeleton(tx)
	new(ruleset).change(tx, want)
	if err := r.nft.Run(ctx, tx); err != nil {
		return err
	}
	// These exist only once a rule has made the kernel load conntrack.
	return setSysctls(map[string]string{
		// Only a SYN starts a connection, so one that was forgotten stays ended.
		"netfilter/nf_conntrack_tcp_loose": "0",
		// A late segment of a known connection is not invalid, and must not cause a reset.
		"netfilter/nf_conntrack_tcp_be_liberal": "1",
	})
}

// change adds the steps from rs to want. A chain or a set must exist for as long as anything names it.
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
	for name := range want.clientSets {
		if !rs.clientSets[name] {
			tx.Add(&knftables.Set{Name: name, Type: "ipv4_addr", Flags: []knftables.SetFlag{knftables.DynamicFlag, knftables.TimeoutFlag}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.chains)) {
		if rules := want.chains[name]; !slices.Equal(rules, rs.chains[name]) {
			tx.Add(&knftables.Chain{Name: name})
			tx.Flush(&knftables.Chain{Name: name})
			for _, rule := range rules {
				tx.Add(&knftables.Rule{Chain: name, Rule: rule})
			}
		}
	}
	for name := range rs.clientSets {
		if !want.clientSets[name] {
			tx.Delete(&knftables.Set{Name: name})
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
