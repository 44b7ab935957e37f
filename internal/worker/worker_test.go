package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/internal/wire"
	"github.com/skein-project/skein/internal/worker/coredns"
	"github.com/skein-project/skein/internal/worker/plan"
)

// The test plays the hub, in the namespace "hub" of the worker's own API server.
// The system slice is on loopback, so that peers can call from their own addresses.

var named = testenv.Named

// start runs a worker, and returns it and the URL at which peers reach it.
func start(t *testing.T, env *testenv.Cluster) (w *worker, url string, stop func()) {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	testenv.Must(t, err)
	stop = env.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error {
		if w, err = newWorker(ctx, mgr, Options{Pod: v1alpha1.LeaderPod{Node: "west-1", Name: "operator"}, CoreDNS: coredns.Manual}); err != nil {
			return err
		}
		w.link.renewEvery = 200 * time.Millisecond
		w.publisher.listen = func() (net.Listener, error) { return listener, nil }
		return w.watch(mgr)
	})
	return w, "http://" + listener.Addr().String() + endpointsPath, stop
}

// firstUpdate returns the status and first message of a stream opened from an address.
func firstUpdate(t *testing.T, url, from string) (status int, update wire.Update[plan.Exported]) {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	resp, err := (&http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}).Get(url)
	testenv.Must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		testenv.Must(t, json.NewDecoder(resp.Body).Decode(&update))
	}
	return resp.StatusCode, update
}

func awaitEndpoints(t *testing.T, env *testenv.Cluster, want ...string) {
	t.Helper()
	testenv.Await(t, func() error {
		var list discoveryv1.EndpointSliceList
		testenv.Must(t, env.List(t.Context(), &list, client.MatchingLabels{mcsv1beta1.LabelServiceName: "web"}))
		var got []string
		for _, slice := range list.Items {
			for _, e := range slice.Endpoints {
				got = append(got, fmt.Sprintf("%s %s:%d", slice.Labels[mcsv1beta1.LabelSourceCluster], e.Addresses[0], *slice.Ports[0].Port))
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the imported endpoints are %q, want %q", got, want)
		}
		return nil
	})
}

func TestWorker(t *testing.T) {
	env := testenv.NewCluster(t)
	node := &v1alpha1.SliceNode{ObjectMeta: named("", "west-1"), Spec: v1alpha1.SliceNodeSpec{Lanes: []v1alpha1.LaneEndpoint{{PublicKey: "key", Endpoint: "192.0.2.1:51900"}}}}
	env.MustCreate(t,
		&corev1.Namespace{ObjectMeta: named("", "hub")}, &corev1.Namespace{ObjectMeta: named("", "shop")},
		&corev1.ServiceAccount{ObjectMeta: named("hub", "worker")},
		&rbacv1.RoleBinding{
			ObjectMeta: named("hub", "worker"),
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "hub", Name: "worker"}, {Kind: "ServiceAccount", Namespace: "hub", Name: "next"}},
		},
		&corev1.Node{ObjectMeta: named("", "west-1"), Spec: corev1.NodeSpec{PodCIDRs: []string{"10.244.0.0/24"}}}, node)
	w, url, stop := start(t, env)

	orders := &v1alpha1.WorkerOrders{ObjectMeta: localMeta(v1alpha1.OrdersName)}
	secret := &corev1.Secret{ObjectMeta: localMeta(v1alpha1.HubSecretName), StringData: map[string]string{"endpoint": env.Config.Host}}
	env.MustCreate(t, secret)
	env.AwaitReason(t, orders, "BadCredential")
	env.MustEdit(t, secret, func() {
		secret.StringData = map[string]string{"ca.crt": string(env.Config.CAData), "token": "wrong", "namespace": "hub", "project": "demo", "cluster": "west", "hubID": "one"}
	})
	env.AwaitReason(t, orders, "HubRefuses")
	env.MustEdit(t, secret, func() { secret.StringData = map[string]string{"token": env.Token(t, "hub", "worker") + "\r\n"} })
	env.AwaitReason(t, orders, "NoOrders")

	web := v1alpha1.ServiceDefinition{SliceName: "shop", ServiceNamespace: "shop", ServiceName: "web", Type: mcsv1beta1.ClusterSetIP, Ports: []mcsv1beta1.ServicePort{{Name: "http", Protocol: "TCP", Port: 80}}}
	index := &v1alpha1.WorkerOrders{ObjectMeta: named("hub", v1alpha1.OrdersName), Spec: v1alpha1.WorkerOrdersSpec{
		HubID: "one", Serial: 5, Project: "demo", Cluster: "west", Slices: []string{"shop", "system"}, Imports: []string{"web.shop"},
	}}
	importOrder := &v1alpha1.WorkerServiceImport{ObjectMeta: named("hub", "web.shop"), Spec: v1alpha1.WorkerServiceImportSpec{ServiceDefinition: web, SourceClusters: []string{"east", "west"}}}
	system := &v1alpha1.WorkerSliceConfig{ObjectMeta: named("hub", "system"), Spec: v1alpha1.WorkerSliceConfigSpec{
		SliceSubnet: "127.0.0.0/19", Blocks: []string{"127.0.0.0/27"}, Peers: map[string][]string{"east": {"127.0.1.0/27"}, "north": {"127.0.2.0/27"}},
	}}
	env.MustCreate(t, index, importOrder, system,
		&v1alpha1.WorkerSliceConfig{ObjectMeta: named("hub", "shop"), Spec: v1alpha1.WorkerSliceConfigSpec{
			SliceSubnet: "10.1.0.0/16", Blocks: []string{"10.1.0.0/20"}, Peers: map[string][]string{"east": {"10.1.16.0/20"}}, Namespaces: []string{"shop"},
		}})
	env.AwaitReason(t, orders, "Ready")
	imp := &mcsv1beta1.ServiceImport{ObjectMeta: named("shop", "web")}
	export := &mcsv1beta1.ServiceExport{ObjectMeta: named("shop", "web")}
	report := &v1alpha1.WorkerReport{ObjectMeta: named("hub", v1alpha1.ReportName)}
	exportReport := &v1alpha1.ServiceExportConfig{ObjectMeta: named("hub", "web.shop")}

	t.Run("the report has the gateway, the cluster's ranges and the hub of its orders", func(t *testing.T) {
		env.AwaitObject(t, report, func() bool {
			return report.Spec.HubID == "one" && slices.Equal(report.Spec.Gateways, node.Spec.Lanes) && slices.Contains(report.Spec.Ranges, "10.244.0.0/24")
		})
	})

	t.Run("a lane gets a load balancer for as long as the Cluster asks", func(t *testing.T) {
		service := &corev1.Service{ObjectMeta: localMeta("skein-lane-0")}
		endpoints := &discoveryv1.EndpointSlice{ObjectMeta: localMeta("skein-lane-0")}
		env.MustEdit(t, index, func() {
			index.Spec.Gateway = v1alpha1.ClusterGateway{Expose: v1alpha1.ExposeLoadBalancer, ServiceAnnotations: map[string]string{"cloud.test/internal": "true"}}
		})
		env.AwaitObject(t, service, func() bool { return service.Annotations["cloud.test/internal"] == "true" })
		env.AwaitObject(t, endpoints, func() bool { return endpoints.Endpoints[0].Addresses[0] == "192.0.2.1" })
		for want, ingress := range map[string]corev1.LoadBalancerIngress{"198.51.100.1:51900": {IP: "198.51.100.1"}, "127.0.0.1:51900": {Hostname: "localhost"}} {
			patch := client.MergeFrom(service.DeepCopy())
			service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{ingress}
			testenv.Must(t, env.Status().Patch(t.Context(), service, patch))
			env.AwaitObject(t, report, func() bool { return report.Spec.Gateways[0].Endpoint == want })
		}
		env.MustEdit(t, index, func() { index.Spec.Gateway = v1alpha1.ClusterGateway{} })
		env.AwaitGone(t, service)
		env.AwaitGone(t, endpoints)
		env.AwaitObject(t, report, func() bool { return slices.Equal(report.Spec.Gateways, node.Spec.Lanes) })
	})

	t.Run("the worker says when a selector fits no node", func(t *testing.T) {
		env.MustEdit(t, index, func() { index.Spec.Gateway.NodeSelector = map[string]v1alpha1.LabelValue{"role": "edge"} })
		env.AwaitObject(t, orders, func() bool { return strings.Contains(orders.Status.LaneWait, "no node has the labels role=edge") })
		env.MustEdit(t, index, func() { index.Spec.Gateway.NodeSelector = nil })
	})

	t.Run("an export waits for its Service, and then reaches the hub", func(t *testing.T) {
		env.MustCreate(t, export)
		env.AwaitObject(t, export, func() bool { return meta.IsStatusConditionFalse(export.Status.Conditions, "Valid") })
		env.MustCreate(t, &corev1.Service{ObjectMeta: named("shop", "web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}}})
		env.AwaitObject(t, export, func() bool { return meta.IsStatusConditionTrue(export.Status.Conditions, "Ready") })
		env.AwaitObject(t, exportReport, func() bool { return slices.Equal(exportReport.Spec.Ports, web.Ports) })
	})

	t.Run("endpoints are slice addresses, and go only to the slice's members", func(t *testing.T) {
		env.MustCreate(t, &discoveryv1.EndpointSlice{
			ObjectMeta:  ctrl.ObjectMeta{Namespace: "shop", Name: "web-1", Labels: map[string]string{discoveryv1.LabelServiceName: "web"}},
			AddressType: discoveryv1.AddressTypeIPv4,
			Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(3000))}},
			Endpoints: []discoveryv1.Endpoint{
				{Addresses: []string{"10.244.0.5"}, NodeName: new("west-1"), TargetRef: &corev1.ObjectReference{UID: "web"}},
				{Addresses: []string{"10.244.0.6"}, NodeName: new("west-1"), TargetRef: &corev1.ObjectReference{UID: "stranger"}},
			},
		})
		node.Status.Pods = []v1alpha1.SlicePod{
			{Namespace: "shop", UID: "web", Addresses: map[string]string{"shop": "10.1.0.5"}},
			{Namespace: "other", UID: "stranger", Addresses: map[string]string{"shop": "10.1.0.6"}},
		}
		testenv.Must(t, env.Status().Update(t.Context(), node))
		awaitEndpoints(t, env, "west 10.1.0.5:3000")

		testenv.Await(t, func() error {
			if _, update := firstUpdate(t, url, "127.0.1.9"); len(update.Put["web.shop"].Groups) != 1 {
				return fmt.Errorf("east got %+v", update)
			}
			return nil
		})
		if status, update := firstUpdate(t, url, "127.0.2.9"); status != http.StatusOK || len(update.Put) > 0 {
			t.Errorf("north, outside the slice, got %d %+v", status, update)
		}
		if status, _ := firstUpdate(t, url, "127.0.3.9"); status != http.StatusForbidden {
			t.Errorf("a stranger got %d", status)
		}
	})

	t.Run("a peer's endpoints count only inside its blocks", func(t *testing.T) {
		w.subscriber.mu.Lock()
		east := w.subscriber.peers["east"]
		w.subscriber.mu.Unlock()
		w.subscriber.store(east, wire.Update[plan.Exported]{Put: map[string]plan.Exported{"web.shop": {Slice: "shop", Groups: map[string]plan.Group{"g": {
			Ports:     []plan.Port{{Protocol: "TCP", Port: 80, Target: 8080}},
			Endpoints: []plan.Endpoint{{Address: netip.MustParseAddr("10.1.16.1"), Ready: true}, {Address: netip.MustParseAddr("10.1.0.9")}},
		}}}}})
		w.wake.imports.Fire(kube.SystemKey("web.shop"))
		awaitEndpoints(t, env, "east 10.1.16.1:8080", "west 10.1.0.5:3000")
		env.AwaitObject(t, imp, func() bool { return meta.IsStatusConditionTrue(imp.Status.Conditions, "Ready") })
	})

	t.Run("allow-from keeps endpoints from other clusters, and tells the nodes", func(t *testing.T) {
		env.MustEdit(t, export, func() { export.Annotations = map[string]string{v1alpha1.AnnotationAllowFrom: " South, north "} })
		own := &discoveryv1.EndpointSlice{ObjectMeta: named("shop", kube.UniqueName("web", "west", kube.Digest("web-1")))}
		env.AwaitObject(t, own, func() bool { return own.Annotations[v1alpha1.AnnotationAllowFrom] == "north,south" })
		env.AwaitObject(t, export, func() bool { return meta.IsStatusConditionFalse(export.Status.Conditions, v1alpha1.ConditionAllowFrom) })
		testenv.Await(t, func() error {
			if _, update := firstUpdate(t, url, "127.0.1.9"); len(update.Put) > 0 {
				return fmt.Errorf("east still gets %+v", update)
			}
			return nil
		})
	})

	t.Run("a dead cluster's endpoints are not ready until it answers again", func(t *testing.T) {
		east := &discoveryv1.EndpointSlice{ObjectMeta: named("shop", kube.UniqueName("web", "east", kube.Digest("g")))}
		for _, dead := range [][]string{{"east"}, nil} {
			node.Status.UnreachableClusters = dead
			testenv.Must(t, env.Status().Update(t.Context(), node))
			env.AwaitObject(t, east, func() bool { return *east.Endpoints[0].Conditions.Ready == (dead == nil) })
		}
	})

	t.Run("an export says why an alias is not served", func(t *testing.T) {
		awaitAliases := func(reason string) {
			env.AwaitObject(t, export, func() bool {
				cond := meta.FindStatusCondition(export.Status.Conditions, v1alpha1.ConditionAliases)
				return cond != nil && cond.Reason == reason
			})
		}
		env.MustEdit(t, export, func() { export.Annotations[v1alpha1.AnnotationAliases] = "Web.Corp.Example." })
		awaitAliases("NotAllowed")
		env.MustEdit(t, importOrder, func() { importOrder.Spec.Aliases = []string{"web.corp.example"} })
		awaitAliases("Served")
	})

	t.Run("isolation comes and goes with its order", func(t *testing.T) {
		order := &v1alpha1.WorkerSliceConfig{ObjectMeta: named("hub", "shop")}
		policy := &networkingv1.NetworkPolicy{ObjectMeta: named("shop", plan.IsolationPolicy)}
		env.MustEdit(t, order, func() { order.Spec.Isolation = &v1alpha1.Isolation{AllowedNamespaces: []string{"h*"}} })
		env.AwaitObject(t, policy, func() bool {
			return slices.Equal(policy.Spec.Ingress[0].From[0].NamespaceSelector.MatchExpressions[0].Values, []string{"hub", "kube-system", "shop"})
		})
		env.MustEdit(t, order, func() { order.Spec.Isolation = nil })
		env.AwaitGone(t, policy)
	})

	t.Run("an offered token is saved and used, and the synced Secret is left alone", func(t *testing.T) {
		env.MustCreate(t, &corev1.ServiceAccount{ObjectMeta: named("hub", "next")})
		token, version := env.Token(t, "hub", "next"), secret.ResourceVersion
		env.MustCreate(t, &corev1.Secret{ObjectMeta: named("hub", v1alpha1.OfferedTokenName), StringData: map[string]string{"token": token}})
		lease := &coordinationv1.Lease{ObjectMeta: named("hub", v1alpha1.ReportName)}
		env.AwaitObject(t, lease, func() bool {
			return lease.Annotations[v1alpha1.AnnotationToken] == kube.Digest(token) && lease.Annotations[v1alpha1.AnnotationSerial] == "5"
		})
		env.AwaitObject(t, secret, func() bool { return secret.ResourceVersion == version })
		// From here on, only the saved token works.
		testenv.Must(t, env.Delete(t.Context(), &corev1.ServiceAccount{ObjectMeta: named("hub", "worker")}))
	})

	stop()
	address := imp.Spec.IPs
	testenv.Must(t, env.Delete(t.Context(), export))
	start(t, env)

	t.Run("a restarted worker catches up, and keeps what it has not heard again", func(t *testing.T) {
		env.AwaitGone(t, exportReport)
		awaitEndpoints(t, env, "east 10.1.16.1:8080")
		env.AwaitObject(t, imp, func() bool { return len(address) == 1 && slices.Equal(imp.Spec.IPs, address) })
	})

	t.Run("a gateway order lasts as long as its peer is in the system slice", func(t *testing.T) {
		north := &v1alpha1.WorkerSliceGateway{ObjectMeta: localMeta("north")}
		env.MustCreate(t, &v1alpha1.WorkerSliceGateway{ObjectMeta: named("hub", "north")})
		env.AwaitObject(t, north, func() bool { return true })
		env.MustEdit(t, system, func() { delete(system.Spec.Peers, "north") })
		env.AwaitGone(t, north)
	})

	t.Run("absence is not an order", func(t *testing.T) {
		testenv.Must(t, env.Delete(t.Context(), importOrder))
		env.MustEdit(t, index, func() { index.Spec.Imports, index.Spec.Serial = nil, 4 })
		env.AwaitReason(t, orders, "OlderOrders")
		env.MustEdit(t, index, func() { index.Spec.HubID, index.Spec.Serial = "two", 9 })
		env.AwaitReason(t, orders, "ForeignOrders")
		testenv.Must(t, env.Get(t.Context(), kube.SystemKey("web.shop"), &v1alpha1.WorkerServiceImport{}))
		if message := orders.Status.Conditions[0].Message; orders.Spec.Serial != 5 || !strings.Contains(message, "nothing changes") {
			t.Errorf("the worker has serial %d and says %q", orders.Spec.Serial, message)
		}
	})

	t.Run("what a newer index omits is dropped", func(t *testing.T) {
		env.MustEdit(t, index, func() { index.Spec.HubID = "one" })
		env.AwaitGone(t, imp)
		awaitEndpoints(t, env)
	})

	t.Run("a worker that has joined again reports what it holds", func(t *testing.T) {
		env.MustEdit(t, secret, func() { secret.StringData = map[string]string{"hubID": "two"} })
		env.AwaitReason(t, orders, "ForeignOrders")
		env.AwaitObject(t, report, func() bool {
			return report.Spec.HubID == "one" && report.Spec.For == "two" && report.Spec.Slices[0].Subnet == "10.1.0.0/16"
		})
		env.MustEdit(t, index, func() { index.Spec.HubID, index.Spec.Serial = "two", 1 })
		env.AwaitObject(t, report, func() bool { return report.Spec.HubID == "two" })
	})

	t.Run("ordered to leave, it answers, and keeps nothing", func(t *testing.T) {
		env.MustEdit(t, index, func() { index.Spec.Leave, index.Spec.Serial, index.Spec.Slices = true, 2, nil })
		for _, obj := range []client.Object{report, secret, &corev1.Secret{ObjectMeta: localMeta(v1alpha1.SavedTokenName)}, &v1alpha1.WorkerSliceConfig{ObjectMeta: localMeta("shop")}, orders} {
			env.AwaitGone(t, obj)
		}
	})
}
