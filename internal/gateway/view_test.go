package gateway

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/routing"
)

func TestASilentPodBecomesOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, name := newView(), graph.Name{Namespace: "shop", Name: "edge"}
		q := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
		defer q.ShutDown()
		v.queues[graph.KindGateway], v.feeds[name] = q, &feed{reports: map[*http.Request]routing.Report{{}: {}}}

		began := time.Now()
		if v.overdue(name, 2) {
			t.Error("the second pod was given no time to report")
		}
		if q.Get(); time.Since(began) != reportPatience || !v.overdue(name, 2) {
			t.Errorf("the pass after %v found nothing overdue", time.Since(began))
		}
		if v.overdue(name, 1) || v.overdue(name, 2) {
			t.Error("a later silence was not given its own time")
		}
	})
}
