//go:build stories

package faults

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestANodeReboots(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("reboot", lab.West, lab.North)
	gateway := lab.West.GatewayNode()
	web := lab.West.ExportEcho(slice, "web", harness.OnNode(gateway))
	shopper := lab.North.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web)
	address := web.PodAddress()

	lab.Stop(gateway)
	lab.North.AwaitPaths(lab.West, down, up)
	lab.Start(gateway)

	lab.North.AwaitPaths(lab.West, up, up)
	shopper.AwaitConnect(address) // the node had it on its disk
	shopper.AwaitAnswers(web)
}

func TestAClusterWakesFromSleep(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "sleep")

	lab.Suspend("west")
	lab.North.AwaitNotReady(harness.Tunnel("west"), "NoAnswer")
	lab.East.AwaitNotReady(harness.Registration("west"), "") // by now its Leases have run out
	lab.Start("west")

	lab.North.AwaitReady(harness.Tunnel("west"))
	flow.shopper.AwaitAnswers(flow.web)
	if now := flow.addresses(); now != flow.before {
		t.Errorf("the pods had %q, and now have %q", flow.before, now)
	}
}

func TestADeletedNodesAddressesComeBack(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("shrink", lab.West, lab.North)
	node := lab.West.OtherNode()
	web, doomed := lab.North.ExportEcho(slice, "web"), lab.West.ExportEcho(slice, "web", harness.OnNode(node))
	shopper := lab.North.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web.And(doomed))
	order, holder := slice.Order(), v1alpha1.NodeHolder(node)
	lab.West.AwaitObject(order, "to give the node a piece", func() bool { return len(order.Status.Pieces.Held[holder]) > 0 })
	piece := order.Status.Pieces.Held[holder][0]

	lab.West.DeleteNode(node)

	lab.West.AwaitGone(&v1alpha1.SliceNode{ObjectMeta: harness.Named("", node)})
	lab.West.AwaitObject(order, "to free "+piece, func() bool {
		return order.Status.Pieces.Held[holder] == nil && slices.Contains(order.Status.Pieces.Freed, piece)
	})
	shopper.AwaitAnswers(web)
}

func TestATaintHoldsPodsUntilTheAgentIsReady(t *testing.T) {
	lab := useLab(t)
	north := lab.North
	slice := lab.NewSlice("taint", lab.West, north)
	web := lab.West.ExportEcho(slice, "web")
	lab.Finally(func() { north.SetValue("node.startupTaint=false") })
	north.SetValue("node.startupTaint=true")

	// A new node has the taint, and no agent has reported from it.
	node, agents := north.Nodes()[0].Name, &appsv1.DaemonSet{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, "skein-node")}
	keepAgentsTo := func(os string) {
		north.Edit(agents, "spec: {template: {spec: {nodeSelector: {"+corev1.LabelOSStable+": "+os+"}}}}")
	}
	lab.Finally(func() { keepAgentsTo("linux") })
	keepAgentsTo("none")
	for _, agent := range north.SystemPods("node") {
		north.AwaitGone(&agent)
	}
	north.Remove(&v1alpha1.SliceNode{ObjectMeta: harness.Named("", node)})
	lab.Finally(func() { north.Edit(&corev1.Node{ObjectMeta: harness.Named("", node)}, "spec: {taints: null}") })
	lab.MustRun("kubectl", "--context", "north", "taint", "node", node, v1alpha1.TaintAgentNotReady+":NoSchedule")

	pod := harness.ScriptPod(slice.Namespace, "early", "", fmt.Sprintf("until socat -u OPEN:/dev/null TCP4:%s,connect-timeout=1; do sleep 0.2; done", web.PodAddress()))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	north.MustCreate(pod)
	lab.Throughout(3*time.Second, func() error {
		if err := north.Reload(pod); err != nil || pod.Spec.NodeName == "" {
			return err
		}
		return errors.New("the pod was given a node that has no agent")
	})

	keepAgentsTo("linux")
	north.AwaitObject(pod, "to run and connect", func() bool { return pod.Status.Phase == corev1.PodSucceeded })
}

func TestAHundredPodsConnectAsTheirFirstAct(t *testing.T) {
	const (
		pods, atOnce = 100, 20 // two cores start no more at once, and a node holds only 110
		connect      = "timeout 10 socat -u OPEN:/dev/null TCP4:%[1]s"
	)
	start := func(t *testing.T, choose func(*harness.Lab) *harness.Cluster, script string) {
		lab := useLab(t)
		c := choose(lab)
		slice := lab.NewSlice("first", lab.East, c)
		web := lab.East.ExportEcho(slice, "web")
		for _, node := range c.Nodes() {
			c.StartToolsOn(slice.Namespace, node.Name).AwaitAnswers(web)
		}
		lab.Swallow(slice.Subnet)
		script = fmt.Sprintf(script, web.ImportAddress(c))

		for range pods / atOnce {
			wave := make([]*corev1.Pod, atOnce)
			for i := range wave {
				wave[i] = harness.ScriptPod(slice.Namespace, harness.Unique("first"), "", script)
				wave[i].Spec.RestartPolicy = corev1.RestartPolicyNever
				c.MustCreate(wave[i])
			}
			for _, pod := range wave {
				c.AwaitObject(pod, "to end", func() bool { return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed })
				if pod.Status.Phase == corev1.PodFailed {
					t.Errorf("%s failed on %s: %s", pod.Name, pod.Spec.NodeName, lab.MustRun("kubectl", "--context", c.Context, "-n", pod.Namespace, "logs", pod.Name))
				}
			}
		}
	}
	t.Run("WithNRI", func(t *testing.T) {
		start(t, func(lab *harness.Lab) *harness.Cluster { return lab.West }, connect+` || { echo "status $?"; exit 1; }`)
	})
	t.Run("WithoutNRI", func(t *testing.T) {
		// An attempt may be reset, and is then made again. It may not hang.
		start(t, func(lab *harness.Lab) *harness.Cluster { return lab.North }, `until `+connect+`; do [ $? != 124 ] || { echo it hung; exit 1; }; done`)
	})
}
