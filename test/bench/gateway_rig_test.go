//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/testenv"
)

// A contender is a proxy in front of the backend. Its name, in lower case, is that of its Gateway.
type contender struct {
	name string
	port int
}

var (
	skein   = contender{"Skein", 8001}
	traefik = contender{"Traefik", 8002}
	static  = contender{"static nginx", 8003}
)

// The backend has the namespace's other address, since an EndpointSlice cannot name loopback.
const backendHost, backendPort = "192.0.2.1", 8000

var gatewayObjects = fmt.Sprintf(`
- {apiVersion: %[1]s, kind: GatewayClass, metadata: {name: skein}, spec: {controllerName: %[2]s}}
- {apiVersion: %[1]s, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}
- {apiVersion: skein.dev/v1alpha1, kind: NginxProxy, metadata: {name: quiet}, spec: {logging: {accessLog: {disable: true}}}}
- apiVersion: %[1]s
  kind: Gateway
  metadata: {name: skein}
  spec:
    gatewayClassName: skein
    infrastructure: {parametersRef: {group: skein.dev, kind: NginxProxy, name: quiet}}
    listeners: [{name: http, protocol: HTTP, port: %[3]d}]
- apiVersion: %[1]s
  kind: Gateway
  metadata: {name: traefik}
  spec: {gatewayClassName: traefik, listeners: [{name: http, protocol: HTTP, port: %[4]d}]}
- {apiVersion: v1, kind: Service, metadata: {name: backend}, spec: {ports: [{name: http, port: %[6]d}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: backend, labels: {kubernetes.io/service-name: backend}}
  addressType: IPv4
  ports: [{name: http, port: %[6]d}]
  endpoints: [{addresses: [%[5]s], conditions: {ready: true}}]
`, gatewayv1.GroupVersion, v1alpha1.GatewayControllerName, skein.port, traefik.port, backendHost, backendPort)

// gatewayRig is an API server with a Gateway for Skein and one for Traefik, and all that serves them but Traefik.
type gatewayRig struct {
	*testenv.Cluster
	proxy  process
	routes int // how many both Gateways have
	timed  int // how many more have come and gone
}

func startGateways(t *testing.T) *gatewayRig {
	if _, err := os.Stat(filepath.Join(testenv.CacheDir(t), "bin", "traefik")); err != nil {
		t.Fatal("Traefik comes from conda-forge; put micromamba on PATH, and run make bench again")
	}
	startNginx(t, 1, fmt.Sprintf(`server { listen %s:%d; return 200 "ok\n"; }`, backendHost, backendPort))
	startNginx(t, nginx.ImageConfig("").Workers, fmt.Sprintf(`
		upstream backend { server %s:%d; keepalive 256; }
		server {
			listen %d;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
			proxy_set_header Host $http_host;
			proxy_set_header X-Forwarded-For $remote_addr;
			location / { proxy_pass http://backend; }
		}`, backendHost, backendPort, static.port))

	g := &gatewayRig{Cluster: testenv.NewCluster(t)}
	var objects []*unstructured.Unstructured
	testenv.Must(t, yaml.Unmarshal([]byte(gatewayObjects), &objects))
	for _, obj := range objects {
		obj.SetNamespace(metav1.NamespaceDefault)
		g.MustCreate(t, obj)
	}
	startSkeind(t, []string{withRoles(t, g.Cluster, "operator", "gateway")}, "operator", "--modules=gateway", "--image=none")
	g.proxy = startProxyPod(t, g.Cluster, skein.gateway())
	return g
}

// startNginx runs a plain nginx, with the given text in its http block.
func startNginx(t *testing.T, workers int, text string) {
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, `
		daemon off; pid nginx.pid; worker_processes %d;
		events { worker_connections 8192; }
		http {
			access_log off;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
			%s
		}`, workers, text), 0o644))
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.SysProcAttr = unprivileged()
	start(t, cmd)
}

// startTraefik returns once Traefik serves every route, and has written their status.
func (g *gatewayRig) startTraefik(t *testing.T, flags ...string) (stop func()) {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "traefik"), append(flags,
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
		"--providers.kubernetesGateway=true", fmt.Sprint("--entryPoints.web.address=:", traefik.port))...)
	cmd.Env = []string{kubeconfig(t, g.Cluster, &clientcmdapi.AuthInfo{ClientCertificateData: g.Config.CertData, ClientKeyData: g.Config.KeyData})}
	_, stop = start(t, cmd)
	g.awaitRoutes(t, traefik)
	return stop
}

// copyTraefikStatus gives every route the status that the first has got. Traefik writes five
// a second and serves nothing until it is done, so it would take ten minutes over 3,000 routes.
func (g *gatewayRig) copyTraefikStatus(t *testing.T) {
	isTraefiks := func(s gatewayv1.RouteParentStatus) bool { return s.ControllerName != v1alpha1.GatewayControllerName }
	first := newRoute(routeName(0))
	g.AwaitObject(t, first, func() bool { return slices.ContainsFunc(first.Status.Parents, isTraefiks) })

	var routes gatewayv1.HTTPRouteList
	testenv.Must(t, g.List(t.Context(), &routes))
	var clients errgroup.Group
	clients.SetLimit(8)
	for _, route := range routes.Items {
		if !slices.ContainsFunc(route.Status.Parents, isTraefiks) {
			route.Status = *first.Status.DeepCopy()
			clients.Go(func() error { return g.Status().Update(t.Context(), &route) })
		}
	}
	testenv.Must(t, clients.Wait())
}

// grow adds routes until there are n, and returns once Skein serves them all and has written their status.
func (g *gatewayRig) grow(t *testing.T, n int) {
	var clients errgroup.Group
	clients.SetLimit(8)
	for ; g.routes < n; g.routes++ {
		route := newRoute(routeName(g.routes), skein, traefik)
		clients.Go(func() error { return g.Create(t.Context(), route) })
	}
	testenv.Must(t, clients.Wait())
	g.awaitRoutes(t, skein)
}

func (g *gatewayRig) awaitRoutes(t *testing.T, c contender) {
	began := time.Now()
	for i := range g.routes {
		var status int
		err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
			status = c.ask(ctx, routeName(i))
			return status == http.StatusOK, nil
		})
		if err != nil {
			t.Fatalf("%s answers %d for %s: %v", c.name, status, routeName(i), err)
		}
	}
	awaitQuiet(t, g.Cluster)
	t.Logf("%s has settled on %d routes, after %v", c.name, g.routes, time.Since(began).Round(time.Second))
}

func routeName(i int) string { return fmt.Sprint("route-", i) }

func hostOf(route string) string { return route + ".example.test" }

func newRoute(name string, parents ...contender) *gatewayv1.HTTPRoute {
	backend := gatewayv1.BackendRef{BackendObjectReference: gatewayv1.BackendObjectReference{Name: "backend", Port: new(gatewayv1.PortNumber(backendPort))}}
	route := &gatewayv1.HTTPRoute{ObjectMeta: testenv.Named(metav1.NamespaceDefault, name), Spec: gatewayv1.HTTPRouteSpec{
		Hostnames: []gatewayv1.Hostname{gatewayv1.Hostname(hostOf(name))},
		Rules:     []gatewayv1.HTTPRouteRule{{BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: backend}}}},
	}}
	for _, c := range parents {
		route.Spec.ParentRefs = append(route.Spec.ParentRefs, gatewayv1.ParentReference{Name: gatewayv1.ObjectName(c.gateway())})
	}
	return route
}

func (c contender) gateway() string { return strings.ToLower(c.name) }

func (c contender) url() string { return fmt.Sprintf("http://127.0.0.1:%d/", c.port) }

// ask returns the status of a request for a route, or 0 if there is no answer.
func (c contender) ask(ctx context.Context, route string) int {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url(), nil)
	if err != nil {
		return 0
	}
	req.Host = hostOf(route)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return 0
	}
	return resp.StatusCode
}
