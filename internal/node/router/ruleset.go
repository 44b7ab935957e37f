package router

import (
	"fmt"
	"strings"

	"github.com/vishvananda/netlink"
	"sigs.k8s.io/knftables"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

const (
	anyLane     = `"` + lanePrefix + `*"`
	destination = `ip daddr . meta l4proto . th dport`
	// markChain sets each slice's DSCP and traffic class.
	markChain = "mark-slices"
)

// skeleton adds the part of the table that is fixed: the sets, and the chains that consult them.
func skeleton(tx *knftables.Transaction) {
	const port = "ipv4_addr . inet_proto . inet_service"
	ranges := []knftables.SetFlag{knftables.IntervalFlag}
	tx.Add(&knftables.Set{Name: "slices", Type: "ipv4_addr . ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "system", Type: "ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "blocks", Type: "ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "elsewhere", Type: "ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "here", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "draining", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "open", Type: port})
	tx.Add(&knftables.Set{Name: "open-pods", Type: "ipv4_addr"})
	tx.Add(&knftables.Set{Name: "limited", Type: port})
	tx.Add(&knftables.Set{Name: "allowed", Type: port + " . ipv4_addr", Flags: ranges})
	tx.Add(&knftables.Set{Name: "hairpins", Type: "ipv4_addr . ipv4_addr"})
	tx.Add(&knftables.Map{Name: "counts", Type: port + " : mark"})
	tx.Add(&knftables.Map{Name: "pickers", Type: "mark : verdict"})
	tx.Add(&knftables.Map{Name: "endpoints", Type: port + " . mark : ipv4_addr . inet_service"})
	tx.Add(&knftables.Map{Name: "sticky", Type: port + " : verdict"})
	tx.Add(&knftables.Chain{Name: markChain})
	addMeters(tx)

	chain := func(name string, kind knftables.BaseChainType, hook knftables.BaseChainHook, priority knftables.BaseChainPriority, rules ...string) {
		tx.Add(&knftables.Chain{Name: name, Type: &kind, Hook: &hook, Priority: &priority})
		for _, rule := range rules {
			tx.Add(&knftables.Rule{Chain: name, Rule: rule})
		}
	}
	const probe = `icmp type { echo-request, echo-reply }`
	// WireGuard has already tied each source on a lane to its peer. A pod's is tied to it by the route back.
	chain("admit", knftables.FilterType, knftables.PreroutingHook, knftables.RawPriority,
		`iifname != `+anyLane+` fib saddr . iif oif missing `+ForgedSource.drop(),
		`ip saddr . ip daddr != @slices `+OutsideSlice.drop(),
		// Only routers probe. The router that is probed cannot tell a pod from one, so the pod's own does.
		`iifname != `+anyLane+` ip daddr @system `+probe+` drop`,
		// A gateway keeps no state for transit, because the reply may take the other lane.
		`iifname `+anyLane+` ip daddr != @here notrack`)
	var answer []string
	for lane := range v1alpha1.Lanes {
		// The answer inherits the mark, and so goes back by the lane that is being probed.
		answer = append(answer, fmt.Sprintf(`iifname %q ip saddr @system %s meta mark set %d accept`, LaneName(lane), probe, LaneMark(lane)))
	}
	chain("answer", knftables.FilterType, knftables.InputHook, knftables.FilterPriority, append(answer, `drop`)...)
	chain("probe", knftables.FilterType, knftables.OutputHook, knftables.RawPriority,
		probe+` notrack`,
		fmt.Sprint(`icmp type echo-reply ip saddr @draining ip dscp set `, DrainingTOS>>2))
	chain("translate", knftables.NATType, knftables.PreroutingHook, knftables.DNATPriority,
		`meta mark set `+destination+` map @counts meta mark vmap @pickers`,
		destination+` vmap @sticky`)
	chain("guard", knftables.FilterType, knftables.ForwardHook, knftables.FilterPriority,
		`oifname `+loopback+` ip daddr @elsewhere `+NoTunnel.drop(),
		// Nobody is at the address: a service has no endpoints, a pod has gone, or a cluster has left.
		`oifname `+loopback+` `+Nobody.drop(),
		`tcp flags & (syn | rst) == syn tcp option maxseg size set rt mtu`,
		// This comes before the state is consulted, so that a source that is struck off loses what it has open.
		`ct direction original `+destination+` @limited `+destination+` != @open `+destination+` . ip saddr != @allowed `+NotAllowed.drop(),
		`ct state untracked,established,related accept`,
		`ct state invalid `+NoConnection.drop(),
		`oifname `+anyLane+` accept`,
		destination+` @open accept`,
		destination+` @limited accept`,
		`ip daddr @open-pods accept`,
		ClosedPort.drop())
	chain("passed", knftables.FilterType, knftables.ForwardHook, knftables.FilterPriority+"+10",
		`ct state != untracked jump `+Forwarded.chain(),
		`jump `+markChain)
	// A pod that is sent to itself would answer itself, and skip the reverse translation.
	chain("hairpin", knftables.NATType, knftables.PostroutingHook, knftables.SNATPriority,
		`ip saddr . ip daddr @hairpins snat to ct original ip daddr`)
}

// baseItems returns what a state puts in the table, but for its imports.
func baseItems(s State) (all items) {
	var marks []string
	for _, slice := range s.Slices {
		all.element("slices", fmt.Sprintf("%[1]s . %[1]s", slice.Subnet))
		for _, block := range slice.Blocks {
			all.element("blocks", block.String())
		}
		if slice.DSCP != "" {
			class := strings.Replace(strings.ToLower(string(slice.DSCP)), "default", "cs0", 1)
			marks = append(marks, fmt.Sprintf("ip saddr %s iifname != %s ip dscp set %s", slice.Subnet, anyLane, class))
		}
		if slice.Class != 0 {
			marks = append(marks, fmt.Sprintf("ip daddr %s ip daddr != @blocks meta priority set %s", slice.Subnet, netlink.HandleStr(slice.Class)))
		}
	}
	all.chain(markChain, marks...)
	all.meters(s.Slices)
	if s.System.IsValid() {
		all.element("system", s.System.String())
	}
	for _, addr := range s.Draining {
		all.element("draining", addr.String())
	}
	for _, prefix := range ipam.Outermost(s.Elsewhere) {
		all.element("elsewhere", prefix.String())
	}
	for _, pod := range s.Pods {
		for _, a := range pod.Addresses {
			all.element("here", a.Addr.String())
			all.element("hairpins", fmt.Sprintf("%[1]s . %[1]s", a.Addr))
			if a.Open {
				all.element("open-pods", a.Addr.String())
			}
		}
	}
	return all
}

func importItems(imp Import) (all items) {
	for _, port := range imp.Open {
		all.element("open", port.join(" . "))
	}
	for port, sources := range imp.Limited {
		all.element("limited", port.join(" . "))
		for _, source := range sources {
			all.element("allowed", port.join(" . ")+" . "+source.String())
		}
	}
	for _, service := range imp.Services {
		if len(service.Endpoints) == 0 {
			continue // nobody is at its address, so clients are refused
		}
		if service.Inbound {
			all.element("here", service.Port.Addr().String())
		}
		all.balance(service)
	}
	return all
}

func (p Port) protocol() string { return strings.ToLower(string(p.Protocol)) }

func (p Port) join(separator string) string {
	return fmt.Sprint(p.Addr().String(), separator, p.protocol(), separator, p.Port())
}
