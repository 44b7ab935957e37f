//go:build bench && linux

package bench

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

var largeZone = flag.Int("dns-records", 10_000, "how many records the large zone has")

const (
	smallZone  = 10
	burstSize  = 1000
	dnsSamples = 100
	dnsAddress = "192.0.2.10"
	// relisting is a little longer than a provider's time between listings.
	relisting = 35 * time.Second
)

func benchDNS(t *testing.T, results *table) {
	t.Run("BIND", func(t *testing.T) { benchBIND(t, results) })
	t.Run("fakes", func(t *testing.T) { benchFakes(t, results) })
}

func benchBIND(t *testing.T, results *table) {
	d, bind := startDNS(t), bindtest.Start(t)
	secret := &corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, "bind"), StringData: bind.Env()}
	d.MustCreate(t, secret)
	in := d.addIntegration(t, "rfc2136", bindtest.Zone, &v1alpha1.DNSSecretRef{Name: secret.Name})
	env := []string{withRoles(t, d.Cluster, "provider")}
	for name, value := range bind.Env() {
		env = append(env, name+"="+value)
	}
	start := func() (process, func()) {
		return startSkeind(t, env, "provider", "rfc2136", "--integration="+in.Name, "--revision="+in.Status.Revision, "--health-address=")
	}
	pod, stop := start()
	d.AwaitReason(t, in, "Ready")

	d.createAll(t, bindtest.Zone, 0, smallZone)
	d.timeChanges(t, bind, results, smallZone)

	began := time.Now()
	for i := smallZone; i < smallZone+burstSize; i++ { // one after another, as kubectl does
		d.MustCreate(t, newRecord(bindtest.Zone, fmt.Sprint("n", i)))
	}
	applied := time.Now()
	for i := smallZone; i < smallZone+burstSize; i++ {
		awaitAnswer(t, bind, fmt.Sprint("n", i))
	}
	results.judge("a burst of 1,000: from the last apply until all are served", time.Since(applied).Seconds(), "s", under(5))
	results.note("a burst of 1,000: applying it", applied.Sub(began).Seconds(), "s")

	d.createAll(t, bindtest.Zone, smallZone+burstSize, *largeZone)
	d.timeChanges(t, bind, results, *largeZone)

	awaitQuiet(t, d.Cluster)
	serial, writes := bind.Lookup(t, bindtest.Zone, "SOA")[0], countWrites(t, d.Cluster)
	cpu := pod.cpu(t)
	<-time.After(relisting) // the measurement is of a period in which nothing is to happen
	results.note("provider's CPU, idle", 100*(pod.cpu(t)-cpu).Seconds()/relisting.Seconds(), "% of a core")
	peak := pod.peakMegabytes(t)
	stop()
	pod, _ = start()
	<-time.After(relisting)
	updated := 0.0
	if bind.Lookup(t, bindtest.Zone, "SOA")[0] != serial {
		updated = 1
	}
	more := countWrites(t, d.Cluster).since(writes)
	delete(more, "POST events 201") // the new pod announces that it leads
	results.judge("a second pass and a restart: changes of the zone's serial", updated, "", atMost(0))
	results.judge("a second pass and a restart: API writes", float64(more.total()), "writes", atMost(0))
	results.judge("provider's peak memory, as the zone grew", peak, "MB", under(100))
	results.judge("provider's peak memory, after a restart", pod.peakMegabytes(t), "MB", under(100))
}

// timeChanges makes one record at a time, through Skein and directly in turn, and removes it again.
func (d dnsRig) timeChanges(t *testing.T, bind *bindtest.Server, results *table, size int) {
	awaitQuiet(t, d.Cluster)
	var skein, direct []time.Duration
	for i := range dnsSamples {
		label := fmt.Sprint("timed-", size, "-", i)
		rec := newRecord(bindtest.Zone, label)
		began := time.Now()
		d.MustCreate(t, rec)
		awaitAnswer(t, bind, label)
		skein = append(skein, time.Since(began))
		d.AwaitReason(t, rec, "Ready")
		testenv.Must(t, d.Delete(t.Context(), rec))
		d.AwaitGone(t, rec)

		began = time.Now()
		bind.Set(t, "direct."+bindtest.Zone, "A", dnsAddress)
		awaitAnswer(t, bind, "direct")
		direct = append(direct, time.Since(began))
		bind.Set(t, "direct."+bindtest.Zone, "A")
	}
	prefix := fmt.Sprint(size, " records: ")
	results.judge(prefix+"object created to answer served, p50", percentile(skein, 50), "ms", under(250))
	results.note(prefix+"the same, p99", percentile(skein, 99), "ms")
	results.note(prefix+"baseline, a direct update, p50", percentile(direct, 50), "ms")
	results.note(prefix+"Skein over the baseline, p50", percentile(skein, 50)/percentile(direct, 50), "times")
}

func awaitAnswer(t *testing.T, bind *bindtest.Server, label string) {
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); len(bind.Lookup(t, label+"."+bindtest.Zone, "A")) == 0; <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("%s is not served", label)
		}
	}
}

// dnsRig is an API server and the operator's DNS module.
type dnsRig struct{ *testenv.Cluster }

func startDNS(t *testing.T) dnsRig {
	d := dnsRig{testenv.NewCluster(t)}
	startSkeind(t, []string{withRoles(t, d.Cluster, "operator", "dns")}, "operator", "--modules=dns", "--image=none")
	return d
}

// addIntegration returns an integration whose Deployment is said to run. Its provider is the caller's to start.
func (d dnsRig) addIntegration(t *testing.T, provider, zone string, secret *v1alpha1.DNSSecretRef) *v1alpha1.DNSIntegration {
	in := &v1alpha1.DNSIntegration{ObjectMeta: testenv.Named("", provider), Spec: v1alpha1.DNSIntegrationSpec{
		Provider: v1alpha1.DNSProvider{Name: provider}, Zones: []v1alpha1.DNSZone{v1alpha1.DNSZone(zone)}, SecretRef: secret,
	}}
	d.MustCreate(t, in)
	d.AwaitReason(t, in, "ProviderStarting")
	deployment := &appsv1.Deployment{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, in.Status.Deployment)}
	running := client.RawPatch(types.MergePatchType, []byte(`{"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`))
	testenv.Must(t, d.Status().Patch(t.Context(), deployment, running))
	return in
}

// createAll makes some records with several clients, and waits until all are ready.
func (d dnsRig) createAll(t *testing.T, zone string, from, to int) {
	var clients errgroup.Group
	clients.SetLimit(8)
	for i := from; i < to; i++ {
		clients.Go(func() error { return d.Create(t.Context(), newRecord(zone, fmt.Sprint("n", i))) })
	}
	testenv.Must(t, clients.Wait())
	for i := from; i < to; i++ {
		rec := newRecord(zone, fmt.Sprint("n", i))
		err := wait.PollUntilContextTimeout(t.Context(), time.Second/4, patience, true, func(ctx context.Context) (bool, error) {
			err := d.Get(ctx, client.ObjectKeyFromObject(rec), rec)
			return kube.NotReady(rec) == "", err
		})
		if err != nil {
			t.Fatalf("%s: %v: %s", rec.Name, err, kube.NotReady(rec))
		}
	}
}

func newRecord(zone, label string) *v1alpha1.DNSRecord {
	return &v1alpha1.DNSRecord{
		ObjectMeta: testenv.Named(metav1.NamespaceDefault, label+"."+zone),
		Spec:       v1alpha1.DNSRecordSpec{Zone: v1alpha1.DNSZone(zone), Name: label, RecordType: "A", Targets: []string{dnsAddress}},
	}
}
