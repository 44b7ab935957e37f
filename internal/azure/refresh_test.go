package azure_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure"
	"github.com/skein-project/skein/internal/azure/armtest"
	"github.com/skein-project/skein/internal/testenv"
)

func (s *story) annotate(res *v1alpha1.AzureResource, refresh string) {
	s.Helper()
	s.cluster.MustEdit(s, res, func() { res.Annotations = map[string]string{v1alpha1.AnnotationRefresh: refresh} })
}

// refresh asks for a read, and waits until it has been acted on.
func (s *story) refresh(res *v1alpha1.AzureResource, value string) {
	s.Helper()
	s.annotate(res, value)
	s.cluster.AwaitObject(s, res, func() bool { return res.Status.Refreshed == value && res.Status.Operation == nil })
}

func TestTheRefreshAnnotationReadsAtOnce(t *testing.T) {
	cluster := testenv.NewCluster(t)
	setup := func(ctx context.Context, mgr ctrl.Manager) error {
		return azure.Setup(ctx, mgr, azure.Options{Interval: 10_000 * time.Hour})
	}
	stop, s := cluster.RunManager(t, setup), newStory(t, cluster, "refresh")
	s.azure.Inject(armtest.Fault{Method: http.MethodPut, ID: s.group, Status: 400, Code: "InvalidRequestContent"})
	rg := s.make("rg", groupSpec, "azureName: refresh, body: {location: westeurope, tags: {team: shop}}")
	s.await(rg, "InvalidRequestContent", "")
	s.refresh(rg, "1")
	s.ready(rg)

	s.azure.Edit(s.group, `{"tags": {"team": "other"}}`)
	s.refresh(rg, "2")
	s.awaitField(s.group, "tags.team", "shop")

	stop()
	s.azure.Edit(s.group, `{"tags": {"team": "other"}}`)
	s.annotate(rg, "while Skein is down")
	cluster.RunManager(t, setup)
	s.awaitField(s.group, "tags.team", "shop")
}
