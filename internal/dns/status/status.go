// Package status lets several programs keep one DNSRecord's status.
//
// Each integration's provider pod owns a finalizer, a condition and its entries
// of status.published, status.owners and status.remoteInfo. The operator speaks for an integration that cannot, and
// clears away what a deleted one left. It also owns status.targetsFrom (targets.go).
// Whoever writes also derives Ready from
// all the conditions, over the version that it read, so no part is lost and
// Ready needs no writer of its own.
package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

const (
	finalizerPrefix = "dns.skein.dev/"
	conditionPrefix = "provider."
)

// Reasons that more than one program knows.
const (
	// ReasonPending is that of a record which Skein is about to act on.
	ReasonPending = "Pending"
	// ReasonInvalid is that of a record with a fault that admission cannot see.
	ReasonInvalid = "Invalid"
	// ReasonMoving is that of an integration which keeps a record's old set until others serve the new one. It has no bearing on Ready.
	ReasonMoving = "Moving"
	// ReasonDeletesHeld is that of an integration whose maxDeletes holds deletes back, and of their records. It writes all else.
	ReasonDeletesHeld = "DeletesHeld"
)

// Finalizer is on a record from before an integration first writes for it until that holds nothing of it.
func Finalizer(integration string) string { return finalizerPrefix + integration }

// Holders returns the integrations whose finalizers a record carries.
func Holders(rec *v1alpha1.DNSRecord) []string {
	var names []string
	for _, finalizer := range rec.Finalizers {
		if name, ok := strings.CutPrefix(finalizer, finalizerPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// Reporters returns the integrations that have a condition on a record.
func Reporters(rec *v1alpha1.DNSRecord) []string {
	var names []string
	for _, cond := range rec.Status.Conditions {
		if name, ok := strings.CutPrefix(cond.Type, conditionPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// Current returns an integration's condition if it is about the record's latest spec, and otherwise nil.
func Current(rec *v1alpha1.DNSRecord, integration string) *metav1.Condition {
	cond := meta.FindStatusCondition(rec.Status.Conditions, conditionPrefix+integration)
	if cond == nil || cond.ObservedGeneration != rec.Generation {
		return nil
	}
	return cond
}

// SetProblem makes an integration's condition false.
func SetProblem(rec *v1alpha1.DNSRecord, integration string, problem *kube.Waiting) {
	cond := kube.ReadyCondition(rec.Generation, "", problem)
	cond.Type = conditionPrefix + integration
	meta.SetStatusCondition(&rec.Status.Conditions, cond)
}

// SetServed makes an integration's condition true, with the reason and message of a remark if there is one.
func SetServed(rec *v1alpha1.DNSRecord, integration string, remark *kube.Waiting) {
	cond := kube.ReadyCondition(rec.Generation, "the zone holds the record", nil)
	if cond.Type = conditionPrefix + integration; remark != nil {
		cond.Reason, cond.Message = remark.Reason, remark.Message
	}
	meta.SetStatusCondition(&rec.Status.Conditions, cond)
}

// SetHeld replaces an integration's entries of status.published and status.remoteInfo.
func SetHeld(rec *v1alpha1.DNSRecord, integration string, sets []v1alpha1.DNSPublishedSet, remoteInfo map[string]string) {
	others := slices.DeleteFunc(rec.Status.Published, func(set v1alpha1.DNSPublishedSet) bool { return set.Integration == integration })
	rec.Status.Published = slices.Concat(others, sets)
	SortPublished(rec.Status.Published)
	if delete(rec.Status.RemoteInfo, integration); len(remoteInfo) > 0 {
		if rec.Status.RemoteInfo == nil {
			rec.Status.RemoteInfo = map[string]map[string]string{}
		}
		rec.Status.RemoteInfo[integration] = maps.Clone(remoteInfo)
	}
}

// SetOwners replaces an integration's entries of status.owners.
func SetOwners(rec *v1alpha1.DNSRecord, integration string, owners []v1alpha1.DNSSetOwner) {
	others := slices.DeleteFunc(rec.Status.Owners, func(owner v1alpha1.DNSSetOwner) bool { return owner.Integration == integration })
	rec.Status.Owners = slices.Concat(others, owners)
	slices.SortStableFunc(rec.Status.Owners, func(a, b v1alpha1.DNSSetOwner) int { return cmp.Compare(a.Integration, b.Integration) })
}

// SortPublished puts sets in the order that status.published keeps.
func SortPublished(sets []v1alpha1.DNSPublishedSet) {
	slices.SortFunc(sets, func(a, b v1alpha1.DNSPublishedSet) int {
		return cmp.Or(cmp.Compare(a.Integration, b.Integration), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name), cmp.Compare(a.RecordType, b.RecordType),
			cmp.Compare(a.SetIdentifier, b.SetIdentifier))
	})
}

// Forget removes all that the status says of an integration.
func Forget(rec *v1alpha1.DNSRecord, integration string) {
	meta.RemoveStatusCondition(&rec.Status.Conditions, conditionPrefix+integration)
	SetHeld(rec, integration, nil, nil)
	SetOwners(rec, integration, nil)
}

// Save derives Ready, and writes the status if it differs from before. A change of Ready's reason is an Event.
func Save(ctx context.Context, c cluster.Cluster, rec *v1alpha1.DNSRecord, before *v1alpha1.DNSRecordStatus, route record.Route) error {
	ready, known := summarize(rec, route)
	if known {
		meta.SetStatusCondition(&rec.Status.Conditions, ready)
		rec.Status.FQDN = record.FQDN(&rec.Spec)
	}
	if equality.Semantic.DeepEqual(before, &rec.Status) {
		return nil
	}
	if err := c.GetClient().Status().Update(ctx, rec); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("write status: %w", err))
	}
	if old := meta.FindStatusCondition(before.Conditions, ready.Type); known && (old == nil || old.Reason != ready.Reason) {
		announce(ctx, c.GetClient(), rec, ready)
	}
	return nil
}

// announce makes an Event. A recorder would keep each in memory for minutes, and a burst of records makes thousands.
func announce(ctx context.Context, c client.Writer, rec *v1alpha1.DNSRecord, ready metav1.Condition) {
	event := &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: rec.Namespace, GenerateName: kube.UniqueName(rec.Name) + "-"},
		Regarding:  corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "DNSRecord", Namespace: rec.Namespace, Name: rec.Name, UID: rec.UID},
		EventTime:  metav1.NowMicro(), ReportingController: v1alpha1.ManagedBy, ReportingInstance: "dns", Action: "Reconcile",
		Type: corev1.EventTypeWarning, Reason: ready.Reason, Note: fmt.Sprintf("%.1000s", ready.Message),
	}
	if ready.Status == metav1.ConditionTrue {
		event.Type = corev1.EventTypeNormal
	}
	if err := c.Create(ctx, event); err != nil { // as in a namespace that is being deleted
		log.FromContext(ctx).V(1).Info("Cannot record an Event", "err", err)
	}
}

// summarize derives Ready from the integrations' conditions. While none has
// spoken it reports false: one is about to, and saying so would cost every
// change a second write.
func summarize(rec *v1alpha1.DNSRecord, route record.Route) (ready metav1.Condition, known bool) {
	var problem error
	silent := slices.DeleteFunc(slices.Clone(route.Integrations), func(name string) bool { return Current(rec, name) != nil })
	reporters := slices.Sorted(slices.Values(Reporters(rec)))
	failed := slices.IndexFunc(reporters, func(name string) bool {
		cond := Current(rec, name)
		return cond != nil && cond.Status != metav1.ConditionTrue && cond.Reason != ReasonMoving
	})
	switch {
	case failed >= 0:
		cond := Current(rec, reporters[failed])
		problem = kube.Waitf(cond.Reason, "DNSIntegration %s: %s", reporters[failed], cond.Message)
	case !rec.DeletionTimestamp.IsZero():
		return metav1.Condition{}, false
	case len(route.Integrations) == 0:
		problem = kube.Waitf("NoIntegration", "%s", record.Unrouted(&rec.Spec))
	case len(silent) == len(route.Integrations):
		return metav1.Condition{}, false
	case len(silent) > 0:
		problem = kube.Waitf(ReasonPending, "waiting for DNSIntegration %s to write the record", strings.Join(silent, ", "))
	}
	ready = kube.ReadyCondition(rec.Generation, "published by DNSIntegration "+strings.Join(route.Integrations, ", "), problem)
	if problem == nil && rec.Spec.Failover != nil { // being in the zone is only half of what such a record is for
		for _, name := range route.Integrations {
			if cond := Current(rec, name); cond.Reason != "Ready" && cond.Reason != ReasonMoving {
				ready.Reason, ready.Message = cond.Reason, fmt.Sprintf("DNSIntegration %s: %s", name, cond.Message)
				break
			}
		}
	}
	return ready, true
}
