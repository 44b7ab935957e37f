package relay

import (
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	connectTimeout = 2 * time.Second
	// maxTries is how many endpoints may fail to take a connection before the client is told.
	maxTries = 3
	// An ejected endpoint is checked at each interval, and forgotten once nobody has asked for it during idleChecks of them.
	checkInterval = 3 * time.Second
	idleChecks    = 20
	// maxNeighbours bounds the checks that one failure sets off.
	maxNeighbours = 64
)

// byWeight returns the key of one backend, which is empty for an unresolved share.
func byWeight(backends []routing.Backend) (key string) {
	var total int64
	for _, b := range backends {
		if total += int64(b.Weight); total > 0 && rand.Int64N(total) < int64(b.Weight) {
			key = b.Key
		}
	}
	return key
}

// health keeps endpoints that fail out of the rotation. Checks in the background bring them back, so no client waits for that.
type health struct {
	ctx context.Context
	// ejected holds, by target, an *atomic.Int32 of the checks since it was last passed over.
	ejected sync.Map
}

type target struct {
	network string
	address netip.AddrPort
}

func addressOf(e routing.Endpoint) netip.AddrPort {
	return netip.AddrPortFrom(e.Address, uint16(e.Port))
}

// choose returns the next endpoint of a backend that has some. It prefers, in this order,
// one that is not ejected, one that has not been tried, and one in a cluster that has not.
func (h *health) choose(backend *entry, network string, tried []routing.Endpoint) (best routing.Endpoint) {
	const sameCluster, sameEndpoint, ejected = 1, 2, 4
	turn, size := backend.turn.Add(1), uint32(len(backend.Endpoints))
	least, skipped := 2*ejected, uint32(0)
	for i := uint32(0); i < size && least > 0; i++ {
		e, cost := backend.Endpoints[(turn%size+i)%size], 0
		if slices.ContainsFunc(tried, func(t routing.Endpoint) bool { return t.Cluster == e.Cluster }) {
			cost += sameCluster
		}
		if slices.Contains(tried, e) {
			cost += sameEndpoint
		}
		if h.isEjected(target{network, addressOf(e)}) {
			cost += ejected
		}
		if cost < least {
			best, least, skipped = e, cost, i
		}
	}
	backend.turn.Add(skipped) // or the endpoint after an ejected one would get both shares
	return best
}

func (h *health) isEjected(t target) bool {
	idle, ok := h.ejected.Load(t)
	if ok {
		idle.(*atomic.Int32).Store(0)
	}
	return ok
}

// dial connects to an endpoint, or else ejects it. Its whole cluster may be dead, so its neighbours there are then checked.
func (h *health) dial(backend *entry, endpoint routing.Endpoint, timeout time.Duration) (*net.TCPConn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialTCP(h.ctx, "tcp", netip.AddrPort{}, addressOf(endpoint))
	if err != nil && h.eject(target{"tcp", addressOf(endpoint)}) && endpoint.Cluster != "" {
		left := maxNeighbours
		for _, e := range backend.Endpoints {
			if t := (target{"tcp", addressOf(e)}); left > 0 && e.Cluster == endpoint.Cluster && !h.isEjected(t) {
				left--
				go func() {
					if !h.answers(t) {
						h.eject(t)
					}
				}()
			}
		}
	}
	return conn, err
}

// eject reports false if the target is out already. UDP cannot be checked, so it is out for one interval.
func (h *health) eject(t target) bool {
	idle := new(atomic.Int32)
	if _, known := h.ejected.LoadOrStore(t, idle); known {
		return false
	}
	go func() {
		defer h.ejected.Delete(t)
		for idle.Add(1) <= idleChecks {
			select {
			case <-time.After(checkInterval):
			case <-h.ctx.Done():
				return
			}
			if t.network == "udp" || h.answers(t) {
				return
			}
		}
	}()
	return true
}

func (h *health) answers(t target) bool {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialTCP(h.ctx, t.network, netip.AddrPort{}, t.address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
