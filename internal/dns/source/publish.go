package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// The indexes of the DNSRecords that this package made.
const (
	byName   = "dns.name"
	bySource = "dns.source"
)

// refusedRetry is how often a refused record is tried again. No watch reports a changed quota or admission policy.
const refusedRetry = time.Minute

func (r *reconciler) indexRecords(ctx context.Context) error {
	index := func(field string, keys func(client.Object) []key) error {
		return r.cache.IndexField(ctx, &v1alpha1.DNSRecord{}, field, func(rec client.Object) (values []string) {
			for _, k := range keys(rec) {
				values = append(values, k.String())
			}
			return values
		})
	}
	return errors.Join(index(byName, nameOf), index(bySource, func(rec client.Object) []key { return sourcesOf(rec.(*v1alpha1.DNSRecord)) }))
}

// nameOf returns the name of a record, if this package made it.
func nameOf(obj client.Object) []key {
	if rec := obj.(*v1alpha1.DNSRecord); len(sourcesOf(rec)) > 0 {
		return []key{{aName, rec.Namespace, record.FQDN(&rec.Spec)}}
	}
	return nil
}

// revisitNames asks for a pass over every name that has a claim or a record.
func (r *reconciler) revisitNames(ctx context.Context) error {
	for name := range r.ledger.claimants {
		r.queue.Add(name)
	}
	return r.revisitRecords(ctx)
}

func (r *reconciler) revisitRecords(ctx context.Context, opts ...client.ListOption) error {
	var list v1alpha1.DNSRecordList
	if err := r.cache.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return fmt.Errorf("list DNSRecords: %w", err)
	}
	for i := range list.Items {
		for _, name := range nameOf(&list.Items[i]) {
			r.queue.Add(name)
		}
	}
	return nil
}

// publish makes the records at a name match its claims.
func (r *reconciler) publish(ctx context.Context, name key, all integrations) error {
	var list v1alpha1.DNSRecordList
	if err := r.cache.List(ctx, &list, client.MatchingFields{byName: name.String()}); err != nil {
		return fmt.Errorf("list DNSRecords: %w", err)
	}
	s := snapshot{name: name, claims: r.ledger.claims(name), integrations: all, partial: func(source key) bool {
		return r.watched[source.kind] == nil || r.ledger.wishes[source].partial
	}}
	loading := func(source key) bool {
		return !r.loaded[kinds[source.kind].source] && all.askFor(kinds[source.kind].source)
	}
	for i := range list.Items {
		if rec := &list.Items[i]; slices.ContainsFunc(sourcesOf(rec), loading) {
			return nil // loading comes back to it
		} else if rec.DeletionTimestamp.IsZero() {
			s.records = append(s.records, rec)
		}
	}

	d := decide(s)
	var errs []error
	for _, w := range d.write {
		err := r.write(ctx, w.DNSRecord)
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || errors.Is(err, errTaken) {
			d.warnings = append(d.warnings, w.by.warn("DNSRecordRefused",
				"the %s record for %s cannot be written; correct this object, or lift what is in the way: %v", w.Spec.RecordType, name.name, err)...)
			err = &kube.Waiting{Retry: refusedRetry}
		}
		errs = append(errs, err)
	}
	r.setWarnings(name, d.warnings)
	if err := errors.Join(errs...); err != nil {
		return err // what was to replace the others may be missing
	}
	for _, rec := range d.remove {
		// The version guards a record that was orphaned a moment ago.
		err := r.client.Delete(ctx, rec, client.Preconditions{UID: &rec.UID, ResourceVersion: &rec.ResourceVersion})
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return errors.Join(errs...)
}

var errTaken = errors.New("exists and was not made by Skein")

// write makes a record hold what is wanted, and sends nothing if it does.
func (r *reconciler) write(ctx context.Context, want *v1alpha1.DNSRecord) error {
	soon := &kube.Waiting{Retry: time.Second}
	have := &v1alpha1.DNSRecord{}
	switch err := r.cache.Get(ctx, client.ObjectKeyFromObject(want), have); {
	case apierrors.IsNotFound(err):
		metav1.SetMetaDataLabel(&want.ObjectMeta, v1alpha1.LabelManagedBy, v1alpha1.ManagedBy)
		if err := r.client.Create(ctx, want); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return soon // the cache is behind
	case err != nil:
		return err
	case !have.DeletionTimestamp.IsZero():
		return soon // it is made again once it has gone
	case !kube.Made(have) && !metav1.HasAnnotation(have.ObjectMeta, annotationSources):
		return fmt.Errorf("the DNSRecord %s %w", have.Name, errTaken)
	}
	next := have.DeepCopy()
	next.Spec, next.OwnerReferences = want.Spec, want.OwnerReferences
	next.Spec.Adopt = have.Spec.Adopt // no annotation stands for it, so a person sets it on the record
	metav1.SetMetaDataLabel(&next.ObjectMeta, v1alpha1.LabelManagedBy, v1alpha1.ManagedBy)
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationSources, want.Annotations[annotationSources])
	if delete(next.Annotations, annotationGateway); want.Spec.Shared {
		next.Annotations[annotationGateway] = want.Annotations[annotationGateway]
	}
	if equality.Semantic.DeepEqual(have, next) {
		return nil
	}
	return r.client.Patch(ctx, next, client.MergeFromWithOptions(have, client.MergeFromWithOptimisticLock{}))
}

// setWarnings takes all of a key's warnings, and gives those that are new.
func (r *reconciler) setWarnings(k key, warnings []warning) {
	// The API server refuses an Event with more bytes than these.
	const maxAction, maxNote = 128, 1024
	clip := func(text string, limit int) string { return strings.ToValidUTF8(text[:min(len(text), limit)], "") }
	for i, w := range warnings {
		if !slices.Contains(r.warned[k], w) && !slices.Contains(warnings[:i], w) {
			r.events.Eventf(&w.on, nil, corev1.EventTypeWarning, w.reason, clip(w.action, maxAction), "%s", clip(w.message, maxNote))
		}
	}
	if r.warned[k] = warnings; len(warnings) == 0 {
		delete(r.warned, k)
	}
}
