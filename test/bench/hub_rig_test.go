//go:build bench && linux

package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

// hubRig is an API server, the hub's operator, and one project.
type hubRig struct {
	*testenv.Cluster
	operator  process
	namespace string
	slices    []slice
}

// slice holds the namespace of its own name.
type slice struct {
	name    string
	members []*simulatedWorker
}

func startHub(t *testing.T) *hubRig {
	h := &hubRig{Cluster: testenv.NewCluster(t)}
	h.RunTokenController(t)

	h.operator, _ = startSkeind(t, []string{withRoles(t, h.Cluster, "operator", "hub")}, "operator", "--modules=hub", "--image=none", "--hub-endpoint="+h.Config.Host)

	project := &v1alpha1.Project{ObjectMeta: testenv.Named("", "bench")}
	h.MustCreate(t, project)
	h.AwaitReason(t, project, "Ready")
	h.namespace = project.Status.Namespace
	return h
}

// join adds workers all at once, then their slices, and returns how many orders that takes.
func (h *hubRig) join(t *testing.T, count int) (orders int) {
	ctx := t.Context()
	workers := make([]*simulatedWorker, count)
	inParallel(t, count, func(i int) error {
		credential, err := h.enrol(ctx, fmt.Sprint("worker-", i))
		if err == nil {
			workers[i], err = simulateWorker(t, credential)
		}
		return err
	})
	orders = count * (1 + count) // an index, the system slice, and a gateway for each peer

	var ready []kube.Conditioned
	for i, next := 0, 0; i < count/2; i++ {
		s := slice{name: fmt.Sprint("slice-", i)}
		var names []string
		for range sliceSizes[i%len(sliceSizes)] {
			s.members, names = append(s.members, workers[next%count]), append(names, workers[next%count].name)
			next++
		}
		h.slices, ready, orders = append(h.slices, s), append(ready, h.addSlice(t, s.name, names...)), orders+len(names)
	}
	inParallel(t, count, func(i int) error {
		return workers[i].await(ctx, func(index v1alpha1.WorkerOrdersSpec) bool {
			var system v1alpha1.WorkerSliceConfig
			return len(index.Slices) > 0 && workers[i].has(ctx, v1alpha1.SystemSlice, &system) && len(system.Spec.Peers) == count-1
		})
	})
	for _, w := range workers {
		ready = append(ready, &v1alpha1.Cluster{ObjectMeta: testenv.Named(h.namespace, w.name)})
	}
	for _, obj := range ready {
		h.AwaitReason(t, obj, "Ready")
	}
	return orders
}

// patience is how long a step may take before the run is given up.
const patience = 10 * time.Minute

// enrol makes a Cluster, and returns its credential.
func (h *hubRig) enrol(ctx context.Context, name string) (map[string][]byte, error) {
	c := &v1alpha1.Cluster{ObjectMeta: testenv.Named(h.namespace, name)}
	if err := h.Create(ctx, c); err != nil {
		return nil, err
	}
	err := wait.PollUntilContextTimeout(ctx, time.Second, patience, false, func(ctx context.Context) (bool, error) {
		err := h.Get(ctx, client.ObjectKeyFromObject(c), c)
		return c.Status.SecretName != "", err
	})
	if err != nil {
		return nil, fmt.Errorf("await the credential of %s (%s): %w", name, kube.NotReady(c), err)
	}
	var secret corev1.Secret
	err = h.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Status.SecretName}, &secret)
	return secret.Data, err
}

func (h *hubRig) addSlice(t *testing.T, name string, members ...string) *v1alpha1.SliceConfig {
	s := &v1alpha1.SliceConfig{ObjectMeta: testenv.Named(h.namespace, name), Spec: v1alpha1.SliceConfigSpec{Clusters: members}}
	s.Spec.NamespaceIsolationProfile.ApplicationNamespaces = []v1alpha1.ApplicationNamespace{{Namespace: name}}
	h.MustCreate(t, s)
	return s
}

// export has one member export a Service, and waits until every member has seen both the order and an index that lists it.
func (s slice) export(ctx context.Context, service string, turn int) error {
	name, err := s.members[turn%len(s.members)].export(ctx, definition(s.name, service))
	for _, member := range s.members {
		if err == nil {
			err = member.awaitImport(ctx, name)
		}
	}
	return err
}

// directWriter returns the baseline: the writes that the ith export needs, with no controller and no watch.
// One object stands for the export; then each member, at once, gets an import and a real worker's index.
func (h *hubRig) directWriter(t *testing.T) func(i int) error {
	ctx := t.Context()
	indexes := map[*simulatedWorker]*v1alpha1.WorkerOrders{}
	for _, s := range h.slices {
		for _, w := range s.members {
			if indexes[w] == nil {
				indexes[w] = &v1alpha1.WorkerOrders{ObjectMeta: testenv.Named("direct-"+w.name, v1alpha1.OrdersName), Spec: w.index(ctx)}
				h.MustCreate(t, &corev1.Namespace{ObjectMeta: testenv.Named("", indexes[w].Namespace)}, indexes[w])
			}
		}
	}
	locks := map[*simulatedWorker]*sync.Mutex{}
	for w := range indexes {
		locks[w] = &sync.Mutex{}
	}
	return func(i int) error {
		s, service := h.slices[i%len(h.slices)], fmt.Sprint("direct-", i)
		create := func(namespace string) error {
			return h.Create(ctx, &v1alpha1.WorkerServiceImport{
				ObjectMeta: testenv.Named(namespace, service),
				Spec:       v1alpha1.WorkerServiceImportSpec{ServiceDefinition: definition(s.name, service), SourceClusters: []string{s.members[0].name}},
			})
		}
		return cmp.Or(create("default"), all(len(s.members), func(m int) error {
			locks[s.members[m]].Lock()
			defer locks[s.members[m]].Unlock()
			index := indexes[s.members[m]]
			index.Spec.Imports = append(index.Spec.Imports, service)
			return cmp.Or(create(index.Namespace), h.Update(ctx, index))
		}))
	}
}

// all runs n operations at once.
func all(n int, operation func(i int) error) error {
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { errs[i] = operation(i) })
	}
	wg.Wait()
	return cmp.Or(errs...)
}

func inParallel(t *testing.T, n int, operation func(i int) error) {
	t.Helper()
	testenv.Must(t, all(n, operation))
}
