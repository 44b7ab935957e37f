package hub

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

var named = testenv.Named

// fakeWorker speaks to the hub with the credential that the hub issued.
type fakeWorker struct {
	client.Client
	cluster   *v1alpha1.Cluster
	namespace string
}

func join(t *testing.T, env *testenv.Cluster, name string) fakeWorker {
	t.Helper()
	c := &v1alpha1.Cluster{ObjectMeta: named("skein-demo", name)}
	env.MustCreate(t, c)
	env.AwaitReason(t, c, "NoToken")
	w := fakeWorker{cluster: c, namespace: c.Status.Namespace}

	// This server has no token controller.
	token := &corev1.Secret{ObjectMeta: named(w.namespace, workerAccount)}
	env.MustEdit(t, token, func() {
		token.Data = map[string][]byte{"token": []byte(env.Token(t, w.namespace, workerAccount)), "ca.crt": env.Config.CAData}
	})
	env.AwaitReason(t, c, "NotJoined")

	var secret corev1.Secret
	testenv.Must(t, env.Get(t.Context(), client.ObjectKey{Namespace: c.Namespace, Name: c.Status.SecretName}, &secret))
	var err error
	w.Client, err = client.New(&rest.Config{
		Host:            string(secret.Data[v1alpha1.CredentialEndpoint]),
		BearerToken:     string(secret.Data[v1alpha1.CredentialToken]),
		TLSClientConfig: rest.TLSClientConfig{CAData: secret.Data[v1alpha1.CredentialCA]},
	}, client.Options{Scheme: kube.NewScheme()})
	testenv.Must(t, err)

	key := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(name[:1], 32)))
	testenv.Await(t, func() error { // until the server has seen the RoleBinding
		return w.Create(t.Context(), &v1alpha1.WorkerReport{ObjectMeta: named(w.namespace, v1alpha1.ReportName), Spec: v1alpha1.WorkerReportSpec{
			Gateways: []v1alpha1.LaneEndpoint{{PublicKey: key, Endpoint: "192.0.2.1:51900"}},
		}})
	})
	env.AwaitReason(t, c, "Silent")
	return w
}

func (w fakeWorker) export(t *testing.T) *v1alpha1.ServiceExportConfig {
	t.Helper()
	export := &v1alpha1.ServiceExportConfig{ObjectMeta: named(w.namespace, "web.shop"), Spec: v1alpha1.ServiceExportConfigSpec{
		ServiceDefinition: v1alpha1.ServiceDefinition{SliceName: "shop", ServiceNamespace: "shop", ServiceName: "web", Type: mcsv1beta1.ClusterSetIP},
		ExportedAt:        metav1.Now(),
	}}
	testenv.Must(t, w.Create(t.Context(), export))
	return export
}

func TestHub(t *testing.T) {
	env := testenv.NewCluster(t)
	env.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error {
		return Setup(ctx, mgr, Options{Endpoint: env.Config.Host})
	})
	project := &v1alpha1.Project{ObjectMeta: named("", "demo")}
	env.MustCreate(t, project)
	env.AwaitReason(t, project, "Ready")

	// The slice comes before its members, as it may in a directory of manifests.
	slice := &v1alpha1.SliceConfig{ObjectMeta: named("skein-demo", "shop"), Spec: v1alpha1.SliceConfigSpec{
		Clusters:                  []v1alpha1.Name{"east", "west"},
		NamespaceIsolationProfile: v1alpha1.NamespaceIsolationProfile{ApplicationNamespaces: []v1alpha1.ApplicationNamespace{{Namespace: "shop"}}},
	}}
	env.MustCreate(t, slice)
	env.AwaitReason(t, slice, "MemberMissing")
	east, west, north := join(t, env, "east"), join(t, env, "west"), join(t, env, "north")
	index := &v1alpha1.WorkerOrders{ObjectMeta: named(east.namespace, v1alpha1.OrdersName)}
	imported := &v1alpha1.WorkerServiceImport{ObjectMeta: named(east.namespace, "web.shop")}

	t.Run("a cluster is ready once it is alive and has set up the system slice", func(t *testing.T) {
		system := &v1alpha1.WorkerSliceConfig{ObjectMeta: named(east.namespace, v1alpha1.SystemSlice)}
		env.AwaitObject(t, system, func() bool { return len(system.Spec.Peers) == 2 })
		lease := &coordinationv1.Lease{ObjectMeta: named(east.namespace, v1alpha1.ReportName), Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}}
		testenv.Must(t, kube.Apply(t.Context(), env, lease))
		env.AwaitReason(t, east.cluster, "MemberPending")
		report := &v1alpha1.WorkerReport{ObjectMeta: named(east.namespace, v1alpha1.ReportName)}
		env.MustEdit(t, report, func() { report.Spec.Slices = []v1alpha1.SliceReport{{Name: system.Name, Blocks: system.Spec.Blocks}} })
		env.AwaitReason(t, east.cluster, "Ready")
	})

	t.Run("only a member's export is passed on", func(t *testing.T) {
		env.AwaitReason(t, north.export(t), "NotAMember")
		env.AwaitReason(t, west.export(t), "Ready")
		env.AwaitObject(t, imported, func() bool { return slices.Equal(imported.Spec.SourceClusters, []string{"west"}) })
		env.AwaitObject(t, index, func() bool { return slices.Equal(index.Spec.Imports, []string{"web.shop"}) })
	})

	t.Run("a worker's credential is good for its own reports and orders only", func(t *testing.T) {
		ctx := t.Context()
		testenv.Must(t, east.Get(ctx, client.ObjectKeyFromObject(index), index))
		for what, err := range map[string]error{
			"read another's orders":  west.Get(ctx, client.ObjectKeyFromObject(index), &v1alpha1.WorkerOrders{}),
			"write another's report": west.Delete(ctx, &v1alpha1.WorkerReport{ObjectMeta: named(east.namespace, v1alpha1.ReportName)}),
			"delete its own orders":  east.Delete(ctx, index),
			"list Secrets":           east.List(ctx, &corev1.SecretList{}, client.InNamespace("skein-demo")),
		} {
			if !apierrors.IsForbidden(err) {
				t.Errorf("a worker could %s: %v", what, err)
			}
		}
	})

	t.Run("a deleted index comes back with a serial that the worker will accept", func(t *testing.T) {
		report := &v1alpha1.WorkerReport{ObjectMeta: named(east.namespace, v1alpha1.ReportName)}
		serial := index.Spec.Serial + 100
		env.MustEdit(t, report, func() { report.Spec.Serial = serial })
		testenv.Must(t, env.Delete(t.Context(), index))
		env.AwaitObject(t, index, func() bool { return index.Spec.Serial > serial })
	})

	t.Run("a deleted slice leaves no order, and frees its subnet", func(t *testing.T) {
		serial := index.Spec.Serial
		testenv.Must(t, env.Delete(t.Context(), slice))
		env.AwaitGone(t, imported)
		env.AwaitGone(t, &v1alpha1.WorkerSliceConfig{ObjectMeta: named(east.namespace, "shop")})
		env.AwaitObject(t, index, func() bool { return index.Spec.Serial > serial && len(index.Spec.Slices) == 1 })
		env.AwaitObject(t, project, func() bool { return len(project.Status.Subnets.Held) == 1 })
	})

	t.Run("a deleted cluster loses its namespace and its peers", func(t *testing.T) {
		testenv.Must(t, env.Delete(t.Context(), north.cluster))
		env.AwaitGone(t, north.cluster)
		env.AwaitGone(t, &v1alpha1.WorkerSliceGateway{ObjectMeta: named(east.namespace, "north")})
		namespace := &corev1.Namespace{ObjectMeta: named("", north.namespace)}
		env.AwaitObject(t, namespace, func() bool { return !namespace.DeletionTimestamp.IsZero() })
	})

	t.Run("a project does not take over someone else's namespace", func(t *testing.T) {
		late := &v1alpha1.Project{ObjectMeta: named("", "late")}
		env.MustCreate(t, &corev1.Namespace{ObjectMeta: named("", "skein-late")}, late)
		env.AwaitReason(t, late, "NameTaken")
	})

	t.Run("admission", func(t *testing.T) { testAdmission(t, env) })
}

func testAdmission(t *testing.T, env *testenv.Cluster) {
	apply := func(kind, name, spec string, opts ...client.ApplyOption) error {
		var obj unstructured.Unstructured
		text := "{apiVersion: skein.dev/v1alpha1, kind: " + kind + ", metadata: {namespace: default, name: " + name + "}, spec: " + spec + "}"
		testenv.Must(t, yaml.Unmarshal([]byte(text), &obj))
		return env.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&obj), append(opts, client.FieldOwner("test"))...)
	}
	testenv.Must(t, apply("SliceConfig", "live", "{sliceSubnet: 10.1.0.0/16}"))
	for _, tc := range []struct{ kind, name, spec, field string }{
		{"SliceConfig", "s", "{sliceSubnet: 10.1.0.0/24}", ""},
		{"SliceConfig", "s", "{sliceSubnet: 100.64.0.0/20, maxClusters: 256}", ""},
		{"SliceConfig", "s", "{sliceSubnet: banana}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 10.1.0.0/33}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 10.1.0.1/16}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 8.8.0.0/16}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 'fd00::/16'}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 10.1.0.0/25}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{sliceSubnet: 10.1.0.0/30, maxClusters: 2}", "spec.sliceSubnet"},
		{"SliceConfig", "s", "{clusters: [a, b, c], maxClusters: 2}", "spec.clusters"},
		{"SliceConfig", "s", "{clusters: [a, a]}", "spec.clusters"},
		{"SliceConfig", "s", "{namespaceIsolationProfile: {applicationNamespaces: [{namespace: skein-system}]}}", "applicationNamespaces[0].namespace"},
		{"SliceConfig", "system", "{}", "metadata.name"},
		{"SliceConfig", "live", "{sliceSubnet: 10.1.0.0/16, clusters: [a]}", ""},
		{"SliceConfig", "live", "{sliceSubnet: 10.2.0.0/16}", "spec.sliceSubnet"},
		{"SliceConfig", "live", "{}", "spec.sliceSubnet"},
		{"SliceConfig", "live", "{sliceSubnet: 10.1.0.0/16, maxClusters: 8}", "spec.maxClusters"},
		{"Project", "system", "{}", "metadata.name"},
		{"Project", "p", "{subnetPool: 10.0.0.0/20}", "spec.subnetPool"},
		{"Cluster", "a.b", "{}", "metadata.name"},
	} {
		err := apply(tc.kind, tc.name, tc.spec, client.DryRunAll)
		if (err == nil) != (tc.field == "") || err != nil && (!strings.Contains(err.Error(), tc.field) || strings.Contains(err.Error(), "evaluating rule")) {
			t.Errorf("%s %s %s: got %v, want a refusal that names %q", tc.kind, tc.name, tc.spec, err, tc.field)
		}
	}
}
