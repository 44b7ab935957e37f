//go:build stories

package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestADeadClusterLeavesBalancingAndDNSInSeconds(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("dead", lab.Clusters()...)
	web, doomedWeb := lab.West.ExportEcho(slice, "web"), lab.North.ExportEcho(slice, "web")
	db, doomedDB := lab.West.ExportEcho(slice, "db", harness.Headless), lab.North.ExportEcho(slice, "db", harness.Headless)
	shopper := lab.East.StartToolsOn(slice.Namespace, lab.East.OtherNode())
	name, living := db.Host(harness.ClusterSet), db.Addresses()
	all := slices.Concat(living, doomedDB.Addresses())
	shopper.AwaitAnswers(web.And(doomedWeb))
	shopper.AwaitAddresses(name, all...)

	lab.Cut("north")

	lab.Within(20*time.Second, func() {
		shopper.AwaitAddresses(name, living...)
		shopper.AwaitAnswers(web)
		lab.East.AwaitNotReady(harness.Tunnel("north"), "")
	})
	shopper.MustReach(web)

	lab.Heal("north") // to its peers, this is a machine that wakes from a suspend

	lab.East.AwaitReady(harness.Tunnel("north"))
	shopper.AwaitAnswers(web.And(doomedWeb))
	shopper.AwaitAddresses(name, all...)
}

func TestAWorkerIsRemovedFromASliceWhileCutOff(t *testing.T) {
	lab := useLab(t)
	removed, kept := lab.NewSlice("removed", lab.West, lab.North), lab.NewSlice("kept", lab.West, lab.North)
	web, keptWeb := lab.West.ExportEcho(removed, "web"), lab.West.ExportEcho(kept, "web")
	outcast, witness := lab.North.StartTools(removed.Namespace), lab.North.StartTools(kept.Namespace)
	outcast.AwaitConnect(web.PodAddress())
	reachHub := lab.KeepFromHub(lab.North)

	lab.Cut("north")
	lab.Within(10*time.Second, func() {
		removed.Edit("clusters: [west]")
		order := removed.Order()
		lab.West.AwaitObject(order, "to drop north", func() bool { return len(order.Spec.Peers) == 0 })
	})

	// North reaches west again, but has not had the news.
	lab.Heal("north")
	witness.AwaitAnswers(keptWeb)
	outcast.AwaitInSlice(removed)
	outcast.MustNotConnect(web.PodAddress())

	reachHub()
	outcast.AwaitInNoSlice()
	lab.North.AwaitGone(removed.Order())
	lab.North.AwaitGone(web.Import())
	witness.MustReach(keptWeb)
}

func TestAWorkerLosesItsAPIServer(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "apiless")

	lab.Stop("west-cp")
	lease := &coordinationv1.Lease{ObjectMeta: harness.Named(lab.West.Member().Status.Namespace, "report")}
	lab.East.AwaitObject(lease, "to lapse, as west's operator gives up", func() bool {
		flow.MustFlow()
		return time.Since(lease.Spec.RenewTime.Time) > 12*time.Second
	})
	lab.Start("west-cp")

	flow.shopper.AwaitAnswers(lab.West.ExportEcho(flow.slice, "later"))
	flow.MustBeUndisturbed()
}

func TestAClusterJoinsFromManifestsUnderLongNames(t *testing.T) {
	lab := useLab(t)
	member := harness.Registration(strings.Repeat("c", 63))
	lab.Finally(lab.North.Join)
	lab.North.Leave()
	lab.West.AwaitGone(harness.Tunnel("north"))

	lab.East.MustCreate(member)
	lab.Finally(func() {
		lab.East.Remove(member) // with no CLI, this is how a cluster leaves
		lab.East.AwaitGone(member)
		lab.North.AwaitGone(&corev1.Secret{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, v1alpha1.HubSecretName)})
	})
	lab.East.AwaitObject(member, "to name its credential", func() bool { return member.Status.SecretName != "" })
	credential := &corev1.Secret{ObjectMeta: harness.Named(member.Namespace, member.Status.SecretName)}
	lab.Must(lab.East.Reload(credential))
	lab.North.MustCreate(&corev1.Secret{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, v1alpha1.HubSecretName), Data: credential.Data})
	lab.East.AwaitReady(member)

	slice := lab.NewSliceWith("clusters: [west, "+member.Name+"]", strings.Repeat("n", 63-len(harness.Unique(""))), lab.West, lab.North)
	web := lab.North.ExportEcho(slice, strings.Repeat("w", 63))
	db := lab.North.ExportEcho(slice, strings.Repeat("d", 52), harness.Headless, harness.Stateful) // Kubernetes' own limit for a StatefulSet
	shopper := lab.West.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web)
	// The pod's own name is too long for DNS, which must not spoil the Service's.
	shopper.AwaitAddresses(db.Host(harness.ClusterSet), db.Addresses()...)
	short := lab.North.ExportEcho(slice, "db", harness.Headless, harness.Stateful)
	shopper.AwaitAddresses("db-0."+member.Name+"."+short.Host(harness.ClusterSet), short.Addresses()...)
}

func TestAClusterThatIsGoneIsRemoved(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSliceWith(`clusters: ["*"]`, "gone", lab.West, lab.North)
	web := lab.North.ExportEcho(slice, "web")
	web.ImportAddress(lab.West)
	store, outcast := lab.West.ExportEcho(slice, "store").PodAddress(), lab.North.StartTools(slice.Namespace)
	outcast.AwaitConnect(store)
	member := lab.North.Member()
	namespace := &corev1.Namespace{ObjectMeta: harness.Named("", member.Status.Namespace)}
	lab.Finally(func() {
		lab.North.Leave() // it still holds its last orders
		lab.North.Join()
	})

	lab.KeepFromHub(lab.North) // so it keeps its keys, and goes on sending
	lab.East.Remove(member)

	// Its peers drop it at once, while the hub waits for its last word.
	lab.West.AwaitGone(harness.Tunnel("north"))
	lab.West.AwaitGone(web.Import())
	outcast.MustNotConnect(store)
	lab.North.AwaitPaths(lab.West, down, down)
	lab.MustRun("skein", "leave", "north", "--gone", "--project", harness.Project, "--hub-context", "east")
	lab.East.AwaitGone(member)
	lab.East.AwaitGone(namespace)
	lab.East.AwaitReady(slice.Config)
}

// leftovers prints what Skein keeps on a node.
const leftovers = `
	for f in /host/run/netns/skein-* /host/run/skein/wireguard/* /host/var/lib/skein/*; do [ ! -e "$f" ] || echo "$f"; done
	ss -Huan 'sport = :51900 or sport = :51901'`

func TestLeaveAndUninstallFinishWithAPeerAndANodeAway(t *testing.T) {
	lab := useLab(t)
	west := lab.West
	slice := lab.NewSliceWith(`clusters: ["*"]`, "farewell", lab.East, west)
	web := lab.East.ExportEcho(slice, "web")
	living, dead := west.GatewayNode(), west.OtherNode()
	shopper, host := west.StartToolsOn(slice.Namespace, living), west.StartHostTools(living)
	shopper.AwaitAnswers(web)
	if found := host.MustExec("sh", "-c", leftovers); !strings.Contains(found, "skein-router") || !strings.Contains(found, "51900") || !strings.Contains(found, "51901") {
		t.Fatalf("the search for leftovers does not find a running Skein, only %q", found)
	}
	reinstall := west.NoteInstallation()
	rejoin := func() {
		reinstall()
		west.Join()
	}
	lab.Finally(rejoin)
	west.Drain(dead)
	lab.Stop(dead)
	lab.Cut("north")

	west.Leave()
	lab.East.AwaitGone(harness.Registration("west"))
	shopper.AwaitInNoSlice()
	west.AwaitGone(web.Import())

	lab.MustRun("skein", "uninstall", "--context", "west", "--timeout", "150s")
	host.AwaitOutput(leftovers)
	corefile := &corev1.ConfigMap{ObjectMeta: harness.Named(metav1.NamespaceSystem, "coredns")}
	if lab.Must(west.Reload(corefile)); strings.Contains(corefile.Data["Corefile"], harness.ClusterSet) {
		t.Errorf("CoreDNS still forwards to Skein:\n%s", corefile.Data["Corefile"])
	}

	lab.Start(dead)
	lab.Heal("north")
	rejoin()
	shopper.AwaitAnswers(web) // by name, so CoreDNS forwards to the new resolver
}
