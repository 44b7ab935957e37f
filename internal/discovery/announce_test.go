package discovery

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/announce"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

// announcer is a cluster with what the chart installs for a domain.
type announcer struct {
	*testenv.Cluster
	operator     *operator
	token        *corev1.Secret
	announcement *v1alpha1.Announcement
}

// startAnnouncer runs the worker's half in a cluster, which the hub's network reaches at 192.0.2.10 on a node port.
func (p *project) startAnnouncer(t *testing.T, c *testenv.Cluster, nodePort int32, opts announce.Options) *announcer {
	a := &announcer{
		Cluster: c, operator: newOperator(t, c, "announce"),
		token:        &corev1.Secret{ObjectMeta: named(v1alpha1.SystemNamespace, "skein-join-token"), Data: map[string][]byte{"token": []byte(p.token.Text() + "\r\n")}},
		announcement: &v1alpha1.Announcement{ObjectMeta: named(v1alpha1.SystemNamespace, v1alpha1.AnnouncementName)},
	}
	c.MustCreate(t, a.token, &corev1.Service{
		ObjectMeta: named(v1alpha1.SystemNamespace, v1alpha1.AnnouncementName),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 7948, NodePort: nodePort}}},
	})
	opts.Domain, opts.Listener = p.domain, listen(t)
	p.network.route(fmt.Sprint("192.0.2.10:", nodePort), opts.Listener)
	a.operator.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error { return Setup(ctx, mgr, Options{Worker: opts}) })
	return a
}

func (a *announcer) setToken(t *testing.T, text string) {
	a.MustEdit(t, a.token, func() { a.token.Data["token"] = []byte(text) })
}

// provide stands in for a DNS provider: it waits for a DNSRecord, gives it a reason, and serves it if that is Ready.
func (a *announcer) provide(t *testing.T, z *zone, kind, reason string) *v1alpha1.DNSRecord {
	t.Helper()
	record := &v1alpha1.DNSRecord{ObjectMeta: named(v1alpha1.SystemNamespace, "skein-discovery-"+kind)}
	a.AwaitObject(t, record, func() bool { return true })
	cond := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: reason, Message: "says the provider", ObservedGeneration: record.Generation}
	if reason == "Ready" {
		cond.Status = metav1.ConditionTrue
		z.set(t, string(record.UID), record.Spec.Name+". "+record.Spec.RecordType+" "+record.Spec.Targets[0])
	}
	meta.SetStatusCondition(record.Conditions(), cond)
	testenv.Must(t, a.Status().Update(t.Context(), record))
	return record
}

func (r *rig) testAnnouncing(t *testing.T) {
	p := r.newProject(t, "announcing", true)
	shop := &v1alpha1.SliceConfig{ObjectMeta: named(p.namespace, "shop")}
	shop.Spec.Clusters = []string{"*"}
	p.MustCreate(t, shop)

	north := p.startAnnouncer(t, testenv.NewCluster(t), 30001, announce.Options{Name: " North ", Publish: true})
	north.AwaitReason(t, north.announcement, "NoAddress")
	label, _, _ := strings.Cut(north.announcement.Status.Target, ".")
	north.MustCreate(t, &corev1.Node{ObjectMeta: named("", "north-1"), Status: corev1.NodeStatus{
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.10"}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}})
	north.provide(t, p.zone, "a", "Ready")
	north.AwaitReason(t, north.announcement, "Pending")
	north.AwaitGone(t, &v1alpha1.DNSRecord{ObjectMeta: named(v1alpha1.SystemNamespace, "skein-discovery-ptr")})
	north.provide(t, p.zone, "srv", "Ready")
	north.provide(t, p.zone, "ptr", "SetFull")
	north.AwaitReason(t, north.announcement, "SetFull")
	mustSay(t, kube.NotReady(north.announcement), "says the provider")
	if !north.provide(t, p.zone, "ptr", "Ready").Spec.Shared {
		t.Error("the PTR record is not shared")
	}

	if line := p.await(t, label, "Joined"); line.ID != north.announcement.Status.ID || line.Cluster != "north" {
		t.Errorf("the hub found %+v, and the worker announced %+v", line, north.announcement.Status)
	}
	credential := &corev1.Secret{ObjectMeta: named(v1alpha1.SystemNamespace, v1alpha1.HubSecretName)}
	testenv.Must(t, north.Get(t.Context(), client.ObjectKeyFromObject(credential), credential))
	namespace := report(t, credential)
	p.AwaitObject(t, &v1alpha1.WorkerSliceConfig{ObjectMeta: named(namespace, "shop")}, func() bool { return true })

	north.AwaitObject(t, north.announcement, func() bool { return strings.Contains(north.announcement.Status.Conditions[0].Message, "has joined") })
	p.awaitSearches(t, 1)
	north.operator.takeWrites(v1alpha1.SystemNamespace)
	north.MustEdit(t, north.announcement, func() { north.announcement.Labels["touched"] = "true" })
	p.awaitSearches(t, 2)
	if writes := north.operator.takeWrites(v1alpha1.SystemNamespace); len(writes) > 0 {
		t.Errorf("a second pass wrote %v", writes)
	}

	// It leaves, and its token does not bring it back. A new one does.
	testenv.Must(t, north.Delete(t.Context(), credential))
	north.AwaitReason(t, north.announcement, "TokenSpent")
	p.await(t, label, "TokenSpent")
	north.setToken(t, p.newToken(t).Text())
	p.await(t, label, "Joined")

	// A token of another project takes nothing over.
	other := r.newProject(t, "poacher", true)
	other.zone.set(t, other.domain, fmt.Sprintf("%s. PTR north.%s.", other.domain, other.domain), fmt.Sprintf("north.%s. SRV 0 0 30001 %s.", other.domain, north.announcement.Status.Target))
	north.setToken(t, other.token.Text())
	north.AwaitReason(t, north.announcement, "JoinedElsewhere")
	other.await(t, "north", "JoinedElsewhere")
	other.mustHaveClusters(t)

	north.setToken(t, p.token.Text()[:40])
	north.AwaitReason(t, north.announcement, "BadToken")
	p.await(t, label, "WorkerFailed")
}

// report sends a worker's first report with a credential, and returns the worker's namespace on the hub.
func report(t *testing.T, credential *corev1.Secret) string {
	field := func(key string) string { return string(credential.Data[key]) }
	worker := connect(t, &rest.Config{
		Host: field(v1alpha1.CredentialEndpoint), BearerToken: field(v1alpha1.CredentialToken),
		TLSClientConfig: rest.TLSClientConfig{CAData: credential.Data[v1alpha1.CredentialCA]},
	})
	first := &v1alpha1.WorkerReport{ObjectMeta: named(field(v1alpha1.CredentialNamespace), v1alpha1.ReportName), Spec: v1alpha1.WorkerReportSpec{
		Gateways: []v1alpha1.LaneEndpoint{{PublicKey: base64.StdEncoding.EncodeToString(slices.Repeat([]byte{1}, 32)), Endpoint: "192.0.2.10:51900"}},
	}}
	testenv.Await(t, func() error { return worker.Create(t.Context(), first) })
	return first.Namespace
}

// testItself also runs without the dns module, on the records that the Announcement asks for.
func (r *rig) testItself(t *testing.T) {
	p := r.newProject(t, "itself", true)
	east := p.startAnnouncer(t, r.Cluster, 30002, announce.Options{Name: "east", Addresses: []string{"192.0.2.10"}})
	east.AwaitReason(t, east.announcement, "ManualRecords")
	_, records, _ := strings.Cut(kube.NotReady(east.announcement), ": ")
	p.zone.set(t, p.domain, strings.Split(records, "; ")...)

	label, _, _ := strings.Cut(east.announcement.Status.Target, ".")
	if line := p.await(t, label, "Joined"); line.ID != p.token.HubKey {
		t.Errorf("the cluster's ID is %s, want the hub's own, %s", line.ID, p.token.HubKey)
	}
	east.AwaitReason(t, east.announcement, "Ready")
}
