//go:build stories

package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func addressRecord(namespace, label string) *v1alpha1.DNSRecord {
	return &v1alpha1.DNSRecord{
		ObjectMeta: harness.Named(namespace, label),
		Spec:       v1alpha1.DNSRecordSpec{Name: label + "." + namespace + "." + harness.Zone, RecordType: "A", Targets: []string{"192.0.2.10"}},
	}
}

// awaitTraces waits until so many of the zone's records, markers included, mention a namespace.
func awaitTraces(lab *harness.Lab, namespace string, want int) {
	lab.Await(fmt.Sprint(want, " records of ", namespace), func() error {
		count := 0
		for line := range strings.Lines(lab.MustRun("dig", "+noall", "+answer", harness.Zone, "AXFR")) {
			if strings.Contains(line, namespace) {
				count++
			}
		}
		if count != want {
			return fmt.Errorf("there are %d", count)
		}
		return nil
	})
}

func TestAProviderLosesPowerInMidBurst(t *testing.T) {
	const burst = 100
	lab := useLab(t)
	namespace := lab.NewNamespace("burst", lab.North)
	for i := range burst {
		lab.North.MustCreate(addressRecord(namespace, fmt.Sprint("n", i)))
	}
	lab.Stop("north-1")
	for i := 0; i < burst; i += 2 {
		lab.North.Remove(addressRecord(namespace, fmt.Sprint("n", i)))
	}
	lab.Start("north-1")
	awaitTraces(lab, namespace, burst) // half of the records, and their markers

	lab.MustRun("kubectl", "--context", "north", "-n", namespace, "delete", "dnsrecords.skein.dev", "--all")
	awaitTraces(lab, namespace, 0)
}

func TestDNSWorksAloneAndOutlivesAnUninstallUnlessAsked(t *testing.T) {
	lab := useLab(t)
	north := lab.North
	namespace := lab.NewNamespace("alone", north)
	reinstall := north.NoteInstallation()
	lab.Finally(func() {
		reinstall()
		north.Join()
	})
	before, after := addressRecord(namespace, "before"), addressRecord(namespace, "after")
	north.MustCreate(before)
	north.AwaitReady(before)

	lab.MustRun("skein", "uninstall", "--context", "north", "--hub-context", "east")
	awaitTraces(lab, namespace, 2)

	reinstall("worker", "gateway", "azure")
	north.MustCreate(after)
	north.AwaitReady(after)
	awaitTraces(lab, namespace, 4)

	lab.MustRun("skein", "uninstall", "--context", "north", "--delete-dns-records")
	awaitTraces(lab, namespace, 0)
}
