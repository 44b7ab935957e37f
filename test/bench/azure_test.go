//go:build bench && linux

package bench

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/armtest"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

var azureSize = flag.Int("azure-resources", 2000, "how many Azure resources there are")

const (
	azureGroup   = "bench"
	azureSamples = 5
	// readEvery sets the interval: settled resources then use two thirds of ARM's 25 reads a second.
	readEvery = 60 * time.Millisecond
)

// azureRig is an API server and a fake ARM.
type azureRig struct {
	*testenv.Cluster
	arm *armtest.Server
}

func benchAzure(t *testing.T, results *table) {
	a := azureRig{testenv.NewCluster(t), armtest.Start(t)}
	account, secret := a.arm.Account("default")
	group := &v1alpha1.AzureResource{ObjectMeta: testenv.Named(metav1.NamespaceDefault, azureGroup), Spec: v1alpha1.AzureResourceSpec{
		Type: "Microsoft.Resources/resourceGroups", APIVersion: "2021-04-01", Body: &runtime.RawExtension{Raw: []byte(`{"location": "westus2"}`)},
	}}
	a.MustCreate(t, secret, account, group)
	env := []string{withRoles(t, a.Cluster, "operator", "azure")}
	operator, stop := startSkeind(t, env, "operator", "--modules=azure", "--image=none")
	a.awaitReady(t, group, 10*time.Millisecond)

	ids := a.converge(t, results)
	a.timeBesideHeld(t, results)
	results.judge("peak memory, converging", operator.peakMegabytes(t), "MB", under(150))
	awaitQuiet(t, a.Cluster)
	stop()

	interval := max(time.Duration(len(ids))*readEvery, 20*time.Second)
	before := a.counts(http.MethodGet, ids)
	operator, _ = startSkeind(t, env, "operator", "--modules=azure", "--image=none", "--azure-interval="+interval.String())
	results.note("the interval, from the restart on", interval.Seconds(), "s")
	a.watchInterval(results, "after a restart: ", ids, interval)
	cpu := operator.cpu(t)
	a.watchInterval(results, "settled: ", ids, interval)
	results.note("settled: CPU", 100*(operator.cpu(t)-cpu).Seconds()/interval.Seconds(), "% of a core")
	unread := 0
	for i, n := range a.counts(http.MethodGet, ids) {
		if n == before[i] {
			unread++
		}
	}
	results.judge("resources that were read in neither interval", float64(unread), "", atMost(0))
	results.judge("peak memory, after the restart", operator.peakMegabytes(t), "MB", under(150))
	results.judge("429s from ARM's limits, in the whole run", float64(a.arm.Throttled()), "", atMost(0))
}

// converge makes all resources at once, and returns their IDs when they are ready.
func (a azureRig) converge(t *testing.T, results *table) (ids []string) {
	began := time.Now()
	var clients errgroup.Group
	clients.SetLimit(8)
	for i := range *azureSize {
		clients.Go(func() error { return a.Create(t.Context(), newAddress(fmt.Sprint("n", i))) })
	}
	testenv.Must(t, clients.Wait())
	for i := range *azureSize {
		res := newAddress(fmt.Sprint("n", i))
		a.awaitReady(t, res, time.Second/4)
		ids = append(ids, res.Status.ID)
	}
	results.note(fmt.Sprint(len(ids), " resources: time until all are ready"), time.Since(began).Seconds(), "s")
	results.judge("converging: most PUTs of one resource", float64(slices.Max(a.counts(http.MethodPut, ids))), "", atMost(1))
	results.note("converging: GETs for each resource, with polls", float64(a.arm.Count(http.MethodGet, ""))/float64(len(ids)), "")
	return ids
}

// timeBesideHeld makes one resource at a time: in turn with no other operation running, and with one that does not end.
func (a azureRig) timeBesideHeld(t *testing.T, results *table) {
	timed := func(name string) time.Duration {
		res, began := newAddress(name), time.Now()
		a.MustCreate(t, res)
		a.awaitReady(t, res, 10*time.Millisecond)
		return time.Since(began)
	}
	var alone, beside []time.Duration
	for i := range azureSamples {
		alone = append(alone, timed(fmt.Sprint("alone-", i)))

		slow := newAddress(fmt.Sprint("slow-", i))
		release := a.arm.Hold(fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/%s/%s", armtest.Subscription, azureGroup, slow.Spec.Type, slow.Name))
		a.MustCreate(t, slow)
		a.AwaitObject(t, slow, func() bool { return slow.Status.Operation != nil && slow.Status.Operation.Token != "" })
		beside = append(beside, timed(fmt.Sprint("beside-", i)))
		a.AwaitReason(t, slow, "Creating")
		release()
		a.awaitReady(t, slow, 10*time.Millisecond)
	}
	results.note("one more resource, while an operation is held, p50", percentile(beside, 50), "ms")
	results.note("baseline, with none held, p50", percentile(alone, 50), "ms")
	results.judge("held over the baseline", percentile(beside, 50)/percentile(alone, 50), "times", atMost(1.1))
}

// watchInterval counts what is sent in a period in which nothing changes. The period is a second
// short of the interval, so that one read which is late and the next which is not are not both in it.
func (a azureRig) watchInterval(results *table, prefix string, ids []string, interval time.Duration) {
	puts, before, busiest := a.arm.Count(http.MethodPut, ""), a.counts(http.MethodGet, ids), 0
	tick := time.NewTicker((interval - time.Second) / 10)
	defer tick.Stop()
	for range 10 {
		gets := a.arm.Count(http.MethodGet, "")
		<-tick.C
		busiest = max(busiest, a.arm.Count(http.MethodGet, "")-gets)
	}
	gets := a.counts(http.MethodGet, ids)
	for i := range gets {
		gets[i] -= before[i]
	}
	results.judge(prefix+"PUTs", float64(a.arm.Count(http.MethodPut, "")-puts), "", atMost(0))
	results.judge(prefix+"most GETs of one resource in an interval", float64(slices.Max(gets)), "", atMost(1))
	results.judge(prefix+"GETs in the busiest tenth of it", 100*float64(busiest)/float64(len(ids)), "% of the resources", atMost(20))
}

func (a azureRig) counts(method string, ids []string) []int {
	counts := make([]int, len(ids))
	for i, id := range ids {
		counts[i] = a.arm.Count(method, id)
	}
	return counts
}

// awaitReady is patient enough for a resource that is the last in ARM's queue.
func (a azureRig) awaitReady(t *testing.T, res *v1alpha1.AzureResource, every time.Duration) {
	err := wait.PollUntilContextTimeout(t.Context(), every, time.Minute+time.Duration(*azureSize)*time.Second/2, true, func(ctx context.Context) (bool, error) {
		err := a.Get(ctx, client.ObjectKeyFromObject(res), res)
		return kube.NotReady(res) == "", err
	})
	if err != nil {
		t.Fatalf("%s: %v: %s", res.Name, err, kube.NotReady(res))
	}
}

func newAddress(name string) *v1alpha1.AzureResource {
	return &v1alpha1.AzureResource{ObjectMeta: testenv.Named(metav1.NamespaceDefault, name), Spec: v1alpha1.AzureResourceSpec{
		Type: "Microsoft.Network/publicIPAddresses", APIVersion: "2024-03-01", Owner: &v1alpha1.AzureOwner{Name: azureGroup},
		Body: &runtime.RawExtension{Raw: []byte(`{"location": "westus2", "sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}`)},
	}}
}
