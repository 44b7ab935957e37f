package search

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/handshake"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/internal/kube"
)

// maxAdmissions is how many Clusters a pass makes before other SearchDomains get a turn. Their events bring the next pass.
const maxAdmissions = 25

type domains struct {
	cluster.Cluster
	// life is the context of the scouts, which outlast a pass.
	life       context.Context
	dialer     handshake.Dialer
	recorder   events.EventRecorder
	withStatus reconcile.Reconciler
	news       kube.Trigger

	mu     sync.Mutex
	scouts map[client.ObjectKey]*scout
}

func watchDomains(ctx context.Context, mgr ctrl.Manager, dialer handshake.Dialer) error {
	d := &domains{Cluster: mgr, life: ctx, dialer: dialer, recorder: mgr.GetEventRecorder(v1alpha1.ManagedBy), scouts: map[client.ObjectKey]*scout{}}
	d.withStatus = kube.WithStatus(mgr, d.sync)
	all := func() client.ObjectList { return &v1alpha1.SearchDomainList{} }
	beside := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return kube.Requests(ctx, mgr.GetClient(), all(), client.InNamespace(obj.GetNamespace()))
	})
	return ctrl.NewControllerManagedBy(mgr).Named("discovery-domain").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&v1alpha1.SearchDomain{}).
		Watches(&v1alpha1.JoinToken{}, beside).
		Watches(&v1alpha1.Cluster{}, beside, builder.WithPredicates(predicate.Funcs{UpdateFunc: concernsDiscovery})).
		Watches(&v1alpha1.Project{}, afterProject(mgr.GetClient(), all)).
		Watches(&corev1.Secret{}, afterKey(mgr.GetClient(), all)).
		WatchesRawSource(&d.news).
		Complete(d)
}

func concernsDiscovery(e event.UpdateEvent) bool {
	was, is := e.ObjectOld.(*v1alpha1.Cluster), e.ObjectNew.(*v1alpha1.Cluster)
	return was.UID != is.UID || was.Status.SecretName != is.Status.SecretName || discoveryID(was) != discoveryID(is) || !was.DeletionTimestamp.Equal(is.DeletionTimestamp)
}

// Reconcile leaves the status alone until a new scout has something to say, so that a restart writes nothing.
func (d *domains) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var domain v1alpha1.SearchDomain
	if err := d.GetClient().Get(ctx, req.NamespacedName, &domain, client.UnsafeDisableDeepCopy); err != nil {
		d.recall(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if s, err := d.scoutFor(ctx, &domain); err == nil && !s.findings().browsed {
		return reconcile.Result{}, nil
	}
	return d.withStatus.Reconcile(ctx, req)
}

func (d *domains) sync(ctx context.Context, domain *v1alpha1.SearchDomain) (kube.Ready, error) {
	s, err := d.scoutFor(ctx, domain)
	if err != nil {
		return kube.Ready{}, err
	}
	found := s.findings()
	if !found.browsed {
		return kube.Ready{}, kube.Waitf("Searching", "the hub is reading the domain")
	}
	snap, err := d.gather(ctx, domain)
	if err != nil {
		return kube.Ready{}, err
	}
	snap.project, snap.sightings = s.project, found.sightings

	verdicts := plan(snap)
	owed := map[string]*v1alpha1.Cluster{}
	for _, v := range verdicts {
		if v.owed != nil {
			owed[v.ID] = v.owed
		}
	}
	s.setOwed(owed)
	d.admit(ctx, domain, verdicts)
	summary, err := report(&domain.Status, verdicts, found.dnsErr)
	return kube.Ready{Message: summary}, err
}

func (d *domains) gather(ctx context.Context, domain *v1alpha1.SearchDomain) (snapshot, error) {
	var clusters v1alpha1.ClusterList
	var tokens v1alpha1.JoinTokenList
	opts := []client.ListOption{client.InNamespace(domain.Namespace), client.UnsafeDisableDeepCopy}
	if err := errors.Join(d.GetClient().List(ctx, &clusters, opts...), d.GetClient().List(ctx, &tokens, opts...)); err != nil {
		return snapshot{}, err
	}
	s := snapshot{domain: domain, clusters: map[string]*v1alpha1.Cluster{}, tokens: map[string]*v1alpha1.JoinToken{}, now: time.Now()}
	for i, c := range clusters.Items {
		s.clusters[c.Name] = &clusters.Items[i]
	}
	for i, t := range tokens.Items {
		// Of two JoinTokens for one key, the later expiry counts.
		if other := s.tokens[t.Spec.PublicKey]; t.DeletionTimestamp.IsZero() && (other == nil || other.Spec.Expires.Before(&t.Spec.Expires)) {
			s.tokens[t.Spec.PublicKey] = &tokens.Items[i]
		}
	}
	return s, nil
}

// admit makes the Clusters that verdicts ask for. A failure goes into that one verdict, and the next browse brings a retry.
func (d *domains) admit(ctx context.Context, domain *v1alpha1.SearchDomain, verdicts []verdict) {
	made := 0
	for i, v := range verdicts {
		if !v.admit || made == maxAdmissions {
			continue
		}
		c := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{
			Namespace: domain.Namespace, Name: v.Cluster, Annotations: map[string]string{v1alpha1.AnnotationDiscoveryID: v.ID},
		}}
		switch err := d.GetClient().Create(ctx, c); {
		case err == nil:
			made++
			d.recorder.Eventf(domain, c, corev1.EventTypeNormal, "Admitted", "Admit", "cluster %s, with ID %s, proved a token at %s", v.Cluster, v.ID, v.Address)
		case !apierrors.IsAlreadyExists(err): // if it does, the cache is about to show whose it is
			verdicts[i] = v.with(v1alpha1.TargetJoining, "its Cluster could not be made: %v", err)
		}
	}
}

// scoutFor returns a SearchDomain's scout, and sends out a new one if its errand has changed.
func (d *domains) scoutFor(ctx context.Context, domain *v1alpha1.SearchDomain) (*scout, error) {
	name := client.ObjectKeyFromObject(domain)
	project, err := projectIn(ctx, d.GetClient(), domain.Namespace)
	if err != nil {
		d.recall(name)
		return nil, err
	}
	key, err := identity.Key(ctx, d)
	if err != nil {
		d.recall(name)
		return nil, err
	}
	wanted := errand{
		domain: dnsname.Canonical(domain.Spec.Domain), dnsAddress: domain.Spec.DNSAddress, interval: domain.Spec.Interval.Duration,
		project: project, hubID: identity.ID(key),
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.scouts[name]; s != nil {
		if s.errand == wanted {
			return s, nil
		}
		s.stop()
	}
	s := &scout{errand: wanted, hub: handshake.Hub{Key: key, Project: project, Dialer: d.dialer}, secrets: d.GetAPIReader(), notify: func() { d.news.Fire(name) }}
	ctx, s.stop = context.WithCancel(d.life)
	go s.run(ctx)
	d.scouts[name] = s
	return s, nil
}

func (d *domains) recall(name client.ObjectKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.scouts[name]; s != nil {
		s.stop()
		delete(d.scouts, name)
	}
}
