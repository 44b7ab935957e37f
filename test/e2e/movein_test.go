//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dnsplan"
	"github.com/skein-project/skein/test/harness"
)

// TestMovingInLosesNoAnswer is not parallel: other stories' records would go to its integration too, and change the zone's serial.
func TestMovingInLosesNoAnswer(t *testing.T) {
	lab := harness.UseLab(t)
	north := lab.North
	awaitQuietZone(t, lab)
	id := lab.NewNamespace("movein", north)
	name := func(label string) string { return label + "." + id + "." + harness.Zone }

	marker := fmt.Sprintf(`"heritage=external-dns,external-dns/owner=%s,external-dns/resource=service/shop/web"`, id)
	answers := map[string]string{name("www"): "192.0.2.10", name("api"): "192.0.2.11", name("by-hand"): "192.0.2.12", name("unclaimed"): "192.0.2.13"}
	for host, address := range answers {
		lab.AddRecordByHand(host, "A", address)
	}
	for _, label := range []string{"a-www", "api", "a-unclaimed"} { // that of api is in the old format
		lab.AddRecordByHand(name(label), "TXT", marker)
	}

	model := &v1alpha1.DNSIntegration{ObjectMeta: harness.Named("", "lab")}
	lab.Must(north.Reload(model))
	integration := &v1alpha1.DNSIntegration{ObjectMeta: harness.Named("", id), Spec: v1alpha1.DNSIntegrationSpec{
		Provider: model.Spec.Provider, Zones: model.Spec.Zones, Env: model.Spec.Env, SecretRef: model.Spec.SecretRef,
		OwnerID:   id,
		Policy:    v1alpha1.DNSPolicyObserve,
		AdoptFrom: &v1alpha1.DNSAdoptFrom{ExternalDNSOwner: id},
		Allow:     []v1alpha1.DNSGrant{{Namespaces: []string{id}, Adopt: true}},
	}}
	server := nameServerOf(integration)
	serial := func() string { return lab.MustRun("dig", "+short", "@"+server, harness.Zone, "SOA") }
	before := serial()
	north.MustCreate(integration)
	lab.Finally(func() { // the records go first, or their markers would stay
		lab.Must(north.DeleteAllOf(context.WithoutCancel(t.Context()), &v1alpha1.DNSRecord{}, client.InNamespace(id)))
		defer north.AwaitGone(integration)
		defer north.Remove(integration)
		lab.Await("the records to go", func() error { return hasNoRecords(context.WithoutCancel(t.Context()), north) })
	})
	north.AwaitReady(integration)
	stopAsking := keepAsking(t, server, answers)

	records := lab.File(lab.MustRun("skein", "import", "--zone", harness.Zone, "-n", id, "--integration", id, "-f", lab.File(fmt.Sprintf(`$TTL 60
$ORIGIN %s
www     A   192.0.2.10
a-www   TXT %s
api     A   192.0.2.11
        TXT %[2]s
by-hand A   192.0.2.12
`, id, marker))))
	plan := func() (plan dnsplan.Plan) {
		lab.Await("a plan", func() error { // a new pod answers only once it has its Lease
			out, err := lab.Run("skein", "dns", "plan", "--context", north.Context, "-f", records, "-o", "json")
			if err != nil {
				return fmt.Errorf("%w\n%s", err, out)
			}
			return json.Unmarshal([]byte(out), &plan)
		})
		return plan
	}
	first := plan()
	if s := first.Summary; s.Adopt != 3 || s.Create+s.Update+s.Delete > 0 {
		t.Fatalf("the plan is %+v, want three adoptions and nothing else", s)
	}
	if left := first.Integrations[0].Zones[0].Unclaimed; len(left) != 1 || left[0].Name != name("unclaimed") {
		t.Errorf("the plan leaves %+v to external-dns, want only %s", left, name("unclaimed"))
	}
	lab.MustRun("kubectl", "--context", north.Context, "apply", "-f", records)
	lab.MustRun("kubectl", "--context", north.Context, "wait", "--for=condition=Ready", "--timeout=90s", "-f", records)
	if after := serial(); after != before {
		t.Fatalf("planning and observing changed the SOA from %q to %q", before, after)
	}

	north.Edit(integration, "spec: {policy: Sync}")

	lab.AwaitRecord(name("a-www"), "TXT", "")
	lab.AwaitRecord(name("api"), "TXT", "")
	lab.Await("nothing to be pending", func() error {
		if s := plan().Summary; s.Unchanged != 3 {
			return fmt.Errorf("the plan is %+v", s)
		}
		return nil
	})
	lab.MustHaveRecord(name("a-unclaimed"), "TXT", marker)
	lab.Must(stopAsking())
}

// awaitQuietZone waits until earlier stories' records are gone, and north has none.
func awaitQuietZone(t *testing.T, lab *harness.Lab) {
	lab.Await("earlier stories' records to go", func() error {
		for _, c := range lab.Clusters() {
			var records v1alpha1.DNSRecordList
			lab.Must(c.List(t.Context(), &records))
			for _, rec := range records.Items {
				namespace := &corev1.Namespace{ObjectMeta: harness.Named("", rec.Namespace)}
				if c.Reload(namespace) != nil || namespace.DeletionTimestamp != nil || rec.DeletionTimestamp != nil {
					return fmt.Errorf("%s/%s in %s is still going", rec.Namespace, rec.Name, c.Context)
				}
			}
		}
		return hasNoRecords(t.Context(), lab.North)
	})
}

func hasNoRecords(ctx context.Context, c *harness.Cluster) error {
	var records v1alpha1.DNSRecordList
	if err := c.List(ctx, &records); err != nil || len(records.Items) == 0 {
		return err
	}
	return fmt.Errorf("%s has the DNSRecord %s/%s", c.Context, records.Items[0].Namespace, records.Items[0].Name)
}

func nameServerOf(in *v1alpha1.DNSIntegration) string {
	for _, v := range in.Spec.Env {
		if v.Name == "RFC2136_SERVER" {
			return v.Value
		}
	}
	return ""
}

// keepAsking asks a server for some addresses over and over. stop returns the first wrong answer.
func keepAsking(t *testing.T, server string, want map[string]string) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		asker, tick := dns.Client{Net: "tcp", Timeout: 30 * time.Second}, time.NewTicker(20*time.Millisecond)
		defer tick.Stop()
		for ; ctx.Err() == nil; <-tick.C {
			for host, address := range want {
				reply, _, err := asker.Exchange(new(dns.Msg).SetQuestion(host+".", dns.TypeA), net.JoinHostPort(server, "53"))
				if err != nil || len(reply.Answer) != 1 || !strings.HasSuffix(reply.Answer[0].String(), "\t"+address) {
					done <- errors.Join(err, fmt.Errorf("%s did not answer %s:\n%v", host, address, reply))
					return
				}
			}
		}
		done <- nil
	}()
	return func() error {
		cancel()
		return <-done
	}
}
