//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/remote"
)

const clusterset = "clusterset.local"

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
	return c.startScript(namespace, unique("tools"), node, "exec sleep infinity")
}

func (c *Cluster) startScript(namespace, name, node, script string) *Tools {
	c.lab.t.Helper()
	labels := map[string]string{"app": name}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels},
		Spec: corev1.PodSpec{
			NodeName:                      node,
			TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name: "tools", Image: "lab/tools", ImagePullPolicy: corev1.PullNever, Command: []string{"sh", "-c", script},
				SecurityContext: &corev1.SecurityContext{
					RunAsUser:    new(int64(0)),
					Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN"}},
				},
			}},
		},
	}
	c.MustCreate(pod)
	p := &Tools{cluster: c, pod: pod}
	c.lab.Await("pod "+p.String(), func() error {
		if err := c.Reload(pod); err != nil || remote.PodReady(pod) {
			return err
		}
		return fmt.Errorf("not ready: %s", c.PodTrouble(c.lab.t.Context(), namespace, &metav1.LabelSelector{MatchLabels: labels}))
	})
	return p
}

func (p *Tools) String() string { return p.pod.Name + " on " + p.pod.Spec.NodeName }

func (p *Tools) kubectlExec(command ...string) []string {
	return append([]string{"kubectl", "--context", p.cluster.Context, "-n", p.pod.Namespace, "exec", "-i", p.pod.Name, "--"}, command...)
}

func (p *Tools) exec(command ...string) (string, error) {
	return run(p.cluster.lab.t.Context(), "", p.kubectlExec(command...)...)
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
	p.cluster.lab.Await(fmt.Sprintf("%s to reach %v", p, e.Pods), func() error { return e.answeredBy(e.Host(clusterset), p.exec) })
}

// MustGet makes one request.
func (p *Tools) MustGet(host, path string) {
	p.cluster.lab.t.Helper()
	p.MustExec(curl("http://" + host + path)...)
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
