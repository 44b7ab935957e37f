package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=skein.dev,resources=azureresources,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups=skein.dev,resources=azureresources/status,verbs=update;patch
// +kubebuilder:rbac:groups=skein.dev,resources=azureresources/finalizers,verbs=update

const finalizer = "azure.skein.dev/resource"

var resourceKind = v1alpha1.GroupVersion.WithKind("AzureResource")

// resources reconciles AzureResources.
type resources struct {
	Options
	client client.Client
	// live reads no cache, for the ConfigMaps and Secrets of exports.
	live     client.Client
	values   *kube.Values
	accounts *accounts
	memory   memory
	// wake asks for a pass over an object whose source has changed in Azure.
	wake      kube.Trigger
	clusterID string
}

// pass is one look at one object.
type pass struct {
	*resources
	res     *v1alpha1.AzureResource
	memo    *memo
	account *account
	// secrets are the values from Secrets that the body holds.
	secrets []string
}

func (r *resources) sync(ctx context.Context, res *v1alpha1.AzureResource) (kube.Ready, error) {
	memo, remembered := r.memory.memo(res.UID)
	p := &pass{resources: r, res: res, memo: memo}
	if !res.DeletionTimestamp.IsZero() {
		p.noteRefresh()
		return kube.Ready{}, p.finalize(ctx)
	}
	if err := p.saveMetadata(ctx); err != nil {
		return kube.Ready{}, err
	}
	refresh, observing := p.noteRefresh(), res.Spec.Policy == v1alpha1.AzureObserve
	if !observing {
		res.Status.WouldRemove = nil
	}
	w, err := p.gather(ctx)
	if err != nil {
		return kube.Ready{}, err
	}

	wish := fmt.Sprint(res.Generation, " ", w.signature)
	if settled := kube.NotReady(res) == "" && (observing || res.Status.Signature == w.signature); settled && !remembered && !refresh {
		memo.wish, memo.until = wish, nextRead(res.UID, r.Interval, time.Now()) // a restart is no reason to read
	}
	if memo.stands(wish, p.account) && memo.problem == nil {
		if err := p.restoreExports(ctx); err != nil {
			return kube.Ready{}, err
		}
	}
	ready := kube.Ready{Message: "Azure has the resource as it is asked for"}
	ready.Recheck, err = p.attempt(ctx, wish, func(ctx context.Context) error {
		if observing {
			return p.observe(ctx, w)
		}
		return p.converge(ctx, w)
	})
	if observing {
		ready.Message = "the resource exists, and the policy Observe writes nothing"
	}
	return ready, err
}

// noteRefresh ends the last outcome if the annotation that asks for that has changed, and reports whether it has.
func (p *pass) noteRefresh() bool {
	asked := p.res.Annotations[v1alpha1.AnnotationRefresh]
	if asked == p.res.Status.Refreshed {
		return false
	}
	p.res.Status.Refreshed, p.memo.until, p.memo.failures = asked, time.Time{}, 0
	return true
}

// saveMetadata gives an object its finalizer, and a reference to the owner that it names.
func (p *pass) saveMetadata(ctx context.Context) error {
	before := p.res.DeepCopy()
	controllerutil.AddFinalizer(p.res, finalizer)
	name, owner := ownerName(p.res), p.ownerOf(ctx, p.res)
	if owner != nil && p.res.Status.Claim != nil && !scope.Contains(owner.Status.ID, p.res.Status.ID) {
		owner = nil // the edit is refused, and deleting that object must not delete this one
	}
	p.res.OwnerReferences = slices.DeleteFunc(p.res.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.Kind == resourceKind.Kind && ref.APIVersion == resourceKind.GroupVersion().String() && ref.Name != name
	})
	if owner != nil && owner.DeletionTimestamp.IsZero() {
		if err := controllerutil.SetOwnerReference(owner, p.res, p.client.Scheme()); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(before.ObjectMeta, p.res.ObjectMeta) {
		return nil
	}
	if err := p.client.Patch(ctx, p.res, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("save the finalizer and the owner: %w", err)
	}
	return nil
}

func ownerName(res *v1alpha1.AzureResource) string {
	if res.Spec.Owner == nil {
		return ""
	}
	return res.Spec.Owner.Name
}

// ownerOf returns the cached object that one names as its owner, or nil. It must not be modified.
func (r *resources) ownerOf(ctx context.Context, res *v1alpha1.AzureResource) *v1alpha1.AzureResource {
	owner, name := &v1alpha1.AzureResource{}, ownerName(res)
	if name == "" || name == res.Name || r.client.Get(ctx, client.ObjectKey{Namespace: res.Namespace, Name: name}, owner, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return owner
}

func accountName(res *v1alpha1.AzureResource) string { return cmp.Or(res.Spec.Account, defaultAccount) }
