package discovery

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

// TestDiscovery tells every story on one hub, each in a project of its own.
func TestDiscovery(t *testing.T) {
	r := newRig(t)
	t.Run("side by side", func(t *testing.T) {
		for name, story := range map[string]func(*testing.T){
			"a worker announces itself, joins and leaves": r.testAnnouncing,
			"the hub finds itself":                        r.testItself,
			"approval":                                    r.testApproval,
			"tokens":                                      r.testTokens,
			"strangers":                                   r.testStrangers,
			"DNS removes nothing":                         r.testOutage,
			"outside a project":                           r.testNoProject,
			"500 targets":                                 r.testMany,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				story(t)
			})
		}
	})
	t.Run("a restart", r.testRestart)
	t.Run("the hub loses its key", r.testLostKey)
	t.Run("the module's own dialer", r.testDialer)
}

func (r *rig) testApproval(t *testing.T) {
	p := r.newProject(t, "approval", false)
	north, south := p.startWorker(t, "north", p.token), p.startWorker(t, "north", p.token)
	p.publish(t, "a-south", south.address)
	p.publish(t, "north", north.address)
	p.await(t, "a-south", "AwaitingApproval")
	line := p.await(t, "north", "AwaitingApproval")
	if line.ID != north.id() || line.Cluster != "north" || p.search.Status.Waiting != 2 {
		t.Fatalf("the status is %+v", p.search.Status)
	}
	p.mustHaveClusters(t)

	// With so long an interval, nothing that follows can be waiting for the next search.
	p.MustEdit(t, p.search, func() {
		p.search.Spec.Interval.Duration = time.Hour
		p.search.Spec.Approved = []v1alpha1.ApprovedCluster{{Name: "north", ID: line.ID}}
	})
	p.await(t, "north", "Joined")
	p.await(t, "a-south", "NameTaken")
	if north.held().Cluster != "north" || south.held().Cluster != "" {
		t.Errorf("the approved worker holds %+v, and its namesake %+v", north.held(), south.held())
	}
}

func (r *rig) testTokens(t *testing.T) {
	p := r.newProject(t, "tokens", true)
	expiring, revoked := p.newToken(t), p.newToken(t)
	p.announce(t, "early", expiring)
	p.announce(t, "prompt", revoked)
	p.await(t, "early", "Joined")
	p.await(t, "prompt", "Joined")

	object := p.joinToken(expiring)
	p.MustEdit(t, object, func() { object.Spec.Expires = metav1.NewTime(time.Now().Add(2 * time.Second)) })
	p.awaitToken(t, expiring, "Expired")
	testenv.Must(t, p.Delete(t.Context(), p.joinToken(revoked)))
	p.announce(t, "late", expiring)
	p.announce(t, "unwanted", revoked)
	p.await(t, "late", "TokenExpired")
	p.await(t, "unwanted", "UnknownToken")
	p.await(t, "early", "Joined")
	p.await(t, "prompt", "Joined")
	p.mustHaveClusters(t, "early", "prompt")
}

func (r *rig) testStrangers(t *testing.T) {
	p := r.newProject(t, "strangers", true)
	forged, otherHub, otherProject := token.New(p.name), p.token, p.token
	forged.HubKey, otherHub.HubKey, otherProject.Project = p.token.HubKey, identity.ID(forged.Key), "another"
	p.MustCreate(t, &v1alpha1.Cluster{ObjectMeta: named(p.namespace, "west")})

	refused := map[string]*worker{
		"UnknownToken": p.announce(t, "unknowntoken", forged),
		"WrongHub":     p.announce(t, "wronghub", otherHub),
		"OtherProject": p.announce(t, "otherproject", otherProject),
		"NameTaken":    p.announce(t, "west", p.token),
	}
	web, address := p.network.listen(t)
	go func() { _ = http.Serve(web, http.NotFoundHandler()) }() // until it is closed
	p.publish(t, "web", address)
	_, mute := p.network.listen(t)
	p.publish(t, "mute", mute)
	p.publish(t, "bare")
	north := p.startWorker(t, "north", p.token)
	p.publish(t, "north", address, north.address)

	if line := p.await(t, "north", "Joined"); line.Address != north.address.String() {
		t.Errorf("north is at %s, want its second address, %s", line.Address, north.address)
	}
	for label, state := range map[string]string{
		"unknowntoken": "UnknownToken", "wronghub": "WrongHub", "otherproject": "OtherProject", "west": "NameTaken",
		"web": "NotSkein", "mute": "Unreachable", "bare": "BadRecords",
	} {
		p.await(t, label, state)
	}
	p.mustHaveClusters(t, "north", "west")
	for state, w := range refused {
		if w.held().HubID != "" {
			t.Errorf("the worker that is %s has a credential", state)
		}
	}

	p.AwaitReason(t, p.search, "Ready")
	version := p.search.ResourceVersion
	p.awaitSearches(t, 3)
	if p.AwaitReason(t, p.search, "Ready"); p.search.ResourceVersion != version {
		t.Errorf("searches that found nothing new changed the status to %+v", p.search.Status)
	}
}

func (r *rig) testOutage(t *testing.T) {
	p := r.newProject(t, "outage", true)
	north := p.announce(t, "north", p.token)
	p.await(t, "north", "Joined")

	p.zone.setFailing(p.domain, true)
	p.AwaitReason(t, p.search, "DNSFailed")
	mustSay(t, kube.NotReady(p.search), "SERVFAIL; joined clusters stay")
	p.await(t, "north", "Joined")

	p.unpublish(t, "north")
	p.zone.setFailing(p.domain, false)
	mustSay(t, p.await(t, "north", "Vanished").Message, "stays joined")
	p.mustHaveClusters(t, "north")

	p.publish(t, "north", north.address)
	p.await(t, "north", "Joined")
	if len(p.search.Status.Targets) != 1 {
		t.Errorf("the targets are %+v, want one", p.search.Status.Targets)
	}
}

func (r *rig) testNoProject(t *testing.T) {
	p := &project{rig: r, namespace: "skein-late"}
	domain := &v1alpha1.SearchDomain{ObjectMeta: named(p.namespace, "corp"), Spec: v1alpha1.SearchDomainSpec{Domain: "late.example.test", DNSAddress: r.zone.address}}
	joinToken := p.joinToken(token.New("late"))
	r.MustCreate(t, &corev1.Namespace{ObjectMeta: named("", p.namespace)}, domain, joinToken)
	r.AwaitReason(t, domain, "NoProject")
	r.AwaitReason(t, joinToken, "NoProject")

	r.MustCreate(t, &v1alpha1.Project{ObjectMeta: named("", "late")})
	r.AwaitReason(t, domain, "Ready")
	r.AwaitReason(t, joinToken, "Ready")
}

func (r *rig) testMany(t *testing.T) {
	const live, dead = 100, 400
	p := r.newProject(t, "many", false)
	for i := range dead {
		p.publish(t, fmt.Sprint("dead-", i), p.network.dead())
	}
	for i := range live {
		p.announce(t, fmt.Sprint("live-", i), p.token)
	}
	p.MustEdit(t, p.search, func() {
		p.search.Spec.Interval.Duration = time.Hour
		p.search.Spec.Approved = []v1alpha1.ApprovedCluster{{Name: "live-99"}}
	})
	p.await(t, "live-99", "Joined")
	p.await(t, "dead-399", "Unreachable")
	p.AwaitObject(t, p.search, func() bool {
		return p.search.Status.Conditions[0].Message == "500 found, 1 joined, 99 awaiting approval; 400 with a problem, which status.targets names"
	})
}

func (r *rig) testRestart(t *testing.T) {
	p := r.newProject(t, "restart", true)
	north := p.startWorker(t, "north", p.token)
	north.setBroken(true)
	p.publish(t, "north", north.address)
	p.publish(t, "bare")
	cluster := &v1alpha1.Cluster{ObjectMeta: named(p.namespace, "north")}
	p.AwaitReason(t, cluster, "NotJoined")
	p.await(t, "north", "Joining")

	r.stopSearch()
	north.setBroken(false)
	r.startSearch(t)
	p.await(t, "north", "Joined")
	if north.held().HubID != string(cluster.UID) {
		t.Errorf("the worker holds %+v, want the credential of Cluster %s", north.held(), cluster.UID)
	}

	r.stopSearch()
	r.searcher.takeWrites(p.namespace)
	r.startSearch(t)
	p.awaitSearches(t, 3)
	if writes := r.searcher.takeWrites(p.namespace); len(writes) > 0 {
		t.Errorf("with nothing new, a restart wrote %v", writes)
	}
}

// testDialer runs the module as the operator does. Its dialer is real, so no other story may leave a target in DNS.
func (r *rig) testDialer(t *testing.T) {
	r.stopSearch()
	r.zone.clear()
	r.searcher.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error { return Setup(ctx, mgr, Options{Hub: true}) })
	p := r.newProject(t, "dialer", true)
	listener := listen(t)
	var called atomic.Bool
	go func() {
		if conn, err := listener.Accept(); err == nil {
			called.Store(true)
			conn.Close()
		}
	}()
	p.publish(t, "local", netip.MustParseAddrPort(listener.Addr().String()))
	mustSay(t, p.await(t, "local", "Refused").Message, "loopback")
	if called.Load() {
		t.Error("the hub called a loopback address")
	}
}

func (r *rig) testLostKey(t *testing.T) {
	r.stopSearch()
	r.startSearch(t)
	p := r.newProject(t, "lost", true)
	p.announce(t, "north", p.token)
	p.await(t, "north", "Joined")

	testenv.Must(t, r.Delete(t.Context(), &corev1.Secret{ObjectMeta: named(v1alpha1.SystemNamespace, identity.SecretName)}))
	p.awaitToken(t, p.token, "HubKeyChanged")
	mustSay(t, p.await(t, "north", "WrongHub").Message, "stays joined")
	p.mustHaveClusters(t, "north")
}
