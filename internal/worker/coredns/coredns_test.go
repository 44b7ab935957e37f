package coredns

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

func TestForward(t *testing.T) {
	const plain, importing = ".:53 {\r\n    whoami # not slice.local\r\n}\r\n", ".:53 {\n    whoami\n}\nimport custom/*.server\n"
	const theirs = "kept.example:53 {\n}\n"
	env := testenv.NewCluster(t)
	resolver := &corev1.Service{ObjectMeta: testenv.Named(resolverKey.Namespace, resolverKey.Name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 53}}}}
	main := &corev1.ConfigMap{ObjectMeta: testenv.Named("kube-system", "coredns")}
	custom := &corev1.ConfigMap{ObjectMeta: testenv.Named("kube-system", customName), Data: map[string]string{"theirs.server": theirs}}
	env.MustCreate(t, resolver, main, custom)
	imp := &v1alpha1.WorkerServiceImport{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, "db.shop"), Spec: v1alpha1.WorkerServiceImportSpec{
		ServiceDefinition: v1alpha1.ServiceDefinition{SliceName: "s", ServiceNamespace: "shop", ServiceName: "db", Type: "Headless"},
		SourceClusters:    []string{"west"},
	}}
	env.MustCreate(t, imp)
	imp.Status.Aliases = []string{"db.corp.example", "kept.example"} // the second is somebody's zone already
	testenv.Must(t, env.Status().Update(t.Context(), imp))
	block := serverBlock(resolver.Spec.ClusterIP, "db.corp.example")
	marked := blockStart + "\n" + block + blockEnd + "\n"

	for _, tc := range []struct {
		name                      string
		mode                      Mode
		before, after, key, fault string
	}{
		{"a plain Corefile gains a marked block", Auto, plain, plain + marked, "", ""},
		{"a stale block is replaced", Auto, withBlock(plain, serverBlock("192.0.2.1")), plain + marked, "", ""},
		{"a Corefile that imports gets a key, and loses the block", Auto, importing + marked, importing, block, ""},
		{"patch takes the key away again", Patch, importing, importing + marked, "", ""},
		{"someone else's forward is left alone", Auto, "ClusterSet.local.:53 {\n}\n", "ClusterSet.local.:53 {\n}\n", "", "already names"},
		{"with no Corefile, the fix is named", Auto, "", "", "", "coredns.mode=manual"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			env.MustEdit(t, main, func() { main.Data = map[string]string{"Corefile": tc.before} })
			f := &Forward{client: env, live: env, mode: tc.mode, changed: func() {}}
			pass := func() string {
				_, err := f.Reconcile(t.Context(), reconcile.Request{})
				testenv.Must(t, err)
				*custom = corev1.ConfigMap{ObjectMeta: custom.ObjectMeta}
				testenv.Must(t, env.Get(t.Context(), client.ObjectKeyFromObject(main), main))
				testenv.Must(t, env.Get(t.Context(), client.ObjectKeyFromObject(custom), custom))
				return main.ResourceVersion + " " + custom.ResourceVersion
			}
			if first, second := pass(), pass(); first != second {
				t.Error("a second pass wrote")
			}
			if main.Data["Corefile"] != tc.after || custom.Data[customKey] != tc.key || custom.Data["theirs.server"] != theirs {
				t.Errorf("got Corefile %q and %q", main.Data["Corefile"], custom.Data)
			}
			if err := f.Problem(); (err == nil) != (tc.fault == "") || err != nil && !strings.Contains(err.Error(), tc.fault) {
				t.Errorf("the problem is %v, want %q", err, tc.fault)
			}

			testenv.Must(t, Remove(t.Context(), env))
			left, err := read(t.Context(), env, env)
			if err != nil || left.corefile() != withoutBlock(tc.before) || len(left.custom.Data) != 1 {
				t.Errorf("Remove left %q and %q (%v)", left.corefile(), left.custom.Data, err)
			}
		})
	}
}

func TestRKE2sConfigMapIsFound(t *testing.T) {
	env := testenv.NewCluster(t)
	const corefile = ".:53 {\n    whoami\n}\n"
	resolver := &corev1.Service{ObjectMeta: testenv.Named(resolverKey.Namespace, resolverKey.Name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 53}}}}
	main := &corev1.ConfigMap{ObjectMeta: testenv.Named("kube-system", "rke2-coredns-rke2-coredns"), Data: map[string]string{"Corefile": corefile}}
	env.MustCreate(t, resolver, main)

	testenv.Must(t, (&Forward{client: env, live: env, mode: Auto}).sync(t.Context()))
	env.AwaitObject(t, main, func() bool { return strings.Contains(main.Data["Corefile"], "forward . "+resolver.Spec.ClusterIP) })

	testenv.Must(t, Remove(t.Context(), env))
	env.AwaitObject(t, main, func() bool { return main.Data["Corefile"] == corefile })
}
