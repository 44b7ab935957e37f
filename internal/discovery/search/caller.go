package search

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/browse"
	"github.com/skein-project/skein/internal/discovery/handshake"
)

// maxAddresses is how many of a target's addresses are tried.
const maxAddresses = 16

// caller talks to one target, over one connection at a time.
type caller struct {
	scout     *scout
	addresses []netip.AddrPort
	wake      chan struct{}
	stop      context.CancelFunc

	seen sighting
	owed *v1alpha1.Cluster
}

func (s *scout) startCaller(ctx context.Context, target browse.Target) *caller {
	c := &caller{scout: s, addresses: target.Addresses, wake: make(chan struct{}, 1), seen: sighting{target: target.Name}}
	ctx, c.stop = context.WithCancel(ctx)
	if len(c.addresses) > 0 {
		go c.run(ctx)
	}
	return c
}

func (c *caller) run(ctx context.Context) {
	for pause := backoff(c.scout.interval); ; {
		c.scout.mu.Lock()
		seen, owed := c.seen, c.owed
		c.scout.mu.Unlock()

		seen.undelivered = nil
		if owed != nil {
			seen.undelivered = c.deliver(ctx, seen.address, owed)
		}
		seen.address, seen.Identity, seen.err = c.ask(ctx)

		c.scout.mu.Lock()
		if !seen.same(c.seen) {
			c.seen = seen
			c.scout.changed()
		}
		c.scout.mu.Unlock()

		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		case <-time.After(pause(seen.err != nil || seen.undelivered != nil)):
		}
	}
}

// ask tries the addresses in order. If no worker answers, it tells of the first that showed a key, or else of the first.
func (c *caller) ask(ctx context.Context) (address netip.AddrPort, who handshake.Identity, err error) {
	for i, at := range c.addresses[:min(len(c.addresses), maxAddresses)] {
		answer, failure := c.scout.hub.Ask(ctx, at)
		if failure == nil {
			return at, answer, nil
		}
		if i == 0 || who.ID == "" && answer.ID != "" {
			address, who, err = at, answer, failure
		}
	}
	return address, who, err
}

// deliver gives a Cluster's credential to the key that the Cluster names.
func (c *caller) deliver(ctx context.Context, address netip.AddrPort, cluster *v1alpha1.Cluster) error {
	var secret corev1.Secret
	if err := c.scout.secrets.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Status.SecretName}, &secret); err != nil {
		return fmt.Errorf("read it: %w", err)
	}
	credential := handshake.Credential(secret.Data)
	if !issuedFor(credential.Membership(), cluster) {
		return errors.New("its Secret is still that of an earlier Cluster")
	}
	return c.scout.hub.Deliver(ctx, address, discoveryID(cluster), credential)
}

// same reports whether two calls to a target came out alike.
func (s sighting) same(other sighting) bool {
	return s.address == other.address && s.Identity == other.Identity &&
		fmt.Sprint(s.err, s.undelivered) == fmt.Sprint(other.err, other.undelivered)
}
