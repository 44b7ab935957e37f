package status

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// KeyReader returns a value of a ConfigMap, or a [kube.Waiting] error if there is none.
type KeyReader func(ctx context.Context, namespace string, ref v1alpha1.KeyRef) (string, error)

// ReadTargets brings status.targetsFrom up to date. It fails only if a read does.
//
// New values come with no new generation, so it also outdates what the integrations have said,
// as a new generation would. Each speaks again once it has acted on them.
func ReadTargets(ctx context.Context, rec *v1alpha1.DNSRecord, read KeyReader) error {
	if len(rec.Spec.TargetsFrom) == 0 {
		rec.Status.TargetsFrom = nil
		return nil
	}
	targets, err := readTargets(ctx, rec, read)
	found := &v1alpha1.DNSFoundTargets{ObservedGeneration: rec.Generation, Targets: targets}
	if problem, ok := errors.AsType[*kube.Waiting](err); ok {
		found.Reason, found.Message = problem.Reason, problem.Message
	} else if err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(found, rec.Status.TargetsFrom) {
		return nil
	}
	rec.Status.TargetsFrom = found
	for i := range rec.Status.Conditions {
		if cond := &rec.Status.Conditions[i]; strings.HasPrefix(cond.Type, conditionPrefix) {
			cond.ObservedGeneration = 0
		}
	}
	pending := kube.Waitf(ReasonPending, "waiting for the DNSIntegrations to act on the values of spec.targetsFrom")
	meta.SetStatusCondition(&rec.Status.Conditions, kube.ReadyCondition(rec.Generation, "", pending))
	return nil
}

// readTargets returns all the targets of spec.targetsFrom or none, since a part of a set could take a service down.
func readTargets(ctx context.Context, rec *v1alpha1.DNSRecord, read KeyReader) ([]string, error) {
	var all []string
	for i, from := range rec.Spec.TargetsFrom {
		ref := from.ConfigMapKeyRef
		text, err := read(ctx, rec.Namespace, ref)
		if err != nil {
			return nil, err
		}
		where := fmt.Sprintf("spec.targetsFrom[%d]: the key %s of ConfigMap %s", i, ref.Key, ref.Name)
		targets, err := record.ParseTargets(&rec.Spec, text)
		if err != nil {
			return nil, kube.Waitf(ReasonInvalid, "%s: %.1000v", where, err)
		}
		if len(targets) == 0 {
			return nil, kube.Waitf(kube.ReasonWaitingForValue, "%s is empty; give it a value", where)
		}
		all = append(all, targets...)
	}
	if err := record.CheckCount(&rec.Spec, all); err != nil {
		return nil, kube.Waitf(ReasonInvalid, "spec.targetsFrom: %v", err)
	}
	return all, nil
}

// FoundTargets returns the targets that a record has beside those in its spec, or why they are not known.
func FoundTargets(rec *v1alpha1.DNSRecord) ([]string, *kube.Waiting) {
	switch found := rec.Status.TargetsFrom; {
	case len(rec.Spec.TargetsFrom) == 0:
		return nil, nil
	case found == nil || found.ObservedGeneration != rec.Generation || found.Reason == "" && len(found.Targets) == 0:
		return nil, kube.Waitf(ReasonPending, "the operator has yet to read spec.targetsFrom")
	case found.Reason != "":
		return nil, &kube.Waiting{Reason: found.Reason, Message: found.Message}
	default:
		return found.Targets, nil
	}
}
