// Package solvertest runs all that lies between cert-manager and DNS, on
// loopback: an API server that aggregates, the solver with the chart's
// objects and rights, the operator's dns module, an engine and BIND.
package solvertest

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	helmengine "helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/engine"
	"github.com/skein-project/skein/internal/dns/provider/rfc2136"
	"github.com/skein-project/skein/internal/dns/solver"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/lab/pki"
	"github.com/skein-project/skein/internal/testenv"
)

const (
	// Integration is the DNSIntegration for BIND. It has bindtest's open zones, and grants only names below [bindtest.Zone].
	Integration = "bind"
	// ProxyName is the one name that the front proxy's certificate may have.
	ProxyName = "front-proxy"
)

// Rig is a cluster that is ready for [Rig.RunSolver].
type Rig struct {
	*testenv.Cluster
	BIND *bindtest.Server
	// ProxyCA signed the certificate with which the API server calls the solver.
	ProxyCA *pki.Authority
	// CertManager connects as the account that the chart lets in.
	CertManager *rest.Config
	// Options are those of the next solver to run.
	Options solver.Options
}

// Start returns a rig whose chart has that solver.groupName. It lasts as long as the test.
func Start(t testing.TB, group string) *Rig {
	t.Helper()
	r := &Rig{BIND: bindtest.Start(t)}
	r.startCluster(t)
	r.Options = solver.Options{Group: group, Address: netip.MustParseAddrPort(bindtest.UnusedAddress(t)), Lifetime: solver.Lifetime}
	r.install(t)
	r.MustCreate(t, &corev1.Namespace{ObjectMeta: testenv.Named("", "cert-manager")}, &corev1.ServiceAccount{ObjectMeta: testenv.Named("cert-manager", "cert-manager")})
	r.CertManager = r.as(t, "cert-manager", "cert-manager")
	r.runDNS(t)
	return r
}

func (r *Rig) startCluster(t testing.TB) {
	var err error
	r.ProxyCA, err = pki.NewAuthority("front-proxy-ca")
	testenv.Must(t, err)
	proxy, err := r.ProxyCA.Issue(pki.Identity{User: ProxyName})
	testenv.Must(t, err)
	flags := []string{
		"requestheader-allowed-names=" + ProxyName,
		"requestheader-username-headers=X-Remote-User",
		"requestheader-group-headers=X-Remote-Group",
		"requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
	dir := t.TempDir()
	for flag, content := range map[string][]byte{"requestheader-client-ca-file": r.ProxyCA.Cert, "proxy-client-cert-file": proxy.Cert, "proxy-client-key-file": proxy.Key} {
		path := filepath.Join(dir, flag)
		testenv.Must(t, os.WriteFile(path, content, 0o600))
		flags = append(flags, flag+"="+path)
	}
	r.Cluster = testenv.NewCluster(t, flags...)
}

// Render returns the chart's manifests for the solver, given values as Helm's --set takes them.
func Render(t testing.TB, set string) (string, error) {
	t.Helper()
	chart, err := loader.Load(filepath.Join(testenv.ModuleDir(t, "github.com/skein-project/skein"), "charts/skein"))
	testenv.Must(t, err)
	changes, err := strvals.Parse("image=skein:test," + set)
	testenv.Must(t, err)
	values, err := chartutil.ToRenderValues(chart, changes, common.ReleaseOptions{Name: "skein", Namespace: v1alpha1.SystemNamespace}, nil)
	if err != nil {
		return "", err
	}
	files, err := helmengine.Render(chart, values)
	return strings.TrimSpace(files["skein/templates/solver.yaml"]), err
}

// install creates the chart's objects, changed only so that the API server finds the solver on loopback.
func (r *Rig) install(t testing.TB) {
	manifests, err := Render(t, "solver.enabled=true,solver.groupName="+r.Options.Group)
	testenv.Must(t, err)
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		testenv.Must(t, err)
		switch obj.GetKind() {
		case "":
			continue
		case "Service":
			testenv.Must(t, unstructured.SetNestedStringMap(obj.Object, map[string]string{"type": "ExternalName", "externalName": "localhost"}, "spec"))
		case "APIService":
			testenv.Must(t, unstructured.SetNestedField(obj.Object, int64(r.Options.Address.Port()), "spec", "service", "port"))
		}
		testenv.Must(t, r.Create(t.Context(), obj, client.FieldValidation("Strict")))
	}
}

func (r *Rig) as(t testing.TB, namespace, account string) *rest.Config {
	config := rest.AnonymousClientConfig(r.Config)
	config.BearerToken = r.Token(t, namespace, account)
	return config
}

// runDNS runs the operator's module, and then the engine as a kubelet would run the integration's Deployment.
func (r *Rig) runDNS(t testing.TB) {
	r.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error {
		return dns.Setup(ctx, mgr, dns.Options{Image: "skein:test"})
	})
	env := r.BIND.Env()
	in := &v1alpha1.DNSIntegration{ObjectMeta: testenv.Named("", Integration), Spec: v1alpha1.DNSIntegrationSpec{
		Provider:  v1alpha1.DNSProvider{Name: "rfc2136"},
		Zones:     []v1alpha1.DNSZone{bindtest.Zone, bindtest.OtherZone},
		SecretRef: &v1alpha1.DNSSecretRef{Name: Integration},
		Allow:     []v1alpha1.DNSGrant{{Names: []string{"*." + bindtest.Zone}}},
	}}
	r.MustCreate(t, &corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, Integration), StringData: env}, in)
	r.AwaitReason(t, in, "ProviderStarting")

	deployment := &appsv1.Deployment{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, in.Status.Deployment)}
	r.AwaitObject(t, deployment, func() bool { return true })
	patch := client.MergeFrom(deployment.DeepCopy())
	deployment.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	testenv.Must(t, r.Status().Patch(t.Context(), deployment, patch))

	p, err := rfc2136.New(func(name string) string { return env[name] })
	testenv.Must(t, err)
	opts := engine.Options{Integration: Integration, Revision: in.Status.Revision, Provider: p, ListInterval: time.Hour}
	background(t, func(ctx context.Context) error { return engine.Run(ctx, r.Config, opts) })
	r.AwaitReason(t, in, "Ready")
}

// RunSolver runs a solver until the test ends, and waits until cert-manager reaches it through the API server.
func (r *Rig) RunSolver(t testing.TB) {
	t.Helper()
	opts := solver.ManagerOptions(r.Options)
	opts.Scheme, opts.Metrics.BindAddress, opts.Controller.SkipNameValidation = kube.NewScheme(), "0", new(true)
	mgr, err := ctrl.NewManager(r.as(t, v1alpha1.SystemNamespace, "skein-solver"), opts)
	testenv.Must(t, err)
	testenv.Must(t, solver.Setup(mgr, r.Options))
	background(t, mgr.Start)

	server, err := discovery.NewDiscoveryClientForConfig(r.CertManager)
	testenv.Must(t, err)
	testenv.Await(t, func() error {
		_, err := server.ServerResourcesForGroupVersion(r.Options.Group + "/v1alpha1")
		return err
	})
}

// background runs a program until the test ends.
func background(t testing.TB, run func(context.Context) error) {
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
