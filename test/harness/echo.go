//go:build e2e || stories || bench

package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/status"
)

const (
	servicePort = 80
	echoPort    = 3000
)

// Echo is an exported workload that answers HTTP with the name of its pod.
type Echo struct {
	cluster         *Cluster
	Namespace, Name string
	Service         *corev1.Service
	Export          *mcsv1beta1.ServiceExport
	// Pods are the names of its pods, sorted.
	Pods []string

	template corev1.PodTemplateSpec
	stateful bool
	workload client.Object
}

// An Option changes an [Echo] before it is made.
type Option func(*Echo)

// Headless gives the Service no address of its own. Its port is then the pods' own.
func Headless(e *Echo) {
	e.Service.Spec.ClusterIP, e.Service.Spec.Ports[0].Port = corev1.ClusterIPNone, echoPort
}

// Stateful makes a StatefulSet in place of a Deployment.
func Stateful(e *Echo) { e.stateful = true }

// NeverReady makes pods that serve, but fail their probe.
func NeverReady(e *Echo) {
	e.template.Spec.Containers[0].ReadinessProbe.TCPSocket.Port = intstr.FromInt32(1)
}

// Lingering makes pods that go on serving for a while after they are deleted.
func Lingering(e *Echo) {
	const seconds = 45
	e.template.Spec.TerminationGracePeriodSeconds = new(int64(seconds + 1))
	e.template.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}}
}

// OnPort gives the pods' named port another number.
func OnPort(port int32) Option {
	return func(e *Echo) {
		container := &e.template.Spec.Containers[0]
		container.Ports[0].ContainerPort = port
		container.Env = append(container.Env, corev1.EnvVar{Name: "HTTP_PORT", Value: fmt.Sprint(port)})
	}
}

// OnNode keeps the pods to one node.
func OnNode(node string) Option {
	return func(e *Echo) { e.template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node} }
}

// Annotated puts an annotation on the ServiceExport.
func Annotated(key, value string) Option {
	return func(e *Echo) { metav1.SetMetaDataAnnotation(&e.Export.ObjectMeta, key, value) }
}

// ExportEcho starts one pod and exports it, and waits for both.
func (c *Cluster) ExportEcho(slice Slice, name string, options ...Option) *Echo {
	c.lab.t.Helper()
	e := c.NewEcho(slice.Namespace, name, options...)
	c.MustCreate(e.Objects()...)
	e.AwaitPods(1)
	c.awaitExport(e.Export)
	return e
}

// NewEcho describes an Echo, and makes nothing.
func (c *Cluster) NewEcho(namespace, name string, options ...Option) *Echo {
	fromPod := func(variable, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	meta, port := Named(namespace, name), intstr.FromString("echo")
	e := &Echo{
		cluster: c, Namespace: namespace, Name: name,
		Service: newService(meta, corev1.ServicePort{Name: "http", Port: servicePort, TargetPort: port}),
		Export:  &mcsv1beta1.ServiceExport{ObjectMeta: meta},
		template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
			Spec: corev1.PodSpec{
				TerminationGracePeriodSeconds: new(int64(1)),
				Containers: []corev1.Container{{
					Name: "echo", Image: "lab/echo", ImagePullPolicy: corev1.PullNever,
					Env:   []corev1.EnvVar{fromPod("POD_NAME", "metadata.name"), fromPod("NAMESPACE", "metadata.namespace")},
					Ports: []corev1.ContainerPort{{Name: port.StrVal, ContainerPort: echoPort}},
					ReadinessProbe: &corev1.Probe{
						ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}},
						PeriodSeconds: 1, TimeoutSeconds: 5,
					},
				}},
			},
		},
	}
	for _, option := range options {
		option(e)
	}
	e.workload = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: e.selector(), Template: e.template}}
	if e.stateful {
		e.workload = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: e.selector(), Template: e.template, ServiceName: name}}
	}
	return e
}

// Objects returns the workload, the Service and the ServiceExport.
func (e *Echo) Objects() []client.Object { return []client.Object{e.workload, e.Service, e.Export} }

func (e *Echo) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: e.template.Labels}
}

// And stands for the pods of two clusters' exports of one name.
func (e *Echo) And(other *Echo) *Echo {
	both := *e
	both.Pods = slices.Sorted(slices.Values(slices.Concat(e.Pods, other.Pods)))
	return &both
}

// newService selects the pods whose label app is its name.
func newService(meta metav1.ObjectMeta, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": meta.Name}, Ports: ports}}
}

func (c *Cluster) awaitExport(export *mcsv1beta1.ServiceExport) {
	c.lab.t.Helper()
	c.lab.Await("the export of "+export.Name, func() error {
		if err := c.Reload(export); err != nil {
			return err
		}
		return because(status.ExportNotReady(export))
	})
}

// because turns a reason for not being ready into an error, and no reason into nil.
func because(whyNot string) error {
	if whyNot == "" {
		return nil
	}
	return errors.New(whyNot)
}

// Scale waits until exactly that many pods are ready and not on their way out.
func (e *Echo) Scale(replicas int) {
	e.cluster.lab.t.Helper()
	e.cluster.Edit(e.workload, fmt.Sprintf("spec: {replicas: %d}", replicas))
	e.AwaitPods(replicas)
}

// RollOut replaces every pod, and waits for the new ones.
func (e *Echo) RollOut() {
	e.cluster.lab.t.Helper()
	e.template.Labels["rollout"] = Unique("r") // so that only new pods are counted
	e.cluster.Edit(e.workload, fmt.Sprintf("spec: {template: {metadata: {labels: {rollout: %s}}}}", e.template.Labels["rollout"]))
	e.AwaitPods(len(e.Pods))
}

// AwaitPods waits until exactly that many pods are ready, and notes their names.
func (e *Echo) AwaitPods(want int) {
	c := e.cluster
	c.lab.t.Helper()
	c.lab.Await(fmt.Sprintf("%d ready pods of %s", want, e.Name), func() error {
		pods, err := c.Pods(c.lab.ctx, e.Namespace, e.selector())
		if err != nil {
			return err
		}
		e.Pods = nil
		for _, pod := range pods {
			if remote.PodReady(&pod) && pod.DeletionTimestamp.IsZero() {
				e.Pods = append(e.Pods, pod.Name)
			}
		}
		slices.Sort(e.Pods)
		if len(e.Pods) != want {
			return fmt.Errorf("ready: %v; %s", e.Pods, c.PodTrouble(c.lab.ctx, e.Namespace, e.selector()))
		}
		return nil
	})
}

// Import returns the Service's ServiceImport, to look up.
func (e *Echo) Import() *mcsv1beta1.ServiceImport {
	return &mcsv1beta1.ServiceImport{ObjectMeta: Named(e.Namespace, e.Name)}
}

// Addresses returns the slice addresses of the pods, in their order.
func (e *Echo) Addresses() (addresses []string) {
	e.cluster.lab.t.Helper()
	for _, pod := range e.Pods {
		addresses = append(addresses, e.cluster.awaitSliceAddress(client.ObjectKey{Namespace: e.Namespace, Name: pod}).String())
	}
	return addresses
}

// Host returns the Service's name in a domain of the slice.
func (e *Echo) Host(domain string) string {
	return e.Name + "." + e.Namespace + ".svc." + domain
}

// PodAddress returns the slice address and port of the first pod.
func (e *Echo) PodAddress() netip.AddrPort {
	e.cluster.lab.t.Helper()
	return netip.AddrPortFrom(e.cluster.awaitSliceAddress(client.ObjectKey{Namespace: e.Namespace, Name: e.Pods[0]}), echoPort)
}

// ImportAddress returns the address and port that stand for the Service in a cluster.
func (e *Echo) ImportAddress(c *Cluster) netip.AddrPort {
	c.lab.t.Helper()
	imported := e.Import()
	c.lab.Await("the import's address in "+c.Context, func() error {
		if err := c.Reload(imported); err != nil || len(imported.Spec.IPs) > 0 {
			return err
		}
		return errors.New("the ServiceImport has none")
	})
	return netip.AddrPortFrom(netip.MustParseAddr(imported.Spec.IPs[0]), servicePort)
}

// SourceOf returns the address from which the first pod saw a request for a path come.
func (e *Echo) SourceOf(path string) (source netip.Addr) {
	c := e.cluster
	c.lab.t.Helper()
	line := regexp.MustCompile(`request made to ` + regexp.QuoteMeta(path) + ` to client \((.+)\)`)
	c.lab.Await("the server to log "+path, func() error {
		logs := c.logs(e.Namespace, e.Pods[0])
		match := line.FindStringSubmatch(logs)
		if match == nil {
			return fmt.Errorf("its log is:\n%s", logs)
		}
		source = netip.MustParseAddrPort(match[1]).Addr()
		return nil
	})
	return source
}

// Answer is what an echo pod replies.
type Answer struct {
	Pod       string `json:"pod"`
	Namespace string `json:"namespace"`
}

// requestsPerPod makes it unlikely that chance alone leaves a pod out of a round.
const requestsPerPod = 8

// answeredBy requires a round of requests to reach all of the pods and no others.
func (e *Echo) answeredBy(host string, runner func(command ...string) (string, error)) error {
	pods, err := e.round(host, runner)
	if err == nil && !slices.Equal(pods, e.Pods) {
		return fmt.Errorf("%v answered, want %v", pods, e.Pods)
	}
	return err
}

// round makes requests with curl, each on a new connection, and returns the pods that answered. All must succeed.
func (e *Echo) round(host string, runner func(command ...string) (string, error)) ([]string, error) {
	requests := requestsPerPod * len(e.Pods)
	out, err := runner(Curl("--fail-early", "--header", "Connection: close", fmt.Sprintf("http://%s/[1-%d]", host, requests))...)
	if err != nil {
		return nil, err
	}
	var pods []string
	decoder := json.NewDecoder(strings.NewReader(out))
	for range requests {
		var a Answer
		if err := decoder.Decode(&a); err != nil {
			return nil, fmt.Errorf("read the answers: %w\n%s", err, out)
		}
		pods = append(pods, a.Pod)
	}
	slices.Sort(pods)
	return slices.Compact(pods), nil
}

// Curl returns a command that fails on any error, and soon.
func Curl(args ...string) []string {
	return append([]string{"curl", "--silent", "--show-error", "--fail", "--noproxy", "*", "--max-time", "5"}, args...)
}
