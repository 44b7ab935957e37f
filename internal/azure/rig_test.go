package azure_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure"
	"github.com/skein-project/skein/internal/testenv"
)

// runWithChartRole runs the module with exactly the chart's role. A request that the role forbids fails the test.
func runWithChartRole(t *testing.T, cluster *testenv.Cluster, opts azure.Options) {
	text, err := os.ReadFile("../../charts/skein/files/rbac/azure.yaml")
	testenv.Must(t, err)
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "azure"}}
	for _, document := range strings.Split(string(text), "---\n")[1:] {
		var role rbacv1.Role
		testenv.Must(t, yaml.Unmarshal([]byte(document), &role))
		ref, name := rbacv1.RoleRef{Kind: role.Kind, Name: role.Name}, role.ObjectMeta
		if role.Kind == "Role" {
			cluster.MustCreate(t, &role, &rbacv1.RoleBinding{ObjectMeta: name, RoleRef: ref, Subjects: subjects})
		} else {
			cluster.MustCreate(t, &rbacv1.ClusterRole{ObjectMeta: name, Rules: role.Rules}, &rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: ref, Subjects: subjects})
		}
	}
	operator := testenv.Cluster{Config: rest.CopyConfig(cluster.Config)}
	operator.Config.Impersonate.UserName = subjects[0].Name
	c, err := client.New(operator.Config, client.Options{Scheme: cluster.Scheme()})
	testenv.Must(t, err)
	testenv.Await(t, func() error { return c.List(t.Context(), &v1alpha1.AzureResourceList{}) })
	operator.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return neverForbidden{t, next} })
	operator.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error { return azure.Setup(ctx, mgr, opts) })
}

type neverForbidden struct {
	t    *testing.T
	next http.RoundTripper
}

func (n neverForbidden) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusForbidden {
		n.t.Errorf("the chart's role may not %s %s", req.Method, req.URL.Path)
	}
	return resp, err
}
