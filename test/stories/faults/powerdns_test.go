//go:build stories

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/pdnstest"
	"github.com/skein-project/skein/test/harness"
)

func TestACustomImageKeepsRecordsInPowerDNS(t *testing.T) {
	const (
		host    = "198.18.0.1" // this process, on the lab's bridge
		example = "../../../examples/powerdns"
	)
	lab := useLab(t)
	server := pdnstest.Start(t, host)
	awaitAnswer := func(want string) {
		t.Helper()
		lab.Await(fmt.Sprintf("PowerDNS to answer %q", want), func() error {
			out, err := lab.Run("dig", "+short", "@"+host, "-p", server.Port, "www."+pdnstest.Zone, "A")
			if got := strings.TrimSpace(out); err == nil && got != want {
				return fmt.Errorf("it answers %q", got)
			}
			return err
		})
	}

	program := filepath.Join(t.TempDir(), "powerdns")
	lab.MustRun("env", "CGO_ENABLED=0", "go", "build", "-o", program, example)
	ref := lab.PushProgram("example/powerdns", program)

	text, err := os.ReadFile(filepath.Join(example, "integration.yaml"))
	lab.Must(err)
	manifest := lab.File(strings.NewReplacer(
		"registry.example.com/skein-powerdns:v1", fmt.Sprintf("%q", ref),
		"http://pdns.example.com:8081", server.URL,
		"[example.com]", "["+pdnstest.Zone+"]",
		"change-me", pdnstest.Key,
	).Replace(string(text)))
	lab.East.ApplyUntilEnd(manifest)
	lab.East.AwaitReady(&v1alpha1.DNSIntegration{ObjectMeta: harness.Named("", "powerdns")})

	record := &v1alpha1.DNSRecord{
		ObjectMeta: harness.Named(lab.NewNamespace("powerdns", lab.East), "www"),
		Spec:       v1alpha1.DNSRecordSpec{Name: "www." + pdnstest.Zone, RecordType: "A", Targets: []string{"192.0.2.1"}},
	}
	lab.East.MustCreate(record)

	awaitAnswer("192.0.2.1")
	lab.East.AwaitReady(record)
	lab.East.AwaitObject(record, "to show what the provider staged", func() bool {
		staged := meta.FindStatusCondition(record.Status.Conditions, "provider.powerdns")
		return staged != nil && staged.Reason == "Stored" && record.Status.RemoteInfo["powerdns"]["serial"] != ""
	})

	lab.East.Remove(record)

	lab.East.AwaitGone(record)
	awaitAnswer("")
}
