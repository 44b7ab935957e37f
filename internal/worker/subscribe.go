package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/wire"
	"github.com/skein-project/skein/internal/worker/plan"
)

// subscriber follows the endpoints of every peer.
type subscriber struct {
	*worker
	http *http.Client

	mu    sync.Mutex
	peers map[string]*subscription
}

type subscription struct {
	address netip.AddrPort
	stop    context.CancelFunc
	// services is nil until the peer has been heard. It outlasts a lost stream.
	services map[string]plan.Exported
	problem  error
}

var errNotHeard = errors.New("not connected yet")

func newSubscriber(w *worker) *subscriber {
	return &subscriber{worker: w, peers: map[string]*subscription{}, http: &http.Client{
		Transport:     &http.Transport{DialContext: dialFromSlice},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// dialFromSlice connects only through slice0. Before the pod has it, the default
// route would carry the call outside the tunnels, to whoever answered there.
func dialFromSlice(ctx context.Context, network, address string) (net.Conn, error) {
	if link, err := net.InterfaceByName(v1alpha1.SliceInterface); err == nil {
		if addrs, err := link.Addrs(); err == nil && len(addrs) > 0 {
			if own, ok := addrs[0].(*net.IPNet); ok && own.IP.To4() != nil {
				dialer := net.Dialer{Timeout: 2 * time.Second, LocalAddr: &net.TCPAddr{IP: own.IP}}
				return dialer.DialContext(ctx, network, address)
			}
		}
	}
	return nil, errors.New("this operator's pod has no slice0 yet")
}

func (s *subscriber) watch(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("worker-subscribe").
		Watches(&v1alpha1.WorkerSliceConfig{}, kube.Enqueue(ordersKey), localSpec).
		Complete(singleton(s.sync))
}

// sync makes the subscriptions match the system slice. Each lasts until ctx ends.
func (s *subscriber) sync(ctx context.Context) error {
	var system v1alpha1.WorkerSliceConfig
	if err := s.Get(ctx, kube.SystemKey(v1alpha1.SystemSlice), &system); client.IgnoreNotFound(err) != nil {
		return err
	}
	address := func(peer string) netip.AddrPort { return ipam.OperatorAddress(ipam.Prefixes(system.Spec.Peers[peer])) }
	s.mu.Lock()
	defer s.mu.Unlock()
	for peer, sub := range s.peers {
		if sub.address != address(peer) {
			sub.stop()
			delete(s.peers, peer)
		}
	}
	for peer := range system.Spec.Peers {
		if s.peers[peer] == nil {
			ctx, stop := context.WithCancel(ctx)
			s.peers[peer] = &subscription{address: address(peer), stop: stop, problem: errNotHeard}
			go s.follow(ctx, peer, s.peers[peer])
		}
	}
	return nil
}

func (s *subscriber) follow(ctx context.Context, peer string, sub *subscription) {
	wire.Follower[plan.Exported]{
		Client: s.http,
		Request: func(ctx context.Context) (*http.Request, error) {
			return http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s%s", sub.address, endpointsPath), nil)
		},
		Apply: func(update wire.Update[plan.Exported]) error {
			changed := s.store(sub, update)
			if update.Full {
				// An import of which the peer says nothing is news too: its stored endpoints must go.
				for _, req := range kube.Requests(ctx, s, &v1alpha1.WorkerServiceImportList{}, inSystem) {
					changed = append(changed, req.Name)
				}
				s.wake.peers.Fire(kube.SystemKey(peer))
			}
			for _, name := range changed {
				s.wake.imports.Fire(kube.SystemKey(name))
			}
			return nil
		},
		Lost: func(err error) {
			s.mu.Lock()
			sub.problem = rootCause(err)
			s.mu.Unlock()
			s.wake.peers.Fire(kube.SystemKey(peer))
		},
	}.Run(ctx)
}

// store applies an update, and returns the keys that it names.
func (s *subscriber) store(sub *subscription, update wire.Update[plan.Exported]) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if update.Full || sub.services == nil {
		sub.services = map[string]plan.Exported{}
	}
	maps.Copy(sub.services, update.Put)
	for _, name := range update.Delete {
		delete(sub.services, name)
	}
	sub.problem = nil
	return slices.AppendSeq(update.Delete, maps.Keys(update.Put))
}

// received returns what a peer last said of a Service, and whether it has been heard at all.
func (s *subscriber) received(peer, name string) (_ plan.Exported, heard bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.peers[peer]; sub != nil && sub.services != nil {
		return sub.services[name], true
	}
	return plan.Exported{}, false
}

// problem says why a peer's stream is down.
func (s *subscriber) problem(peer string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.peers[peer]; sub != nil {
		return sub.problem
	}
	return errNotHeard
}
