package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	// drainTime lets other clusters' nodes see that a lane is draining. They probe at least every second.
	drainTime = 3 * time.Second
	// proveTime covers a handshake between two nodes that must be tried again, which WireGuard does after 5 s.
	proveTime = 6 * time.Second
	// standoffTime is how long lane 0 stays drained while it waits for lane 1.
	standoffTime = 30 * time.Second
)

// Situation is all that a cluster's lanes depend on.
type Situation struct {
	Now     time.Time
	Orders  v1alpha1.WorkerOrdersSpec
	Current []v1alpha1.GatewayNode
	Nodes   []Node
	// HubAway means that other clusters would not hear of a change.
	HubAway bool
}

// LaneStep is the next state of the lanes.
type LaneStep struct {
	Gateways []v1alpha1.GatewayNode
	// Wait says what holds a change up, and Recheck when that ends, if only time does.
	Wait    string
	Recheck time.Duration
}

type lanes [v1alpha1.Lanes]v1alpha1.GatewayNode

// Lanes gives each lane a gateway, and takes a move or new keys one step further.
//
// A lane whose node is lost moves at once. Any other change would drop packets, so the lane
// is drained, changed and proved, while the other lane, which must work, carries its traffic.
func Lanes(s Situation) (step LaneStep) {
	all := lanes{{Lane: 0}, {Lane: 1}}
	for _, g := range s.Current {
		all[g.Lane] = g
	}
	for lane := range v1alpha1.Lanes {
		holder, exists := s.node(all[lane].Node)
		name := s.best(lane, all[lane].Node, all[lane.Other()].Node)
		if best, _ := s.node(name); !exists || !s.HubAway && !holder.Up() && best.Up() {
			all[lane].Node = name
		}
	}
	if lane, ok := s.due(all); ok {
		step.Wait, step.Recheck = s.advance(&all, lane)
	}
	step.Gateways = slices.DeleteFunc(all[:], func(g v1alpha1.GatewayNode) bool { return g.Node == "" })
	return step
}

// due returns the lane to work on: one that is in a phase, or else needs new keys, or else a
// move. Lane 1 moves first, so that when both are on one node, the lane in use can stay.
func (s Situation) due(all lanes) (v1alpha1.Lane, bool) {
	for _, need := range []func(v1alpha1.GatewayNode) bool{func(g v1alpha1.GatewayNode) bool { return g.Phase != "" }, s.needsKeys} {
		if i := slices.IndexFunc(all[:], need); i >= 0 && all[i].Node != "" {
			return all[i].Lane, true
		}
	}
	for _, g := range slices.Backward(all[:]) {
		if g.Node != s.destination(all, g.Lane) {
			return g.Lane, true
		}
	}
	return 0, false
}

func (s Situation) needsKeys(g v1alpha1.GatewayNode) bool {
	return cmp.Or(s.Orders.Rotations.Of(g.Lane), g.Rotation) != g.Rotation
}

func (s Situation) destination(all lanes, lane v1alpha1.Lane) string {
	return cmp.Or(s.best(lane, all[lane].Node, all[lane.Other()].Node), all[lane].Node)
}

func (s Situation) advance(all *lanes, lane v1alpha1.Lane) (wait string, recheck time.Duration) {
	g, destination := &all[lane], s.destination(*all, lane)
	enter := func(phase v1alpha1.LanePhase) {
		if g.Phase, g.Since = phase, new(metav1.NewMicroTime(s.Now)); phase == "" {
			g.Since = nil
		}
	}
	left := func(d time.Duration) time.Duration {
		if g.Since == nil {
			return 0
		}
		return max(g.Since.Add(d).Sub(s.Now), 0)
	}
	if g.Phase == v1alpha1.LaneProving {
		wait = fmt.Sprintf("lane %d is being proved", lane)
		if n := s.firstNode(*g, func(l v1alpha1.NodeLane) bool { return !l.Connected || l.Rotation != cmp.Or(g.Rotation, l.Rotation) }); n != "" {
			return fmt.Sprintf("%s, and node %s has yet to reach its gateway; if this lasts, check that node's skein-node pod", wait, n), 0
		} else if left(proveTime) > 0 {
			return wait, left(proveTime)
		}
		enter("")
		return "", 0
	}

	obstacle := s.obstacle(*all, lane)
	switch {
	case !s.needsKeys(*g) && destination == g.Node:
		enter("")
	case !s.needsKeys(*g) && g.Phase == "" && !s.HubAway && len(s.reached(*g)) == 0:
		g.Node = destination // nothing uses the lane
	case obstacle != "":
		// Two clusters may start on different lanes at the same moment. The one on lane 1 gives way.
		if lane == 1 || left(standoffTime) == 0 {
			enter("")
		}
		return fmt.Sprintf("lane %d cannot be drained, because %s", lane, obstacle), left(standoffTime)
	case g.Phase == "":
		enter(v1alpha1.LaneDraining)
		fallthrough
	default:
		wait = fmt.Sprintf("lane %d is draining", lane)
		if n := s.firstNode(*g, func(l v1alpha1.NodeLane) bool { return l.Phase != v1alpha1.LaneDraining }); left(drainTime) > 0 {
			return wait, left(drainTime)
		} else if n != "" {
			return fmt.Sprintf("%s, and node %s has yet to leave it; if this lasts, check that node's skein-node pod", wait, n), 0
		}
		g.Node, g.Rotation = destination, cmp.Or(s.Orders.Rotations.Of(lane), g.Rotation)
		enter(v1alpha1.LaneProving)
		return fmt.Sprintf("lane %d is being proved", lane), proveTime
	}
	return "", 0
}

// obstacle says why the other lane cannot take over all that a lane carries. A peer that neither reaches is no obstacle.
func (s Situation) obstacle(all lanes, lane v1alpha1.Lane) string {
	other := all[lane.Other()]
	if s.HubAway {
		return "the hub is away, and other clusters would not hear of the change"
	}
	if n := s.firstNode(other, func(l v1alpha1.NodeLane) bool { return !l.Connected }); n != "" {
		return fmt.Sprintf("node %s does not reach the gateway of lane %d; allow both tunnel ports between the nodes, and check its skein-tunnel pod", n, other.Lane)
	}
	for _, peer := range s.reached(all[lane]) {
		if s.peers(other)[peer].State != v1alpha1.PathUp {
			return fmt.Sprintf("it is the last good lane to cluster %s; if this lasts, see that WorkerSliceGateway, and check that the cluster reaches the hub", peer)
		}
	}
	return ""
}

// firstNode names a node that is up, and either lags behind on a lane or has yet to hear of its gateway.
func (s Situation) firstNode(g v1alpha1.GatewayNode, lags func(v1alpha1.NodeLane) bool) string {
	for _, n := range s.Nodes {
		if l := n.Lane(g.Lane); n.Up() && (l.Gateway != g.Node || lags(l)) {
			return n.Name
		}
	}
	return ""
}

func (s Situation) peers(g v1alpha1.GatewayNode) map[string]v1alpha1.LanePath {
	n, _ := s.node(g.Node)
	return n.Lane(g.Lane).Peers
}

// reached returns the sorted peers to which a lane works.
func (s Situation) reached(g v1alpha1.GatewayNode) []string {
	peers := s.peers(g)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(peers)), func(name string) bool { return !peers[name].State.Works() })
}

func (s Situation) node(name string) (Node, bool) {
	if i := slices.IndexFunc(s.Nodes, func(n Node) bool { return n.Name == name }); i >= 0 {
		return s.Nodes[i], true
	}
	return Node{}, false
}

// Rotations names the rotation that each lane has completed.
func Rotations(gateways []v1alpha1.GatewayNode) (done v1alpha1.LaneRotations) {
	for _, g := range gateways {
		if g.Rotation != "" && g.Phase != v1alpha1.LaneProving {
			done = append(done, v1alpha1.LaneRotation{Lane: g.Lane, ID: g.Rotation})
		}
	}
	return done
}
