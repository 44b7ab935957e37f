package hub

import (
	"context"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
)

// leaseLife is how long after its last renewal a worker counts as alive. Workers
// renew every 10 s; the rest allows for missed renewals and for clocks that differ.
const leaseLife = time.Minute

// lifeLeft returns how much longer a worker counts as alive.
func lifeLeft(lease *coordinationv1.Lease, now time.Time) time.Duration {
	if lease.Spec.RenewTime == nil {
		return 0
	}
	return lease.Spec.RenewTime.Add(leaseLife).Sub(now)
}

// behindWorker reports whether a worker follows newer orders of this hub ID than the hub has.
func (h *hub) behindWorker(ctx context.Context, lease *coordinationv1.Lease, hubID string) (bool, error) {
	if lease.Annotations[v1alpha1.AnnotationHubID] != hubID {
		return false, nil
	}
	if ahead, err := leaseAhead(ctx, h, lease); !ahead {
		return false, err
	}
	return leaseAhead(ctx, h.live, lease) // the cache may only be lagging
}

func leaseAhead(ctx context.Context, from client.Reader, lease *coordinationv1.Lease) (bool, error) {
	var index v1alpha1.WorkerOrders
	if err := from.Get(ctx, client.ObjectKey{Namespace: lease.Namespace, Name: v1alpha1.OrdersName}, &index, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	serial, _ := strconv.ParseInt(lease.Annotations[v1alpha1.AnnotationSerial], 10, 64) // zero if it has no orders
	return index.Spec.HubID == lease.Annotations[v1alpha1.AnnotationHubID] && serial > index.Spec.Serial, nil
}

// onRenewal asks for a pass over a Cluster when its Lease lapses, revives or
// says something new. A renewal that is merely on time only resets a timer.
func (h *hub) onRenewal() source.Source {
	lapses := map[string]*time.Timer{} // by namespace; a source's events come one at a time
	return onChange(h.managed.GetCache(), func(ctx context.Context, c change[*coordinationv1.Lease]) {
		if c.current.Name != v1alpha1.ReportName {
			return
		}
		enqueue := func() {
			for _, request := range h.toWorker(context.WithoutCancel(ctx), c.current) {
				c.queue.Add(request)
			}
		}
		if timer, ok := lapses[c.current.Namespace]; ok {
			timer.Stop()
			delete(lapses, c.current.Namespace)
		}
		now, was, is := time.Now(), c.before.Annotations, c.after.Annotations
		left := lifeLeft(c.after, now)
		if left > 0 {
			lapses[c.current.Namespace] = time.AfterFunc(left, enqueue)
		}
		ahead, _ := leaseAhead(ctx, h, c.current) // the next renewal asks again
		if ahead || left <= 0 || lifeLeft(c.before, now) <= 0 ||
			was[v1alpha1.AnnotationHubID] != is[v1alpha1.AnnotationHubID] || was[v1alpha1.AnnotationToken] != is[v1alpha1.AnnotationToken] {
			enqueue()
		}
	})
}
