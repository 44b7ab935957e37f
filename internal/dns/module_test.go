package dns

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

const www = "www.example.test"

// TestModule tells its stories on one API server, which is slow to start.
func TestModule(t *testing.T) {
	r := newRig(t)
	r.runOperator(t)

	t.Run("admission", func(t *testing.T) { testAdmission(t, r.Cluster) })
	r.story(t, "an integration says what is wrong", testIntegration)
	r.story(t, "a custom image with an identity", testCustomImage)
	r.story(t, "a record's life", testLife)
	r.story(t, "targets from a ConfigMap", testTargetsFrom)
	r.story(t, "only what is owned is changed", testOwnership)
	r.story(t, "a name fails over", testFailover)
	r.story(t, "drift and outages", testDrift)
	r.story(t, "records outlive a provider and an integration", testAbsence)
	r.story(t, "split horizon", testSplitHorizon)
	r.story(t, "a record moves to another integration", testMove)
	r.story(t, "deletes that are held, and deletes that are asked for", testDeletes)
	r.story(t, "a burst with one bad record", testBurst)
}

// The default owner is in users' zones. If this test fails, the code is wrong.
func TestClusterID(t *testing.T) {
	if got, want := clusterID("00000000-0000-0000-0000-000000000000"), "12b9377cbe7e"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func testIntegration(t *testing.T, r rig) {
	rec := newRecord("www", "www", "A", "192.0.2.1")
	r.MustCreate(t, rec)
	r.await(t, rec, "NoIntegration", "add it to spec.zones")

	in, secret := r.newIntegration("lab", bindtest.Zone, bindtest.ClosedZone)
	in.Spec.Env = []v1alpha1.DNSVariable{{Name: "RFC2136_SERVER", Value: "the Secret wins"}, {Name: "TEXT", Value: "$(HOME)"}}
	r.MustCreate(t, in)
	r.await(t, in, "SecretMissing", "create it there")
	r.await(t, rec, "IntegrationNotReady", "no Secret lab")

	right := secret.StringData["RFC2136_TSIG_SECRET"]
	secret.StringData["RFC2136_TSIG_SECRET"] = "d3Jvbmc="
	r.MustCreate(t, secret)
	r.await(t, in, "ProviderStarting", "describe pods")
	p := r.runPod(t, in, never)
	r.await(t, in, "ProviderFailed", "make RFC2136_TSIG_SECRET match")
	r.await(t, rec, "ZoneUnavailable", "make RFC2136_TSIG_SECRET match")

	r.edit(t, secret, func() { secret.Data["RFC2136_TSIG_SECRET"] = []byte(right + "\n") })
	r.await(t, in, "ProviderStarting", "")
	p.stop()
	p = r.runPod(t, in, never)
	r.await(t, in, "ProviderFailed", "refused to transfer the zone closed.test")
	r.await(t, rec, "Ready", "") // one zone's failure holds up no other

	r.edit(t, in, func() { in.Spec.Zones = in.Spec.Zones[:1] })
	r.await(t, in, "ProviderStarting", "")
	p.stop()
	r.runPod(t, in, never)
	r.await(t, in, "Ready", "lists example.test")

	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: in.Status.Deployment}}
	r.editStatus(t, deployment, func() { deployment.Status = appsv1.DeploymentStatus{} })
	r.await(t, in, "ProviderStarting", "")
	if env := deployment.Spec.Template.Spec.Containers[0].Env; env[len(env)-1].Value != "$$(HOME)" {
		t.Errorf("the kubelet would expand %+v", env[len(env)-1])
	}

	twin := &v1alpha1.DNSIntegration{ObjectMeta: testenv.Named("", "twin"), Spec: *in.Spec.DeepCopy()}
	twin.Spec.DeletionPolicy = v1alpha1.DNSDeletionDelete
	r.MustCreate(t, twin)
	r.await(t, twin, "SameOwner", "DNSIntegration lab")
	r.remove(t, twin) // at once, with no provider to delete lab's sets

	r.edit(t, in, func() { in.Spec.SecretRef.Keys = []v1alpha1.DNSSecretKey{{Key: "absent", Name: "X"}} })
	r.await(t, in, "SecretKeyMissing", "no key absent")
}

func testLife(t *testing.T, r rig) {
	_, p := r.runIntegration(t, "lab", "", never)
	rec := newRecord("www", "www", "A", "192.0.2.2", "192.0.2.1")
	change := func(edit func(*v1alpha1.DNSRecordSpec)) {
		t.Helper()
		r.edit(t, rec, func() { edit(&rec.Spec) })
		r.await(t, rec, "Ready", "")
	}
	r.MustCreate(t, rec)
	r.await(t, rec, "Ready", "")
	r.bind.Must(t, www, "A", "192.0.2.1", "192.0.2.2")
	testenv.Await(t, func() error {
		var events corev1.EventList
		testenv.Must(t, r.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(rec.UID), "reason": "Ready"}))
		return expect(len(events.Items) == 1, "the record has %d Events", len(events.Items))
	})
	if want := (v1alpha1.DNSPublishedSet{Integration: "lab", Zone: bindtest.Zone, Name: www, RecordType: "A"}); rec.Status.FQDN != www ||
		!slices.Equal(rec.Status.Published, []v1alpha1.DNSPublishedSet{want}) {
		t.Errorf("status is %+v", rec.Status)
	}

	change(func(s *v1alpha1.DNSRecordSpec) {
		s.Zone, s.Name, s.Targets, s.TTL = "", " WWW.Example.test. ", []string{" 192.0.2.1", "192.0.2.2"}, new(int32(60))
	})
	if n := p.applies.Load(); n != 1 {
		t.Errorf("a record and another spelling of it took %d updates", n)
	}

	change(func(s *v1alpha1.DNSRecordSpec) { s.RecordType, s.Targets = "CNAME", []string{"lb.elsewhere.test"} })
	r.bind.Must(t, www, "CNAME", "lb.elsewhere.test.")
	change(func(s *v1alpha1.DNSRecordSpec) { s.RecordType, s.Targets = "A", []string{"192.0.2.3"} })
	r.bind.Must(t, www, "A", "192.0.2.3")
	if n := p.applies.Load(); n != 3 {
		t.Errorf("A to CNAME and back took %d updates", n-1)
	}

	r.edit(t, rec, func() { rec.Spec.RecordType, rec.Spec.Targets = "MX", []string{"99999 mail.elsewhere.test"} })
	r.await(t, rec, "Invalid", "spec.targets[0]")
	r.bind.Must(t, www, "A", "192.0.2.3")

	change(func(s *v1alpha1.DNSRecordSpec) {
		s.Name, s.RecordType, s.Targets = "*.other.test", "TXT", []string{`a "b"; c`}
	})
	r.bind.Must(t, "any.other.test", "TXT", `"a \"b\"; c"`)
	r.bind.Must(t, www, "A")

	r.edit(t, rec, func() { rec.Spec.Name = "www.nowhere.test" })
	r.await(t, rec, "NoIntegration", "www.nowhere.test")
	r.bind.Must(t, "any.other.test", "TXT", `"a \"b\"; c"`) // a typo takes nothing down

	change(func(s *v1alpha1.DNSRecordSpec) {
		s.Name, s.RecordType, s.Targets = "Bücher.example.test", "https", []string{"1 . port=8443 alpn=h2"}
	})
	r.bind.Must(t, "xn--bcher-kva.example.test", "HTTPS", `1 . alpn="h2" port="8443"`)
	r.bind.Must(t, "any.other.test", "TXT")

	change(func(s *v1alpha1.DNSRecordSpec) { s.Name = "example.test" })
	r.edit(t, rec, func() { rec.Spec.RecordType, rec.Spec.Targets = "CNAME", []string{"lb.elsewhere.test"} })
	r.await(t, rec, "Invalid", "apex")
	r.remove(t, rec)
	r.mustBeBare(t, p)
	if n := p.lists.Load(); n != 2 {
		t.Errorf("two zones were listed %d times", n)
	}
}

func fromKeys(keys ...string) (sources []v1alpha1.DNSTargetSource) {
	for _, key := range keys {
		sources = append(sources, v1alpha1.DNSTargetSource{ConfigMapKeyRef: v1alpha1.KeyRef{Name: "found", Key: key}})
	}
	return sources
}

func testTargetsFrom(t *testing.T, r rig) {
	in, p := r.runIntegration(t, "lab", "", never)
	rec := newRecord("www", "www", "A")
	rec.Spec.TargetsFrom = fromKeys("ip")
	r.MustCreate(t, rec, &corev1.ConfigMap{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, "found"), Data: map[string]string{"ip": "192.0.2.99"}})
	r.await(t, rec, "WaitingForValue", "default has no ConfigMap found")
	configMap := &corev1.ConfigMap{ObjectMeta: testenv.Named("default", "found")}
	r.MustCreate(t, configMap)
	r.await(t, rec, "WaitingForValue", "no key ip")

	// From the write that shows new values on, Ready is about them.
	set := func(value, reason, text string) {
		t.Helper()
		old := rec.Status.TargetsFrom.DeepCopy()
		r.edit(t, configMap, func() { configMap.Data = map[string]string{"ip": value} })
		testenv.Await(t, func() error {
			fresh := &v1alpha1.DNSRecord{}
			testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(rec), fresh))
			rec = fresh
			return expect(!reflect.DeepEqual(old, rec.Status.TargetsFrom), "the status still has %+v", old)
		})
		r.await(t, rec, reason, text)
	}
	set("192.0.2.1", "Ready", "")
	r.bind.Must(t, www, "A", "192.0.2.1")
	set(`["192.0.2.2", "192.0.2.3"]`, "Ready", "")
	r.bind.Must(t, www, "A", "192.0.2.2", "192.0.2.3")
	set("192.0.2.3\n192.0.2.2\n", "Ready", "")
	set("", "WaitingForValue", "is empty")
	set("192.0.2.4\nsoon", "Invalid", `the key ip of ConfigMap found: "soon" is not`)
	set(strings.Repeat("192.0.2.4\n", 101), "Invalid", "at most 100")
	r.remove(t, configMap)
	r.await(t, rec, "WaitingForValue", "no ConfigMap")
	r.edit(t, rec, func() { rec.Spec.Targets = []string{"192.0.2.9"} })
	r.await(t, rec, "WaitingForValue", "no ConfigMap")
	r.bind.Must(t, www, "A", "192.0.2.2", "192.0.2.3")
	if n := p.applies.Load(); n != 2 {
		t.Errorf("two sets of values took %d updates", n)
	}

	configMap = &corev1.ConfigMap{ObjectMeta: testenv.Named("default", "found"), Data: map[string]string{"ip": "192.0.2.1"}}
	r.MustCreate(t, configMap)
	r.await(t, rec, "Ready", "")
	r.bind.Must(t, www, "A", "192.0.2.1", "192.0.2.9")

	p.stop()
	set("192.0.2.5", "Pending", "spec.targetsFrom")
	p = r.runPod(t, in, never)
	r.await(t, rec, "Ready", "")
	r.bind.Must(t, www, "A", "192.0.2.5", "192.0.2.9")

	r.edit(t, rec, func() { rec.Spec.RecordType, rec.Spec.Targets = "CNAME", nil })
	r.await(t, rec, "Invalid", "is an address")
	set("a.test\nb.test", "Invalid", "one target")
	r.bind.Must(t, www, "A", "192.0.2.5", "192.0.2.9")

	r.edit(t, rec, func() { rec.Spec.RecordType, rec.Spec.Targets, rec.Spec.TargetsFrom = "TXT", []string{"text"}, nil })
	r.await(t, rec, "Ready", "")
	r.bind.Must(t, www, "TXT", `"text"`)

	r.edit(t, rec, func() { rec.Spec.TargetsFrom = fromKeys("absent") })
	r.await(t, rec, "WaitingForValue", "no key absent")
	r.remove(t, rec)
	r.mustBeBare(t, p)
}

func testOwnership(t *testing.T, r rig) {
	// Two integrations with their own owners stand for two clusters. Neither sees the other's writes until it must.
	r.runIntegration(t, "east", "east", never)
	r.runIntegration(t, "west", "west", never)
	in := func(integration string, rec *v1alpha1.DNSRecord) *v1alpha1.DNSRecord {
		rec.Spec.Integration = integration
		r.MustCreate(t, rec)
		return rec
	}

	r.bind.Set(t, "hand.example.test", "A", "192.0.2.99")
	hand, alias := in("east", newRecord("hand", "hand", "A", "192.0.2.1")), in("east", newRecord("alias", "hand", "CNAME", "a.test"))
	r.await(t, hand, "NotOwned", "no ownership marker")
	r.await(t, alias, "CNAMEConflict", "A hand.example.test")
	r.remove(t, hand)
	r.remove(t, alias)
	r.bind.Must(t, "hand.example.test", "A", "192.0.2.99")

	first := in("west", newRecord("first", "www", "A", "192.0.2.1"))
	r.await(t, first, "Ready", "")
	second, foreign := in("west", newRecord("second", "www", "A", "192.0.2.2")), in("east", newRecord("foreign", "www", "A", "192.0.2.3"))
	r.await(t, second, "Held", "DNSRecord default/first")
	r.await(t, foreign, "Held", `another owner, west, for its DNSRecord "default/first"`)
	r.remove(t, foreign)
	r.bind.Must(t, www, "A", "192.0.2.1")

	r.remove(t, first)
	r.bind.Must(t, www, "A", "192.0.2.2")
	r.await(t, second, "Ready", "")

	r.remove(t, second)
	r.await(t, in("east", newRecord("heir", "www", "A", "192.0.2.3")), "Ready", "")
}

func testFailover(t *testing.T, r rig) {
	declare := func(integration, address string) *v1alpha1.DNSRecord {
		r.runIntegration(t, integration, integration, often)
		rec := newRecord(integration, "www", "A", address)
		rec.Spec.Integration, rec.Spec.Shared, rec.Spec.Failover = integration, true, &v1alpha1.DNSFailover{}
		r.MustCreate(t, rec)
		r.await(t, rec, "Ready", "")
		return rec
	}
	east, west := declare("east", "192.0.2.1"), declare("west", "192.0.2.2")
	r.edit(t, east, func() { east.Spec.Failover.Withdrawn = v1alpha1.DNSDrained })
	r.await(t, east, "Drained", "192.0.2.1 is withdrawn")
	r.bind.Must(t, www, "A", "192.0.2.2")

	r.edit(t, west, func() { west.Spec.Failover.Withdrawn = v1alpha1.DNSDrained })
	r.await(t, west, "LastAddress", "no other A address of "+www)
	if got := fmt.Sprint(west.Status.Owners); got != "[{west east [192.0.2.1] Drained false} {west west [192.0.2.2] Drained false}]" {
		t.Errorf("status.owners is %s", got)
	}

	r.remove(t, west)
	r.await(t, east, "LastAddress", "")
	r.bind.Must(t, www, "A", "192.0.2.1")
	r.edit(t, east, func() { east.Spec.Failover = nil })
	if r.await(t, east, "Ready", ""); east.Status.Owners != nil {
		t.Errorf("status.owners stays as %v", east.Status.Owners)
	}
}

func testDrift(t *testing.T, r rig) {
	in, p := r.runIntegration(t, "lab", "", often)
	rec, doomed := newRecord("www", "www", "A", "192.0.2.1"), newRecord("doomed", "doomed", "TXT", "text")
	r.MustCreate(t, rec, doomed)
	r.awaitRecords(t, 2)

	p.awaitPasses(t)
	applies, writes := p.applies.Load(), r.writes.Load()
	p.awaitPasses(t)
	if p.applies.Load() != applies || r.writes.Load() != writes {
		t.Errorf("passes with no change made %d updates and %d API writes", p.applies.Load()-applies, r.writes.Load()-writes)
	}

	r.bind.Set(t, www, "A", "192.0.2.99")
	r.bind.Await(t, www, "A", "192.0.2.1")
	r.bind.Set(t, "doomed.example.test", "TXT")
	r.bind.Await(t, "doomed.example.test", "TXT", `"text"`)

	p.blind.Store(true)
	r.await(t, in, "ProviderFailed", "example.test broke off")
	applies = p.applies.Load()
	testenv.Must(t, r.Delete(t.Context(), doomed))
	r.await(t, doomed, "ZoneUnavailable", "remove the finalizer dns.skein.dev/lab")
	r.await(t, rec, "Ready", "")
	if p.applies.Load() != applies {
		t.Error("the engine wrote with no listing")
	}

	p.blind.Store(false)
	r.remove(t, doomed)
	r.bind.Must(t, "doomed.example.test", "TXT")
	r.bind.Must(t, www, "A", "192.0.2.1")
	r.await(t, in, "Ready", "")
}

func testAbsence(t *testing.T, r rig) {
	in, p := r.runIntegration(t, "lab", "", often)
	rec, moved, deleted := newRecord("www", "www", "A", "192.0.2.1"), newRecord("moved", "old", "A", "192.0.2.2"), newRecord("deleted", "deleted", "A", "192.0.2.3")
	r.MustCreate(t, rec, moved, deleted)
	r.awaitRecords(t, 3)

	// The pod is down while records change, and even the status is lost.
	p.stop()
	r.edit(t, moved, func() { moved.Spec.Zone = bindtest.OtherZone })
	r.editStatus(t, moved, func() { moved.Status = v1alpha1.DNSRecordStatus{} })
	testenv.Must(t, r.Delete(t.Context(), deleted))
	p = r.runPod(t, in, often)
	r.awaitRecords(t, 2)
	r.bind.Must(t, "old.example.test", "A")
	r.bind.Must(t, "old.other.test", "A", "192.0.2.2")
	r.bind.Must(t, "deleted.example.test", "A")

	// The integration goes while its pod still runs.
	testenv.Must(t, r.Delete(t.Context(), in))
	r.remove(t, rec)
	r.await(t, moved, "NoIntegration", "")
	if len(moved.Finalizers) > 0 || len(moved.Status.Published) > 0 || len(moved.Status.Conditions) > 1 {
		t.Errorf("the integration left %v and %+v", moved.Finalizers, moved.Status)
	}
	p.stop()
	r.bind.Must(t, www, "A", "192.0.2.1")

	// A successor with the same owner keeps what has no record yet, and takes it over when one comes.
	_, p = r.runIntegration(t, "rebuilt", in.Status.OwnerID, often)
	p.awaitPasses(t)
	r.bind.Must(t, www, "A", "192.0.2.1")
	rec = newRecord("renamed", "www", "A", "192.0.2.4")
	r.MustCreate(t, rec)
	r.awaitRecords(t, 2)
	r.bind.Must(t, www, "A", "192.0.2.4")
	r.remove(t, rec)
	r.remove(t, moved)
	r.mustBeBare(t, p)
}

func testSplitHorizon(t *testing.T, public rig) {
	private := public
	private.bind = bindtest.Start(t)
	public.runIntegration(t, "public", "", never)
	in, _ := private.runIntegration(t, "private", "", never)

	rec := newRecord("www", "www", "A", "192.0.2.1")
	public.MustCreate(t, rec)
	public.await(t, rec, "Ready", "private, public")
	public.bind.Must(t, www, "A", "192.0.2.1")
	private.bind.Must(t, www, "A", "192.0.2.1")

	private.bind.Stop()
	public.edit(t, rec, func() { rec.Spec.Targets = []string{"192.0.2.2"} })
	public.await(t, rec, "ZoneUnavailable", "DNSIntegration private: cannot reach")
	public.bind.Await(t, www, "A", "192.0.2.2")

	testenv.Must(t, public.Delete(t.Context(), rec))
	public.bind.Await(t, www, "A")
	public.await(t, rec, "ZoneUnavailable", "cannot remove the record")
	public.remove(t, in)
	public.remove(t, rec)
}

func testMove(t *testing.T, r rig) {
	start := func(name string, zone v1alpha1.DNSZone) *v1alpha1.DNSIntegration {
		in, secret := r.newIntegration(name, zone)
		r.MustCreate(t, secret, in)
		r.await(t, in, "ProviderStarting", "")
		return in
	}
	r.runPod(t, start("from", bindtest.Zone), never)
	to := start("to", bindtest.OtherZone)
	rec := newRecord("www", "www", "A", "192.0.2.1")
	r.MustCreate(t, rec)
	r.await(t, rec, "Ready", "from")

	r.edit(t, rec, func() { rec.Spec.Zone = bindtest.OtherZone })
	r.AwaitObject(t, rec, func() bool {
		cond := status.Current(rec, "from")
		return cond != nil && cond.Reason == status.ReasonMoving
	})
	r.bind.Must(t, www, "A", "192.0.2.1")

	const inTheWay = `"heritage=external-dns,external-dns/owner=theirs"`
	r.bind.Set(t, "a-www.other.test", "TXT", inTheWay)
	r.runPod(t, to, often)
	r.await(t, rec, "Held", "theirs")
	r.bind.Must(t, www, "A", "192.0.2.1")

	r.bind.Set(t, "a-www.other.test", "TXT")
	r.bind.Await(t, www, "A")
	r.bind.Must(t, "www.other.test", "A", "192.0.2.1")
	r.AwaitObject(t, rec, func() bool {
		return len(rec.Finalizers) == 1 && len(rec.Status.Published) == 1 && len(rec.Status.Conditions) == 2
	})
}

func testDeletes(t *testing.T, r rig) {
	in, p := r.runIntegration(t, "lab", "", never)
	r.edit(t, in, func() { in.Spec.MaxDeletes, in.Spec.DeletionPolicy = new(int32(0)), v1alpha1.DNSDeletionDelete })
	rec, other := newRecord("www", "www", "A", "192.0.2.1"), newRecord("other", "other", "A", "192.0.2.2")
	r.MustCreate(t, rec, other)
	r.awaitRecords(t, 2)

	testenv.Must(t, r.Delete(t.Context(), rec))
	r.await(t, rec, "DeletesHeld", "maxDeletes")
	r.await(t, in, "DeletesHeld", "kubectl annotate")
	r.bind.Must(t, www, "A", "192.0.2.1")
	_, approval, _ := strings.Cut(kube.NotReady(in), v1alpha1.AnnotationApproveDeletes+"=")
	r.edit(t, in, func() { in.Annotations = map[string]string{v1alpha1.AnnotationApproveDeletes: approval} })
	r.AwaitGone(t, rec)
	r.await(t, in, "Ready", "")

	r.remove(t, in)
	r.mustBeBare(t, p)
	r.await(t, other, "NoIntegration", "")
}

func testCustomImage(t *testing.T, r rig) {
	in, secret := r.newIntegration("custom", bindtest.Zone)
	token := &corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, "token"), StringData: map[string]string{"key": "one"}}
	in.Spec.Provider = v1alpha1.DNSProvider{Name: "mine", Image: "mine:1", Command: []string{"/mine"}, Args: []string{"-v"}}
	in.Spec.ServiceAccountName = "identity"
	in.Spec.Env = []v1alpha1.DNSVariable{{Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: token.Name}, Key: "key"},
	}}}
	r.MustCreate(t, secret, token, in)
	r.await(t, in, "ProviderStarting", "")

	deployment := &appsv1.Deployment{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, in.Status.Deployment)}
	testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(deployment), deployment))
	pod := deployment.Spec.Template.Spec
	engine, custom := pod.Containers[0], pod.Containers[1]
	if pod.ServiceAccountName != "identity" || engine.Args[1] != providerSidecar || len(engine.Env) > 0 ||
		custom.Image != "mine:1" || !slices.Equal(slices.Concat(custom.Command, custom.Args), []string{"/mine", "-v"}) || custom.Env[len(custom.Env)-1].Name != "TOKEN" {
		t.Errorf("the pod is %+v", pod)
	}
	r.edit(t, token, func() { token.StringData = map[string]string{"key": "two"} })
	r.AwaitObject(t, deployment, func() bool { return !slices.Equal(deployment.Spec.Template.Spec.Containers[0].Args, engine.Args) })

	cfg := rest.CopyConfig(r.Config)
	cfg.Impersonate.UserName = "system:serviceaccount:skein-system:identity"
	identity, err := client.New(cfg, client.Options{Scheme: r.Scheme()})
	testenv.Must(t, err)
	testenv.Await(t, func() error { return identity.List(t.Context(), &v1alpha1.DNSRecordList{}) })
	r.remove(t, in)
	testenv.Await(t, func() error {
		return expect(apierrors.IsForbidden(identity.List(t.Context(), &v1alpha1.DNSRecordList{})), "the account keeps its rights")
	})
}

func testBurst(t *testing.T, r rig) {
	_, p := r.runIntegration(t, "lab", "", never)
	const n = 100
	before := r.writes.Load()
	bad := newRecord("bad", "under_score", "A", "192.0.2.1")
	for i := range n {
		r.MustCreate(t, newRecord(fmt.Sprint("n", i), fmt.Sprint("n", i), "A", "192.0.2.1"))
		if i == n/2 {
			r.MustCreate(t, bad)
		}
	}
	r.await(t, bad, "Rejected", "REFUSED")
	r.remove(t, bad)
	r.awaitRecords(t, n)
	// Each record needs its finalizer and its status. A stale cache costs a few more.
	if writes := r.writes.Load() - before; writes > 3*n {
		t.Errorf("%d records took %d API writes", n, writes)
	}
	testenv.Must(t, r.DeleteAllOf(t.Context(), bad, client.InNamespace(bad.Namespace)))
	r.awaitRecords(t, 0)
	r.mustBeBare(t, p)
}
