//go:build e2e

package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/skein-project/skein/test/harness"
)

func TestUDPReachesAnImport(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("udp", lab.East, lab.West)
	server := lab.West.StartScript(slice.Namespace, "mirror", "", "exec socat UDP4-RECVFROM:7070,fork PIPE")
	server.Export(corev1.ServicePort{Name: "mirror", Protocol: corev1.ProtocolUDP, Port: 7, TargetPort: intstr.FromInt32(7070)})
	caller := lab.East.StartTools(slice.Namespace)

	caller.AwaitOutput("echo hello | socat -t1 - UDP4:"+server.Host()+":7", "hello")
	caller.AwaitSRV("_mirror._udp."+server.Host(), "7 "+server.Host()+".")
}

func TestTrafficSpreadsOverClustersUnlessItPrefersItsOwn(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("near", lab.East, lab.West)
	near := lab.East.ExportEcho(slice, "web")
	far := lab.West.ExportEcho(slice, "web", harness.OnPort(3100)) // a named port has its own number in each pod
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitAnswers(near.And(far))

	lab.East.Edit(near.Service, "spec: {trafficDistribution: PreferClose}")
	lab.West.Edit(far.Service, "spec: {trafficDistribution: PreferClose}")
	near.Scale(2) // a longer round, which chance would not keep from west
	caller.AwaitAnswers(near)

	near.Scale(0)
	caller.AwaitAnswers(far)
}

func TestSessionAffinityKeepsAClientToOnePod(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("sticky", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web")
	web.Scale(3)
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitAnswers(web)

	lab.West.Edit(web.Service, "spec: {sessionAffinity: ClientIP}")
	caller.AwaitOneAnswerer(web)

	web.RollOut() // its pod goes, and it settles on another
	caller.AwaitOneAnswerer(web)
}

func TestATerminatingPodDrains(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("drain", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web", harness.Lingering)
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitAnswers(web)
	old := &corev1.Pod{ObjectMeta: harness.Named(slice.Namespace, web.Pods[0])}
	held := caller.Hold(web)

	web.RollOut()
	lab.West.AwaitObject(old, "to terminate", func() bool { return old.DeletionTimestamp != nil })

	caller.AwaitAnswers(web)
	held.MustBeUnbroken()
}

func TestAnExportWithNoUsableEndpointSaysWhy(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("unready", lab.East, lab.West)
	web := lab.West.NewEcho(slice.Namespace, "web", harness.NeverReady, harness.Stateful)
	lab.West.MustCreate(web.Objects()...)
	web.Pods = []string{"web-0"}
	caller := lab.East.StartTools(slice.Namespace)
	complains := func() bool { return meta.IsStatusConditionFalse(web.Export.Status.Conditions, "Endpoints") }

	lab.West.AwaitObject(web.Export, "to say that it has no endpoint", complains)
	caller.MustNotConnect(web.ImportAddress(lab.East))

	lab.West.Edit(web.Service, "spec: {publishNotReadyAddresses: true}")
	caller.AwaitAnswers(web)
	lab.West.AwaitObject(web.Export, "to stop saying so", func() bool { return !complains() })
}

// It is not parallel, because it needs a quiet hub.
func TestAPodsChangeWritesNothingOnTheHub(t *testing.T) {
	lab := harness.UseLab(t)
	slice := lab.NewSlice("quiet", lab.West, lab.North)
	web := lab.West.ExportEcho(slice, "web")
	caller := lab.North.StartTools(slice.Namespace)
	caller.AwaitAnswers(web)

	// The hub may still be tidying up after an earlier story. A write that pods cause shows every time.
	var written string
	for range 3 {
		before := lab.HubVersions()
		web.RollOut()
		caller.AwaitAnswers(web)
		if written = cmp.Diff(before, lab.HubVersions()); written == "" {
			return
		}
	}
	t.Errorf("a rollout wrote on the hub:\n%s", written)
}
