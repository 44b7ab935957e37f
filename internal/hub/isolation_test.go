package hub

import (
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

func mustForbid(t *testing.T, attempts map[string]error) {
	t.Helper()
	for what, err := range attempts {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s was not forbidden: %v", what, err)
		}
	}
}

func (r *rig) testIsolation(t *testing.T) {
	ctx := t.Context()
	red, blue := r.newProject(t, "red"), r.newProject(t, "blue")
	east, west, north, theirs := r.join(t, red, "east"), r.join(t, red, "west"), r.join(t, red, "north"), r.join(t, blue, "east")
	shop := sliceOf(red, "shop", "shop", "east", "west")
	r.MustCreate(t, shop, &corev1.Secret{ObjectMeta: named(red.Status.Namespace, "unrelated")})
	r.follow(t, east, "shop")
	r.follow(t, west, "shop")

	get := func(c client.Client, obj client.Object, namespace, name string) error {
		return c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	}
	touch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`))
	token := func(c client.Client, namespace, account string) error {
		return c.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: named(namespace, account)}, &authenticationv1.TokenRequest{})
	}

	t.Run("a worker cannot read another's objects", func(t *testing.T) {
		testenv.Must(t, get(west, &v1alpha1.WorkerSliceConfig{}, west.namespace, "shop"))
		mustForbid(t, map[string]error{
			"reading its orders":      get(west, &v1alpha1.WorkerSliceConfig{}, east.namespace, "shop"),
			"reading its report":      get(west, &v1alpha1.WorkerReport{}, east.namespace, v1alpha1.ReportName),
			"reading its next token":  get(west, &corev1.Secret{}, east.namespace, v1alpha1.OfferedTokenName),
			"reading its credential":  get(west, &corev1.Secret{}, east.credential.Namespace, east.credential.Name),
			"reading its Cluster":     get(west, &v1alpha1.Cluster{}, red.Status.Namespace, "east"),
			"listing all exports":     west.List(ctx, &v1alpha1.ServiceExportConfigList{}),
			"listing its own Secrets": west.List(ctx, &corev1.SecretList{}, client.InNamespace(west.namespace)),
			"deleting its report":     west.Delete(ctx, east.report.DeepCopy()),
			"renewing its Lease":      west.Patch(ctx, &coordinationv1.Lease{ObjectMeta: named(east.namespace, v1alpha1.ReportName)}, touch),
		})
	})

	t.Run("a worker cannot write orders", func(t *testing.T) {
		mustForbid(t, map[string]error{
			"editing its index":   west.Patch(ctx, &v1alpha1.WorkerOrders{ObjectMeta: named(west.namespace, v1alpha1.OrdersName)}, touch),
			"deleting a slice":    west.Delete(ctx, &v1alpha1.WorkerSliceConfig{ObjectMeta: named(west.namespace, "shop")}),
			"adding a peer":       west.Create(ctx, &v1alpha1.WorkerSliceGateway{ObjectMeta: named(west.namespace, "x")}),
			"ordering another":    west.Create(ctx, &v1alpha1.WorkerServiceImport{ObjectMeta: named(east.namespace, "x")}),
			"judging its report":  west.Status().Patch(ctx, west.report.DeepCopy(), touch),
			"editing the slice":   west.Patch(ctx, shop.DeepCopy(), touch),
			"minting more tokens": token(west, west.namespace, workerAccount),
		})
	})

	t.Run("a worker cannot export into a slice that it is not in", func(t *testing.T) {
		for w, reason := range map[*fakeWorker]string{north: "NotAMember", theirs: "NotAMember", west: "Ready"} {
			export := &v1alpha1.ServiceExportConfig{ObjectMeta: named(w.namespace, "web.shop"), Spec: v1alpha1.ServiceExportConfigSpec{
				ServiceDefinition: v1alpha1.ServiceDefinition{SliceName: "shop", ServiceNamespace: "shop", ServiceName: "web", Type: mcsv1beta1.ClusterSetIP},
				ExportedAt:        metav1.Now(),
			}}
			testenv.Must(t, w.Create(ctx, export))
			r.AwaitReason(t, export, reason)
		}
		imported := &v1alpha1.WorkerServiceImport{ObjectMeta: named(east.namespace, "web.shop")}
		r.AwaitObject(t, imported, func() bool { return slices.Equal(imported.Spec.SourceClusters, []string{"west"}) })
	})

	t.Run("a worker cannot report addresses outside its blocks", func(t *testing.T) {
		easts := r.order(t, east, "shop", nil).Blocks
		for _, hubID := range []string{"", "another hub's"} {
			west.say(t, func(report *v1alpha1.WorkerReportSpec) { report.HubID, report.Slices[0].Blocks = hubID, easts })
			r.AwaitReason(t, west.report, "InvalidReport")
			r.AwaitReason(t, west.cluster, "InvalidReport")
			testenv.Must(t, get(r, shop, shop.Namespace, shop.Name))
			if message := kube.NotReady(west.cluster); !strings.Contains(message, easts[0]) || !slices.Equal(shop.Status.Blocks.Held["east"], easts) {
				t.Errorf("the hub says %q, and the blocks are %v", message, shop.Status.Blocks.Held)
			}
		}
	})

	viewer, deployer, namespace := r.user(t, red, "viewer"), r.user(t, red, "deployer"), red.Status.Namespace

	t.Run("tenants can do their work", func(t *testing.T) {
		for _, user := range []client.Client{viewer, deployer} {
			testenv.Must(t, user.List(ctx, &v1alpha1.SliceConfigList{}, client.InNamespace(namespace)))
			testenv.Must(t, user.List(ctx, &corev1.EventList{}, client.InNamespace(namespace)))
			testenv.Must(t, user.List(ctx, &v1alpha1.ProjectList{}, client.MatchingFields{"metadata.name": red.Name}))
			testenv.Must(t, get(user, &v1alpha1.WorkerOrders{}, east.namespace, v1alpha1.OrdersName))
			testenv.Must(t, user.List(ctx, &v1alpha1.ServiceExportConfigList{}, client.InNamespace(west.namespace)))
		}
		south := &v1alpha1.Cluster{ObjectMeta: named(namespace, "south")}
		testenv.Must(t, deployer.Create(ctx, south))
		r.AwaitReason(t, south, "NotJoined")
		testenv.Await(t, func() error { return get(deployer, &corev1.Secret{}, namespace, south.Status.SecretName) })
		testenv.Must(t, deployer.Delete(ctx, south))
		testenv.Must(t, deployer.Patch(ctx, shop, touch))
	})

	t.Run("a tenant cannot reach another project", func(t *testing.T) {
		mustForbid(t, map[string]error{
			"reading it":              get(deployer, &v1alpha1.Project{}, "", "blue"),
			"listing projects":        deployer.List(ctx, &v1alpha1.ProjectList{}),
			"reading its Events":      deployer.List(ctx, &corev1.EventList{}, client.InNamespace(blue.Status.Namespace)),
			"listing all Clusters":    deployer.List(ctx, &v1alpha1.ClusterList{}),
			"reading its Cluster":     get(deployer, &v1alpha1.Cluster{}, blue.Status.Namespace, "east"),
			"reading its credential":  get(deployer, &corev1.Secret{}, blue.Status.Namespace, theirs.credential.Name),
			"reading its worker":      get(deployer, &v1alpha1.WorkerReport{}, theirs.namespace, v1alpha1.ReportName),
			"making a slice in it":    deployer.Create(ctx, sliceOf(blue, "x", "x")),
			"reading the hub's state": get(deployer, &corev1.Secret{}, v1alpha1.SystemNamespace, webhookService),
		})
	})

	t.Run("a tenant cannot raise its own rights", func(t *testing.T) {
		empty := r.user(t, r.newProject(t, "empty"), "deployer")
		mustForbid(t, map[string]error{
			"editing the Project":           deployer.Patch(ctx, red.DeepCopy(), touch),
			"making a Project":              deployer.Create(ctx, &v1alpha1.Project{ObjectMeta: named("", "mine")}),
			"editing its Role":              deployer.Patch(ctx, &rbacv1.Role{ObjectMeta: named(namespace, "skein-read-write")}, touch),
			"binding a role":                deployer.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: named(namespace, "x"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"}}),
			"making a Secret":               deployer.Create(ctx, &corev1.Secret{ObjectMeta: named(namespace, "x")}),
			"making a pod":                  deployer.Create(ctx, &corev1.Pod{ObjectMeta: named(namespace, "x")}),
			"listing Secrets":               deployer.List(ctx, &corev1.SecretList{}, client.InNamespace(namespace)),
			"reading another Secret":        get(deployer, &corev1.Secret{}, namespace, "unrelated"),
			"any Secret, with no worker":    get(empty, &corev1.Secret{}, "skein-empty", "unrelated"),
			"editing a Cluster's status":    deployer.Status().Patch(ctx, east.cluster.DeepCopy(), touch),
			"editing a slice's status":      deployer.Status().Patch(ctx, shop.DeepCopy(), touch),
			"editing orders":                deployer.Patch(ctx, &v1alpha1.WorkerOrders{ObjectMeta: named(east.namespace, v1alpha1.OrdersName)}, touch),
			"a viewer editing a slice":      viewer.Patch(ctx, shop.DeepCopy(), touch),
			"a viewer reading a credential": get(viewer, &corev1.Secret{}, namespace, east.credential.Name),
			"a viewer reading a token":      get(viewer, &corev1.Secret{}, east.namespace, v1alpha1.OfferedTokenName),
			"a viewer minting a token":      token(viewer, namespace, red.Status.Accounts["deployer"]),
		})
	})
}
