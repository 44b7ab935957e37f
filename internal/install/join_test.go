package install

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/testenv"
)

// These are steps of TestSetUp, whose one cluster is both hub and worker.

var (
	west        = Member{Project: "demo", Name: "west"}
	westCluster = metav1.ObjectMeta{Namespace: "skein-demo", Name: "west"}
	westSecret  = credential{
		"endpoint": []byte("https://hub.example.test"), "ca.crt": []byte("ca"), "token": []byte("token"),
		"namespace": []byte("skein-demo-west"), "project": []byte("demo"), "cluster": []byte("west"), "hubID": []byte("first"),
	}
)

func joinNeedsModules(t *testing.T, c *remote.Cluster) {
	mustInstall(t, c, Options{Set: []string{"modules.hub.enabled=false"}})
	wantError(t, Join(t.Context(), c, c, west, &log{}), "--set modules.hub.enabled=true")
	mustInstall(t, c, Options{Set: []string{"modules.hub.enabled=true"}})
	wantError(t, Join(t.Context(), c, c, Member{Project: "system", Name: "west"}, &log{}), "reserved")
}

func projectRace(t *testing.T, c *remote.Cluster) {
	defer every(t, func(ctx context.Context) { playHub(ctx, c) })()
	var joins errgroup.Group
	for range 3 {
		joins.Go(func() error {
			namespace, err := ensureProject(t.Context(), c, west.Project)
			if err == nil && namespace != westCluster.Namespace {
				return fmt.Errorf("the namespace is %q", namespace)
			}
			return err
		})
	}
	testenv.Must(t, joins.Wait())
}

func joinTimeout(t *testing.T, c *remote.Cluster) {
	cluster := &v1alpha1.Cluster{ObjectMeta: westCluster}
	testenv.Must(t, c.Create(t.Context(), cluster))
	playHub(t.Context(), c)

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	wantError(t, Join(ctx, c, c, west, &log{}), "timed out", "Cluster west in east: it has sent no report", "WorkerOrders orders in east does not exist yet", "hub.endpoint")
	testenv.Must(t, c.Delete(t.Context(), cluster))
	testenv.Must(t, c.Delete(t.Context(), hubSecret()))
}

func joinSucceeds(t *testing.T, c *remote.Cluster) {
	defer every(t, func(ctx context.Context) {
		playHub(ctx, c)
		playWorker(ctx, c)
	})()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	first, second := hubSecret(), hubSecret()
	for _, saved := range []*corev1.Secret{first, second} {
		testenv.Must(t, Join(ctx, c, c, west, &log{}))
		testenv.Must(t, c.Get(ctx, client.ObjectKeyFromObject(saved), saved))
	}
	if diff := cmp.Diff(westSecret, credential(first.Data)); diff != "" {
		t.Errorf("the worker's Secret (-want +got):\n%s", diff)
	}
	if first.ResourceVersion != second.ResourceVersion {
		t.Error("a second join wrote the Secret again")
	}
}

func joinRefusals(t *testing.T, c *remote.Cluster) {
	for _, other := range []Member{{Project: "demo", Name: "north"}, {Project: "other", Name: "west"}} {
		wantError(t, Join(t.Context(), c, c, other, &log{}), `already joined project "demo" as "west"`)
	}

	// From here on the worker plays another cluster, which wants the name that has reported.
	testenv.Must(t, saveCredential(t.Context(), c, credential{"project": []byte("demo"), "cluster": []byte("west"), "hubID": []byte("another hub")}))
	wantError(t, Join(t.Context(), c, c, west, &log{}), "another cluster has joined")
	testenv.Must(t, c.Delete(t.Context(), hubSecret()))
	wantError(t, Join(t.Context(), c, c, west, &log{}), "another cluster has joined", "-n skein-demo delete clusters.skein.dev west")
	if _, joined, err := Joined(t.Context(), c); joined || err != nil {
		t.Errorf("after a refusal, joined is %v, %v", joined, err)
	}
}

// playHub gives the project its namespace, and west its credential.
func playHub(ctx context.Context, c *remote.Cluster) {
	var project v1alpha1.Project
	if c.Get(ctx, client.ObjectKey{Name: west.Project}, &project) == nil && project.Status.Namespace == "" {
		_ = c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: westCluster.Namespace}})
		project.Status.Namespace = westCluster.Namespace
		setReady(ctx, c, &project, nil)
	}
	cluster := &v1alpha1.Cluster{ObjectMeta: westCluster}
	if c.Get(ctx, client.ObjectKeyFromObject(cluster), cluster) == nil && cluster.Status.SecretName == "" {
		_ = c.Create(ctx, &corev1.Secret{ObjectMeta: westCluster, Data: westSecret})
		cluster.Status.SecretName = westCluster.Name
		setReady(ctx, c, cluster, kube.Waitf("NoReport", "it has sent no report"))
	}
}

// playWorker reports and takes orders, once it has the credential.
func playWorker(ctx context.Context, c *remote.Cluster) {
	held, _ := heldCredential(ctx, c)
	cluster := &v1alpha1.Cluster{ObjectMeta: westCluster}
	if held == nil || c.Get(ctx, client.ObjectKeyFromObject(cluster), cluster) != nil {
		return
	}
	cluster.Status.Reported = true
	setReady(ctx, c, cluster, nil)
	orders := &v1alpha1.WorkerOrders{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.OrdersName},
		Spec:       v1alpha1.WorkerOrdersSpec{HubID: held.hubID(), Serial: 1, Project: west.Project, Cluster: west.Name},
	}
	if c.Create(ctx, orders) == nil {
		setReady(ctx, c, orders, nil)
	}
}

func setReady(ctx context.Context, c *remote.Cluster, obj kube.Conditioned, whyNot error) {
	meta.SetStatusCondition(obj.Conditions(), kube.ReadyCondition(obj.GetGeneration(), "", whyNot))
	_ = c.Status().Update(ctx, obj)
}
