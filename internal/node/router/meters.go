package router

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/nftables"
	"sigs.k8s.io/knftables"

	"github.com/skein-project/skein/internal/ipam"
)

// Outcome is what became of a packet.
type Outcome string

// All outcomes but Forwarded are reasons to drop a packet.
const (
	// Forwarded counts only this node's own pods' packets, and no transit.
	Forwarded    Outcome = "forwarded"
	ForgedSource Outcome = "forged_source"
	OutsideSlice Outcome = "outside_slice"
	NoTunnel     Outcome = "no_tunnel"
	Nobody       Outcome = "nobody_there"
	NotAllowed   Outcome = "not_allowed"
	NoConnection Outcome = "no_connection"
	ClosedPort   Outcome = "closed_port"
)

var (
	// byBlocks are counted in a set, by the blocks of a packet's two addresses. The kernel
	// adds the pairs that it sees, so a project's size costs nothing until its clusters talk.
	byBlocks = []Outcome{Forwarded, NoTunnel, Nobody, NotAllowed, NoConnection, ClosedPort}
	// inTotal have one counter each, because their senders could fill a set with any addresses.
	inTotal = []Outcome{ForgedSource, OutsideSlice}
)

// verdicts are the rules that follow the counting.
var verdicts = map[Outcome][]string{
	NoTunnel: {"drop"}, NotAllowed: {"drop"}, ClosedPort: {"drop"},
	Nobody:       {"meta l4proto tcp reject with tcp reset", "reject"},
	NoConnection: {"meta l4proto tcp reject with tcp reset", "drop"},
}

func (o Outcome) chain() string { return "count-" + string(o) }

// drop returns the statements that count a packet and end its way.
func (o Outcome) drop() string {
	if slices.Contains(inTotal, o) {
		return "counter name " + string(o) + " drop"
	}
	return "goto " + o.chain()
}

func addMeters(tx *knftables.Transaction) {
	for _, outcome := range byBlocks {
		tx.Add(&knftables.Set{
			Name: string(outcome), Type: "ipv4_addr . ipv4_addr",
			Flags: []knftables.SetFlag{knftables.DynamicFlag, knftables.TimeoutFlag}, Timeout: new(24 * time.Hour),
		})
		tx.Add(&knftables.Chain{Name: outcome.chain()})
	}
	for _, outcome := range inTotal {
		tx.Add(&knftables.Counter{Name: string(outcome)})
	}
}

// meters adds the chain of each outcome, with one rule for each size of block.
func (all *items) meters(of []Slice) {
	subnets := map[int][]string{}
	for _, slice := range of {
		if len(slice.Blocks) > 0 {
			subnets[slice.Blocks[0].Bits()] = append(subnets[slice.Blocks[0].Bits()], slice.Subnet.String())
		}
	}
	for _, outcome := range byBlocks {
		var rules []string
		for _, bits := range slices.Sorted(maps.Keys(subnets)) {
			rules = append(rules, fmt.Sprintf("ip daddr { %s } update @%s { ip saddr & %s . ip daddr & %[3]s counter }",
				strings.Join(subnets[bits], ", "), outcome, net.IP(net.CIDRMask(bits, 32))))
		}
		all.chain(outcome.chain(), append(rules, verdicts[outcome]...)...)
	}
}

// Meter counts the packets of one outcome between two blocks, since the router was made.
// One that has not moved for a day starts again.
type Meter struct {
	Outcome Outcome
	// From and To are the first addresses of the blocks. They are invalid where a packet's addresses mean nothing.
	From, To       netip.Addr
	Packets, Bytes uint64
}

// Meters reads the kernel's counts.
func (r *Router) Meters() (meters []Meter, err error) {
	conn, err := nftables.New(nftables.WithNetNSFd(r.ns.Fd()))
	if err != nil {
		return nil, err
	}
	table := &nftables.Table{Name: tableName, Family: nftables.TableFamilyIPv4}
	for _, outcome := range byBlocks {
		elements, err := conn.GetSetElements(&nftables.Set{Table: table, Name: string(outcome)})
		if err != nil {
			return nil, fmt.Errorf("read the counts of %s: %w", outcome, err)
		}
		for _, e := range elements {
			if e.Counter != nil {
				meters = append(meters, Meter{outcome, ipam.FromIP(e.Key[:4]), ipam.FromIP(e.Key[4:]), e.Counter.Packets, e.Counter.Bytes})
			}
		}
	}
	objects, err := conn.GetObjects(table)
	if err != nil {
		return nil, fmt.Errorf("read the counters: %w", err)
	}
	for _, object := range objects {
		if c, ok := object.(*nftables.CounterObj); ok {
			meters = append(meters, Meter{Outcome: Outcome(c.Name), Packets: c.Packets, Bytes: c.Bytes})
		}
	}
	return meters, nil
}
