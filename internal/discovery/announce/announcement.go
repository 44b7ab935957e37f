package announce

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/handshake"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/kube"
)

// labelAnnouncement marks the DNSRecords that are the announcer's to prune.
const labelAnnouncement = "skein.dev/announcement"

// key is that of the Service, and of the Announcement.
var key = kube.SystemKey(v1alpha1.AnnouncementName)

type announcer struct {
	client.Client
	store store

	domain, name string
	given        []address
	badAddress   error
	publish      bool
}

func (a *announcer) watch(mgr ctrl.Manager) error {
	pass := kube.Enqueue(key)
	named := func(names ...string) builder.Predicates {
		return builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			return obj.GetNamespace() == v1alpha1.SystemNamespace && slices.Contains(names, obj.GetName())
		}))
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("discovery-announcement").
		For(&v1alpha1.Announcement{}, named(key.Name)).
		Watches(&corev1.Service{}, pass, named(key.Name)).
		Watches(&corev1.Secret{}, pass, named(tokenSecret, identity.SecretName, v1alpha1.HubSecretName)).
		Watches(&corev1.Node{}, pass, builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			was, is := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
			return notReady(*was) != notReady(*is) || !slices.Equal(was.Status.Addresses, is.Status.Addresses)
		}}))
	if a.publish {
		b = b.Owns(&v1alpha1.DNSRecord{})
	}
	withStatus := kube.WithStatus(mgr, a.sync)
	return b.Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if err := a.applyAnnouncement(ctx); err != nil {
			return kube.Retry(err)
		}
		return withStatus.Reconcile(ctx, req)
	}))
}

// applyAnnouncement makes the Announcement, owned by the Service. So when the chart drops that,
// the garbage collector withdraws the records, although this controller no longer runs.
func (a *announcer) applyAnnouncement(ctx context.Context) error {
	var service corev1.Service
	if err := a.Get(ctx, key, &service); err != nil || !service.DeletionTimestamp.IsZero() {
		return client.IgnoreNotFound(err)
	}
	announcement := &v1alpha1.Announcement{ObjectMeta: inSystem(key.Name)}
	announcement.OwnerReferences = kube.ControlledBy(&service, corev1.SchemeGroupVersion.WithKind("Service"))
	return kube.Apply(ctx, a, announcement)
}

func (a *announcer) sync(ctx context.Context, announcement *v1alpha1.Announcement) (kube.Ready, error) {
	self, err := a.store.Key(ctx)
	if err != nil {
		return kube.Ready{}, err
	}
	status := &announcement.Status
	status.Cluster, status.ID, status.Addresses = a.name, identity.ID(self), nil
	status.Target = targetName(a.name, status.ID, a.domain)

	t, err := a.store.Token(ctx)
	if err != nil {
		return kube.Ready{}, err
	}
	standing, err := a.store.Standing(ctx, t)
	if err != nil {
		return kube.Ready{}, err
	}
	addresses, err := a.addresses(ctx)
	if err != nil {
		return kube.Ready{}, err
	}
	for _, address := range addresses {
		status.Addresses = append(status.Addresses, address.String())
	}

	wanted := records(a.domain, status.Target, addresses)
	var unpublished error
	if a.publish {
		unpublished = a.applyRecords(ctx, announcement, wanted)
	} else if standing.Free() {
		unpublished = kube.Waitf("ManualRecords", "the dns module is off, so make these records yourself, or set modules.dns.enabled=true: %s", zoneText(wanted))
	}
	ready, stuck := progress(standing, t.Project, a.domain)
	return ready, cmp.Or(stuck, unpublished)
}

// progress says how far a worker is on its way into the project of its token.
func progress(standing handshake.Standing, project, domain string) (kube.Ready, error) {
	switch held := standing.Held; {
	case standing.Free():
		return kube.Ready{Message: fmt.Sprintf("announced in %s, and waiting for a SearchDomain of project %s to admit this cluster", domain, project)}, nil
	case held == handshake.Membership{}:
		return kube.Ready{}, kube.Waitf("TokenSpent", "this cluster joined with its token and has since left; to join again, set discovery.token to a new one")
	case held.Project != project:
		return kube.Ready{}, kube.Waitf("JoinedElsewhere", "this cluster has joined project %s, and its token is for project %s; to move it, run `skein leave`", held.Project, project)
	default:
		return kube.Ready{Message: fmt.Sprintf("this cluster has joined project %s as %s", project, held.Cluster)}, nil
	}
}

func (a *announcer) addresses(ctx context.Context) ([]address, error) {
	if a.badAddress != nil {
		return nil, a.badAddress
	}
	var service corev1.Service
	if err := a.Get(ctx, key, &service); apierrors.IsNotFound(err) {
		return nil, kube.Waitf("NoAddress", "there is no Service %s; install Skein again", key)
	} else if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	if err := a.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	return reachableAt(&service, nodes.Items, a.given)
}

// applyRecords makes the Announcement's DNSRecords the wanted ones, and says why the first that is not served is not.
func (a *announcer) applyRecords(ctx context.Context, owner *v1alpha1.Announcement, wanted []*v1alpha1.DNSRecord) error {
	var unserved error
	var names []string
	for _, r := range wanted {
		names = append(names, r.Name)
		// A hub that followed a new PTR record too soon would leave "no such name" in its resolver's cache.
		if unserved != nil && r.Spec.RecordType == "PTR" && apierrors.IsNotFound(a.Get(ctx, client.ObjectKeyFromObject(r), &v1alpha1.DNSRecord{})) {
			continue
		}
		r.Labels = map[string]string{labelAnnouncement: owner.Name}
		r.OwnerReferences = kube.ControlledBy(owner, v1alpha1.GroupVersion.WithKind("Announcement"))
		if err := kube.Apply(ctx, a, r); err != nil {
			return err
		}
		unserved = cmp.Or(unserved, notServed(r))
	}
	err := kube.Prune(ctx, a, &v1alpha1.DNSRecordList{}, names, client.InNamespace(owner.Namespace), client.MatchingLabels{labelAnnouncement: owner.Name})
	return cmp.Or(err, unserved)
}

// notServed passes on a record's own reason, such as a provider's limit on the size of a set.
func notServed(r *v1alpha1.DNSRecord) error {
	why := kube.NotReady(r)
	if why == "" {
		return nil
	}
	reason := "Pending"
	if ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.ObservedGeneration == r.Generation {
		reason = ready.Reason
	}
	return kube.Waitf(reason, "DNSRecord %s: %s", r.Name, why)
}
