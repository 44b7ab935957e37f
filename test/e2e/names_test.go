//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestAHeadlessServiceNamesEachPod(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("headless", lab.East, lab.West)
	db := lab.West.ExportEcho(slice, "db", harness.Headless, harness.Stateful)
	db.Scale(2)
	caller := lab.East.StartTools(slice.Namespace)

	addresses := db.Addresses()
	for _, zone := range []string{harness.ClusterSet, "slice.local"} {
		name := db.Host(zone)
		caller.AwaitAddresses(name, addresses...)
		caller.AwaitAddresses("db-0.west."+name, addresses[0])
		caller.AwaitAddresses("db-1.west."+name, addresses[1])
		caller.AwaitAddresses("west." + name)
		caller.AwaitSRV("_http._tcp."+name, "3000 db-0.west."+name+".", "3000 db-1.west."+name+".")
	}
	caller.AwaitConnect(db.PodAddress())
}

func TestARemadePodIsReachedOnlyAtItsNewAddress(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("remade", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web", harness.Stateful)
	db := lab.West.ExportEcho(slice, "db", harness.Stateful, harness.Headless)
	caller := lab.East.StartTools(slice.Namespace)
	old := db.PodAddress()
	caller.AwaitAnswers(web)
	caller.AwaitConnect(old)

	web.RollOut()
	db.RollOut()

	if db.PodAddress() == old {
		t.Fatalf("the new db-0 has the old one's address, %s", old)
	}
	caller.AwaitAddresses("db-0.west."+db.Host(harness.ClusterSet), db.Addresses()...)
	caller.AwaitConnect(db.PodAddress())
	caller.MustNotConnect(old)
	caller.AwaitAnswers(web)
	caller.MustReach(web)
}

func TestAnAliasWorksOnlyInsideTheSlicesDomains(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSliceWith("aliasDomains: [corp.example]", "alias", lab.East, lab.West)
	inside, outside := slice.Namespace+".corp.example", slice.Namespace+"."+harness.Zone
	web := lab.West.ExportEcho(slice, "web", harness.Annotated(v1alpha1.AnnotationAliases, inside))
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitAnswersAt(inside, web)

	renamed := "new-" + inside
	lab.West.Edit(web.Export, fmt.Sprintf("metadata: {annotations: {%s: '%s,%s'}}", v1alpha1.AnnotationAliases, renamed, outside))

	caller.AwaitAnswersAt(renamed, web)
	caller.AwaitAddresses(inside)
	caller.AwaitAddresses(outside)
	lab.West.AwaitObject(web.Export, "to name the refused alias", func() bool {
		return slices.ContainsFunc(web.Export.Status.Conditions, func(c metav1.Condition) bool { return strings.Contains(c.Message, outside) })
	})
}

func TestAnImportFollowsItsNamespace(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	first := lab.AddSlice(harness.SliceConfig(lab.NewNamespace("follow", lab.West), lab.East, lab.West))
	web := lab.West.ExportEcho(first, "web")
	namespace := &corev1.Namespace{ObjectMeta: harness.Named("", first.Namespace)}
	order := &v1alpha1.WorkerServiceImport{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, v1alpha1.ServiceObjectName(web.Namespace, web.Name))}
	lab.East.AwaitObject(order, "to be ordered", func() bool { return true })
	lab.East.AwaitGone(namespace) // Skein does not make it

	lab.East.AddNamespace(first.Namespace)
	web.ImportAddress(lab.East)
	lab.East.Remove(namespace)
	lab.East.AwaitGone(namespace)
	lab.East.AddNamespace(first.Namespace)
	caller := lab.East.StartTools(first.Namespace)
	caller.AwaitAnswers(web)

	second := lab.AddSlice(harness.SliceConfig(harness.Unique("second"), lab.East, lab.West))
	first.SetNamespaces()
	lab.East.AwaitGone(web.Import())
	second.SetNamespaces(first.Namespace)

	caller.AwaitInSlice(second)
	caller.AwaitAnswers(web)
	if address := web.ImportAddress(lab.East).Addr(); !second.Subnet.Contains(address) {
		t.Errorf("the import has %s, want an address in %s", address, second.Subnet)
	}
}
