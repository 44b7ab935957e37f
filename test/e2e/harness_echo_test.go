//go:build e2e

package e2e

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
	"k8s.io/apimachinery/pkg/types"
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

// Echo is an exported Deployment that answers HTTP with the name of its pod.
type Echo struct {
	cluster    *Cluster
	deployment *appsv1.Deployment
	// Pods are the names of its pods, sorted.
	Pods []string
}

// ExportEcho starts one pod, and exports it.
func (c *Cluster) ExportEcho(slice Slice, name string) *Echo {
	c.lab.t.Helper()
	labels := map[string]string{"app": name}
	fromPod := func(variable, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	e := &Echo{cluster: c, deployment: &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: slice.Namespace, Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					TerminationGracePeriodSeconds: new(int64(1)),
					Containers: []corev1.Container{{
						Name: "echo", Image: "lab/echo", ImagePullPolicy: corev1.PullNever,
						Env: []corev1.EnvVar{fromPod("POD_NAME", "metadata.name"), fromPod("NAMESPACE", "metadata.namespace")},
						ReadinessProbe: &corev1.Probe{
							ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(echoPort)}},
							PeriodSeconds: 1, TimeoutSeconds: 5,
						},
					}},
				},
			},
		},
	}}
	c.MustCreate(e.deployment)
	c.export(slice.Namespace, name, corev1.ServicePort{Name: "http", Port: servicePort, TargetPort: intstr.FromInt32(echoPort)})
	e.awaitPods(1)
	return e
}

// export makes a Service for the pods whose label app is name, and exports it.
func (c *Cluster) export(namespace, name string, ports ...corev1.ServicePort) *corev1.Service {
	c.lab.t.Helper()
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": name}, Ports: ports}}
	export := &mcsv1beta1.ServiceExport{ObjectMeta: meta}
	c.MustCreate(service, export)
	c.lab.Await("the export of "+name, func() error {
		if err := c.Reload(export); err != nil {
			return err
		}
		return because(status.ExportNotReady(export))
	})
	return service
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
	lab := e.cluster.lab
	lab.t.Helper()
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
	lab.Must(e.cluster.Patch(lab.t.Context(), e.deployment, client.RawPatch(types.MergePatchType, patch)))
	e.awaitPods(replicas)
}

func (e *Echo) awaitPods(want int) {
	c, d := e.cluster, e.deployment
	c.lab.t.Helper()
	c.lab.Await(fmt.Sprintf("%d ready pods of %s", want, d.Name), func() error {
		pods, err := c.Pods(c.lab.t.Context(), d.Namespace, d.Spec.Selector)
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
			return fmt.Errorf("ready: %v; %s", e.Pods, c.PodTrouble(c.lab.t.Context(), d.Namespace, d.Spec.Selector))
		}
		return nil
	})
}

// Host returns the Service's name in a domain of the slice.
func (e *Echo) Host(domain string) string {
	return e.deployment.Name + "." + e.deployment.Namespace + ".svc." + domain
}

// PodAddress returns the slice address and port of the first pod.
func (e *Echo) PodAddress() netip.AddrPort {
	e.cluster.lab.t.Helper()
	return netip.AddrPortFrom(e.cluster.awaitSliceAddress(client.ObjectKey{Namespace: e.deployment.Namespace, Name: e.Pods[0]}), echoPort)
}

// ImportAddress returns the address and port that stand for the Service in a cluster.
func (e *Echo) ImportAddress(c *Cluster) netip.AddrPort {
	c.lab.t.Helper()
	imported := &mcsv1beta1.ServiceImport{ObjectMeta: metav1.ObjectMeta{Namespace: e.deployment.Namespace, Name: e.deployment.Name}}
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
		logs := c.logs(e.deployment.Namespace, e.Pods[0])
		match := line.FindStringSubmatch(logs)
		if match == nil {
			return fmt.Errorf("its log is:\n%s", logs)
		}
		source = netip.MustParseAddrPort(match[1]).Addr()
		return nil
	})
	return source
}

// answer is what an echo pod replies.
type answer struct {
	Pod       string `json:"pod"`
	Namespace string `json:"namespace"`
}

// requestsPerPod makes it unlikely that chance alone leaves a pod out of a round.
const requestsPerPod = 8

// answeredBy makes a round of requests with curl, each on a new connection. All
// must succeed, and reach all of the pods and no others.
func (e *Echo) answeredBy(host string, runner func(command ...string) (string, error)) error {
	requests := requestsPerPod * len(e.Pods)
	out, err := runner(curl("--fail-early", "--header", "Connection: close", fmt.Sprintf("http://%s/[1-%d]", host, requests))...)
	if err != nil {
		return err
	}
	var pods []string
	decoder := json.NewDecoder(strings.NewReader(out))
	for range requests {
		var a answer
		if err := decoder.Decode(&a); err != nil {
			return fmt.Errorf("read the answers: %w\n%s", err, out)
		}
		pods = append(pods, a.Pod)
	}
	slices.Sort(pods)
	if pods = slices.Compact(pods); !slices.Equal(pods, e.Pods) {
		return fmt.Errorf("%v answered, want %v", pods, e.Pods)
	}
	return nil
}

func curl(args ...string) []string {
	return append([]string{"curl", "--silent", "--show-error", "--fail", "--noproxy", "*", "--max-time", "5"}, args...)
}
