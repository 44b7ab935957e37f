//go:build e2e || stories || bench

package harness

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/remote"
)

// ClusterSet is the standard's zone for imported Services.
const ClusterSet = "clusterset.local"

// Tools is a pod with a shell and network tools, which may change its own addresses and routes.
type Tools struct {
	cluster *Cluster
	pod     *corev1.Pod
}

// StartTools starts an idle pod on the cluster's first node.
func (c *Cluster) StartTools(namespace string) *Tools {
	c.lab.t.Helper()
	return c.StartToolsOn(namespace, c.Nodes()[0].Name)
}

// StartToolsOn starts an idle pod on a node.
func (c *Cluster) StartToolsOn(namespace, node string) *Tools {
	c.lab.t.Helper()
	return c.StartScript(namespace, Unique("tools"), node, "exec sleep infinity")
}

// StartScript starts a pod that runs a shell script. With no node, the scheduler chooses.
func (c *Cluster) StartScript(namespace, name, node, script string) *Tools {
	c.lab.t.Helper()
	return c.start(ScriptPod(namespace, name, node, script))
}

// ScriptPod describes such a pod.
func ScriptPod(namespace, name, node, script string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{
			NodeName:                      node,
			TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name: "tools", Image: "lab/tools", ImagePullPolicy: corev1.PullNever, Command: []string{"sh", "-c", script},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					RunAsUser:    new(int64(0)),
					Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN"}},
				},
			}},
		},
	}
}

func (c *Cluster) start(pod *corev1.Pod) *Tools {
	c.lab.t.Helper()
	c.MustCreate(pod)
	p := &Tools{cluster: c, pod: pod}
	c.lab.Await("pod "+p.String(), func() error {
		if err := c.Reload(pod); err != nil || remote.PodReady(pod) {
			return err
		}
		return fmt.Errorf("not ready: %s", c.PodTrouble(c.lab.ctx, pod.Namespace, &metav1.LabelSelector{MatchLabels: pod.Labels}))
	})
	return p
}

func (p *Tools) String() string { return p.pod.Name + " on " + p.pod.Spec.NodeName }

func (p *Tools) kubectlExec(command ...string) []string {
	return append([]string{"kubectl", "--context", p.cluster.Context, "-n", p.pod.Namespace, "exec", "-i", p.pod.Name, "--"}, command...)
}

func (p *Tools) exec(command ...string) (string, error) {
	return run(p.cluster.lab.ctx, "", p.kubectlExec(command...)...)
}

// MustExec runs a program in the pod, and returns its standard output.
func (p *Tools) MustExec(command ...string) string {
	p.cluster.lab.t.Helper()
	out, err := p.exec(command...)
	p.cluster.lab.Must(err)
	return out
}

func (c *Cluster) logs(namespace, pod string) string {
	c.lab.t.Helper()
	return c.lab.MustRun("kubectl", "--context", c.Context, "-n", namespace, "logs", pod)
}

// SliceAddress returns the address that the pod's node reports, having checked that slice0 has it.
func (p *Tools) SliceAddress() netip.Addr {
	t := p.cluster.lab.t
	t.Helper()
	address := p.cluster.awaitSliceAddress(client.ObjectKeyFromObject(p.pod))
	if out := p.MustExec("ip", "-4", "-oneline", "address", "show", "dev", "slice0"); !regexp.MustCompile(`inet ` + regexp.QuoteMeta(address.String()) + `[/ ]`).MatchString(out) {
		t.Fatalf("the node reports %s for %s, but slice0 has: %s", address, p, out)
	}
	return address
}

// AwaitAnswers waits until requests to the Service's name reach all of its pods, and only those.
func (p *Tools) AwaitAnswers(e *Echo) {
	p.cluster.lab.t.Helper()
	p.AwaitAnswersAt(e.Host(ClusterSet), e)
}

// AwaitAnswersAt is AwaitAnswers for another name, which may have a port.
func (p *Tools) AwaitAnswersAt(host string, e *Echo) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Await(fmt.Sprintf("%s to reach %v", p, e.Pods), func() error { return e.answeredBy(host, p.exec) })
}

// MustReach makes one round of requests, which must all succeed.
func (p *Tools) MustReach(e *Echo) {
	p.cluster.lab.t.Helper()
	_, err := e.round(e.Host(ClusterSet), p.exec)
	p.cluster.lab.Must(err)
}

// AwaitOneAnswerer waits until a whole round of requests goes to a single pod.
func (p *Tools) AwaitOneAnswerer(e *Echo) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Await(p.String()+" to keep to one pod", func() error {
		pods, err := e.round(e.Host(ClusterSet), p.exec)
		if err == nil && len(pods) != 1 {
			return fmt.Errorf("%v answered", pods)
		}
		return err
	})
}

// AwaitOutput waits until a script succeeds and prints these lines, in any order, and no others.
func (p *Tools) AwaitOutput(script string, want ...string) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Await(fmt.Sprintf("%s to get %q", p, want), func() error {
		out, err := p.exec("bash", "-o", "pipefail", "-c", script)
		got := strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
		if slices.Sort(got); err == nil && !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("%s printed %q", script, got)
		}
		return err
	})
}

// AwaitAddresses waits until the cluster's DNS gives exactly these addresses for a name.
func (p *Tools) AwaitAddresses(name string, want ...string) {
	p.cluster.lab.t.Helper()
	p.AwaitOutput("dig +short +time=1 +tries=1 A "+name, want...)
}

// AwaitSRV waits until it gives exactly these SRV records, each written as "PORT TARGET.".
func (p *Tools) AwaitSRV(name string, want ...string) {
	p.cluster.lab.t.Helper()
	p.AwaitOutput("dig +short +time=1 +tries=1 SRV "+name+" | cut -d' ' -f3-", want...)
}

// AwaitInSlice waits until the pod has an address of the slice.
func (p *Tools) AwaitInSlice(s Slice) {
	p.cluster.lab.t.Helper()
	p.AwaitOutput("ip -4 -oneline address show to "+s.Subnet.String()+" | awk '{print $2}'", "slice0")
}

// AwaitInNoSlice waits until the pod has no slice0.
func (p *Tools) AwaitInNoSlice() {
	p.cluster.lab.t.Helper()
	p.AwaitOutput("ls /sys/class/net | sed -n /slice/p")
}

// Interface describes slice0. A new interface differs in its hardware address or index, even with the same IP address.
func (p *Tools) Interface() string {
	p.cluster.lab.t.Helper()
	return p.MustExec("sh", "-ec", "cat /sys/class/net/slice0/address; ip -4 -oneline address show dev slice0")
}

// Pod returns the pod as it is now.
func (p *Tools) Pod() *corev1.Pod {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Must(p.cluster.Reload(p.pod))
	return p.pod
}

// Export makes a Service for the pod, with its name, and exports it.
func (p *Tools) Export(ports ...corev1.ServicePort) *corev1.Service {
	p.cluster.lab.t.Helper()
	meta := Named(p.pod.Namespace, p.pod.Name)
	service, export := newService(meta, ports...), &mcsv1beta1.ServiceExport{ObjectMeta: meta}
	p.cluster.MustCreate(service, export)
	p.cluster.awaitExport(export)
	return service
}

// Host returns the name of the Service that Export makes.
func (p *Tools) Host() string { return p.pod.Name + "." + p.pod.Namespace + ".svc." + ClusterSet }

// MustGet makes one request.
func (p *Tools) MustGet(host, path string) {
	p.cluster.lab.t.Helper()
	p.MustExec(Curl("http://" + host + path)...)
}

func (p *Tools) connect(to netip.AddrPort) error {
	_, err := p.exec("socat", "-u", "OPEN:/dev/null", "TCP4:"+to.String()+",connect-timeout=3")
	return err
}

// AwaitConnect waits until a TCP connection opens.
func (p *Tools) AwaitConnect(to netip.AddrPort) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Await(fmt.Sprintf("%s to connect to %s", p, to), func() error { return p.connect(to) })
}

// MustConnect opens a TCP connection.
func (p *Tools) MustConnect(to netip.AddrPort) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Must(p.connect(to))
}

// stoppedByNetwork tells socat's report of a failed connect from a failure to run socat at all.
var stoppedByNetwork = regexp.MustCompile(`(?i)socat\[\d+\].*(timed out|refused|unreachable|no route)`)

// MustNotConnect tries a TCP connection, which the network must stop.
func (p *Tools) MustNotConnect(to netip.AddrPort) {
	t := p.cluster.lab.t
	t.Helper()
	if err := p.connect(to); err == nil {
		t.Errorf("%s connected to %s", p, to)
	} else if !stoppedByNetwork.MatchString(err.Error()) {
		t.Errorf("%s could not even try to connect: %v", p, err)
	}
}

// AwaitNoConnect waits until the network stops a TCP connection.
func (p *Tools) AwaitNoConnect(to netip.AddrPort) {
	p.cluster.lab.t.Helper()
	p.cluster.lab.Await(fmt.Sprintf("%s to be kept from %s", p, to), func() error {
		if err := p.connect(to); err == nil {
			return errors.New("it connects")
		} else if !stoppedByNetwork.MatchString(err.Error()) {
			return err
		}
		return nil
	})
}

// RouteIntoSlice sends a foreign subnet's packets the way that those of the pod's own slice go.
func (p *Tools) RouteIntoSlice(own Slice, foreign netip.Prefix) {
	t := p.cluster.lab.t
	t.Helper()
	p.SliceAddress() // and so it is attached
	route := strings.Fields(p.MustExec("ip", "-oneline", "route", "show", own.Subnet.String()))
	if len(route) == 0 {
		t.Fatalf("%s has no route for its slice's subnet %s", p, own.Subnet)
	}
	p.MustExec(append([]string{"ip", "route", "add", foreign.String()}, route[1:]...)...)
}

// MustSend sends a line by UDP from any address, and checks that it left by slice0.
func (p *Tools) MustSend(from netip.Addr, to netip.AddrPort, line string) {
	t := p.cluster.lab.t
	t.Helper()
	const script = `set -e
		sent() { cat /sys/class/net/slice0/statistics/tx_packets; }
		ip -4 -oneline address show to "$1" | { read -r _ || ip address add "$1/32" dev lo; }
		before=$(sent)
		echo "$3" | socat -u - "UDP4-SENDTO:$2,bind=$1"
		echo $(($(sent) - before))`
	out := p.MustExec("sh", "-c", script, "send", from.String(), to.String(), line)
	if packets, err := strconv.Atoi(strings.TrimSpace(out)); err != nil || packets < 1 {
		t.Fatalf("%s sent %q packets on slice0, want at least one", p, out)
	}
}
