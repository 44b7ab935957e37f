package install

import (
	"context"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/testenv"
)

func joinToken() string {
	t := token.New("demo")
	t.HubKey = token.KeyID(nil)
	return t.Text()
}

func TestClusterName(t *testing.T) {
	for context, want := range map[string]string{
		"north":         "north",
		"admin@Prod_EU": "prod-eu",
		"arn:aws:eks:us-east-1:123456789012:cluster/shop": "shop",
		"gke_" + strings.Repeat("p", 70) + "_shop":        strings.Repeat("p", 58) + "-shop",
		"__": "cluster",
	} {
		if got := ClusterName(context); got != want {
			t.Errorf("ClusterName(%q) = %q, want %q", context, got, want)
		}
	}
}

// announceAndWithdraw is a step of TestSetUp.
func announceAndWithdraw(t *testing.T, c *remote.Cluster) {
	secret := joinToken()
	said := mustInstall(t, c, Options{Set: []string{"discovery.domain=clusters.example.test", "discovery.token=" + secret}})
	if !strings.Contains(said, "asks to join project demo as east") || !strings.Contains(said, "! no DNSIntegration has a zone") || strings.Contains(said, secret) {
		t.Errorf("the install said:\n%s", said)
	}

	create(t, c, &v1alpha1.DNSIntegration{ObjectMeta: testenv.Named("", "lab"), Spec: v1alpha1.DNSIntegrationSpec{
		Provider: v1alpha1.DNSProvider{Name: "rfc2136"}, Zones: []v1alpha1.DNSZone{"Example.test."},
	}})
	renamed := *c
	renamed.Context = "other"
	if said := mustInstall(t, &renamed, Options{}); strings.Contains(said, "no DNSIntegration") {
		t.Errorf("the install said:\n%s", said)
	}
	if args := operator(t, c).Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, "--discovery-name=east") {
		t.Errorf("the operator has %v", args)
	}

	owner := &v1alpha1.Announcement{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, v1alpha1.AnnouncementName)}
	create(t, c, owner)
	record := func(name string, owned bool) *v1alpha1.DNSRecord {
		rec := &v1alpha1.DNSRecord{
			ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, name),
			Spec:       v1alpha1.DNSRecordSpec{Name: name + ".example.test", RecordType: "A", Targets: []string{"192.0.2.10"}},
		}
		rec.Finalizers = []string{"dns.skein.dev/lab"}
		if owned {
			rec.OwnerReferences = kube.ControlledBy(owner, v1alpha1.GroupVersion.WithKind("Announcement"))
		}
		create(t, c, rec)
		return rec
	}
	removed, stuck, theirs := record("removed", true), record("stuck", true), record("theirs", false)
	provider := deployment(metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: "provider", Labels: component("dns-provider")})
	create(t, c, provider)
	stop := every(t, func(ctx context.Context) { // a provider, which works only while its Deployment exists
		var rec v1alpha1.DNSRecord
		if c.Get(ctx, client.ObjectKeyFromObject(provider), provider.DeepCopy()) == nil && c.Get(ctx, client.ObjectKeyFromObject(removed), &rec) == nil && rec.DeletionTimestamp != nil {
			_ = kube.SetFinalizer(ctx, c, &rec, "dns.skein.dev/lab", false)
		}
	})
	uninstall := mustUninstall(t, c, Removal{})
	stop()

	wantSaid(t, uninstall, "remove them there: stuck.example.test A 192.0.2.10\n")
	wantGone(t, c, removed, stuck, &corev1.Service{ObjectMeta: owner.ObjectMeta}, systemSecret("skein-join-token"))
	wantPresent(t, c, theirs) // no controller here empties a namespace
	mustInstall(t, c, Options{Image: image})
}
