package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/install"
	"github.com/skein-project/skein/internal/remote"
)

// sharedValue is what the annotation skein.dev/dns says on both Gateways.
const sharedValue = "shared"

// Power switches the front cluster.
type Power struct {
	Off, On func(context.Context) error
}

// Outage is what the loss of the front cluster cost.
type Outage struct {
	// Withdrawn is the time from the power cut until DNS lacked the front address, and Returned from power-on until it had it again.
	Withdrawn, Returned time.Duration
	Tally
}

// Failover serves the shop from both clusters under one name, and has a client use it while the front one
// is switched off and on. However it ends, that cluster is on.
func Failover(ctx context.Context, clusters Clusters, opts Options, power Power, progress install.Progress) (Outage, error) {
	d := &demo{Clusters: clusters, opts: opts, progress: progress}
	front, back, err := d.share(ctx)
	if err != nil {
		return Outage{}, err
	}
	resolver, err := systemResolver()
	if err != nil {
		return Outage{}, err
	}
	visitor := &visitor{hostname: opts.Hostname, port: "80", resolver: resolver}
	stop := visitor.start(ctx)
	progress.Done("a client asks for http://%s/ every %v, and keeps each DNS answer for its TTL", opts.Hostname, visitInterval)
	outage, err := d.outage(ctx, power, visitor, front.address(), back.address())
	if outage.Tally = stop(); err != nil {
		return Outage{}, err
	}
	// Whatever is run next should find the cluster whole.
	return outage, errors.Join(d.awaitSlice(ctx, front), d.awaitLinks(ctx, front), d.mirror().awaitLinks(ctx, back))
}

// mirror is the demo the other way round: a gateway in the back cluster, and a backend in the front one.
func (d *demo) mirror() *demo {
	return &demo{Clusters: Clusters{Hub: d.Hub, Front: d.Back, Back: d.Front}, opts: d.opts, progress: d.progress}
}

// share applies the shop both ways round, and returns the one whose gateway is in the front cluster and the other.
func (d *demo) share(ctx context.Context) (front, back *shop, err error) {
	place, err := d.prepare(ctx)
	if err != nil {
		return nil, nil, err
	}
	sides, shops := []*demo{d, d.mirror()}, make([]*shop, 2)
	for i, side := range sides {
		switch published, err := side.servesHostname(ctx); {
		case err != nil:
			return nil, nil, err
		case !published:
			return nil, nil, fmt.Errorf("no DNSIntegration in %s publishes Gateways under %s, and failover works through DNS; pass --hostname with a name in its zones",
				side.Front.Context, d.opts.Hostname)
		}
		if shops[i], err = loadShop(); err != nil {
			return nil, nil, err
		}
		shops[i].adapt(d.opts, place, true)
		shops[i].gateway.Annotations[v1alpha1.AnnotationDNS] = sharedValue
		shops[i].gateway.Annotations[v1alpha1.AnnotationDrain] = "false" // it may have been tried since the last run
	}
	for i, side := range sides {
		if err := side.apply(ctx, shops[i]); err != nil {
			return nil, nil, err
		}
	}
	d.progress.Done("examples/shop is applied in both %s and %s, with %s: %s", d.Front.Context, d.Back.Context, v1alpha1.AnnotationDNS, sharedValue)
	if err := d.awaitSlice(ctx, shops[0]); err != nil {
		return nil, nil, err
	}
	for i, side := range sides {
		if err := side.awaitLinks(ctx, shops[i]); err != nil {
			return nil, nil, err
		}
	}
	for i, side := range sides {
		if err := side.awaitName(ctx, shops[i].address()); err != nil {
			return nil, nil, err
		}
		if _, err := side.awaitAnswer(ctx, "http://"+urlHost(shops[i].address())+"/"); err != nil {
			return nil, nil, err
		}
	}
	return shops[0], shops[1], nil
}

// outage takes the front cluster away and brings it back. Each half lasts until the visitor has lived with the new record.
func (d *demo) outage(ctx context.Context, power Power, v *visitor, front, back string) (o Outage, err error) {
	if err := v.awaitServedBy(ctx, front, back); err != nil {
		return o, err
	}
	start := time.Now()
	err = d.whileOff(ctx, power, func() error {
		if err := d.awaitAddresses(ctx, v.resolver, back); err != nil {
			return err
		}
		o.Withdrawn = time.Since(start)
		d.progress.Done("%s has withdrawn %s's address: %s is %s", d.Back.Context, d.Front.Context, d.opts.Hostname, back)
		if err := v.awaitServedBy(ctx, back); err != nil {
			return err
		}
		d.progress.Done("the client has the new answer, and %s serves it alone", d.Back.Context)
		start = time.Now()
		return nil
	})
	if err != nil {
		return o, err
	}
	if err := d.awaitAddresses(ctx, v.resolver, front, back); err != nil {
		return o, err
	}
	o.Returned = time.Since(start)
	d.progress.Done("%s has put its address back: %s is %s, %s", d.Front.Context, d.opts.Hostname, front, back)
	return o, v.awaitServedBy(ctx, front, back)
}

// whileOff runs steps with the front cluster off. An interrupt ends the steps, but neither switch.
func (d *demo) whileOff(ctx context.Context, power Power, steps func() error) error {
	const switchTimeout = time.Minute
	flip := func(to func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), switchTimeout)
		defer cancel()
		return to(ctx)
	}
	err := flip(power.Off)
	if err == nil {
		d.progress.Done("%s is off", d.Front.Context)
		err = steps()
	}
	if failed := flip(power.On); failed != nil {
		return errors.Join(err, fmt.Errorf("switch %s on again: %w", d.Front.Context, failed))
	}
	d.progress.Done("%s is on again", d.Front.Context)
	return err
}

// awaitAddresses waits until the name server gives exactly some addresses.
func (d *demo) awaitAddresses(ctx context.Context, r resolver, want ...string) error {
	return remote.Await(ctx, fmt.Sprintf("%s to be %v", d.opts.Hostname, want), func() error {
		got, _, err := r.lookup(ctx, d.opts.Hostname)
		if err == nil && !sameSet(got, want) {
			return fmt.Errorf("it is %v; see `kubectl --context %s -n %s describe dnsrecords.skein.dev`", got, d.Back.Context, d.opts.Namespace)
		}
		return err
	})
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// unshare removes what [Failover] added to the shop, if it did.
func (d *demo) unshare(ctx context.Context) error {
	s, err := loadShop()
	if err != nil {
		return err
	}
	s.moveTo(d.opts.Namespace)
	switch err := d.Back.Get(ctx, client.ObjectKeyFromObject(&s.gateway), &s.gateway); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return nil
	case err != nil:
		return fmt.Errorf("read %s: %w", describe(d.Back, &s.gateway), err)
	case !ours(&s.gateway) || s.gateway.Annotations[v1alpha1.AnnotationDNS] != sharedValue:
		return nil
	}
	// The Gateway goes last, so that an interrupted run is taken up again.
	for _, part := range []struct {
		cluster *remote.Cluster
		objects []client.Object
	}{
		{d.Front, []client.Object{&s.export, &s.service, &s.deployment}},
		{d.Back, []client.Object{&s.route, &s.gateway}},
	} {
		for _, obj := range part.objects {
			if err := remove(ctx, part.cluster, obj); err != nil {
				return err
			}
		}
	}
	d.progress.Done("the failover demo's backend in %s and gateway in %s are removed", d.Front.Context, d.Back.Context)
	return nil
}

// remove deletes an object of the example's, and waits until it is gone with its pods and records.
func remove(ctx context.Context, c *remote.Cluster, obj client.Object) error {
	return remote.Await(ctx, describe(c, obj)+" to go", func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil || !ours(obj) {
			return client.IgnoreNotFound(err)
		}
		if obj.GetDeletionTimestamp().IsZero() {
			if err := c.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationForeground)); err != nil {
				return err
			}
		}
		return errors.New("it is being deleted")
	})
}
