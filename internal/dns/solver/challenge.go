package solver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// verdictPatience is how long Present waits to hear of a problem, and verdictPoll how often it looks.
	verdictPatience = 5 * time.Second
	verdictPoll     = 100 * time.Millisecond
)

var challengeLabels = labels.Set{"skein.dev/solver": "dns-01-challenge"}

// challenge is the part of cert-manager's ChallengeRequest that the solver needs.
type challenge struct {
	UID       string          `json:"uid"`
	Action    string          `json:"action"`
	Key       string          `json:"key"`
	Namespace string          `json:"resourceNamespace"`
	FQDN      string          `json:"resolvedFQDN"`
	Zone      string          `json:"resolvedZone"`
	Config    json.RawMessage `json:"config"`
}

// config is an Issuer's dns01.webhook.config.
type config struct {
	Integration string `json:"integration"`
	TTL         *int32 `json:"ttl"`
}

func (s *solver) solve(ctx context.Context, c *challenge) error {
	switch {
	case c.Namespace == "" || c.FQDN == "" || c.Key == "":
		return errors.New("the request needs a resourceNamespace, a resolvedFQDN and a key")
	case c.Action == "Present":
		return s.present(ctx, c)
	case c.Action == "CleanUp":
		return s.cleanUp(ctx, c)
	}
	return fmt.Errorf("the action %q is neither Present nor CleanUp", c.Action)
}

// recordKey does not depend on the config, so that a challenge with a bad one can still be cleaned up.
func (c *challenge) recordKey() client.ObjectKey {
	return client.ObjectKey{Namespace: c.Namespace, Name: "acme-challenge-" + kube.Digest(dnsname.Canonical(c.FQDN), c.Key)}
}

func (c *challenge) record() (*v1alpha1.DNSRecord, error) {
	var conf config
	if len(c.Config) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(c.Config))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&conf); err != nil {
			return nil, fmt.Errorf("the Issuer's webhook config may hold only integration, a name, and ttl, a number of seconds: %w", err)
		}
	}
	key := c.recordKey()
	return &v1alpha1.DNSRecord{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: challengeLabels},
		Spec: v1alpha1.DNSRecordSpec{
			// The ACME server looks in the zone that cert-manager found. A longer match could be a private one.
			Zone:        v1alpha1.DNSZone(dnsname.Canonical(c.Zone)),
			Name:        dnsname.Canonical(c.FQDN) + ".",
			RecordType:  "TXT",
			Targets:     []string{c.Key},
			TTL:         conf.TTL,
			Integration: conf.Integration,
			Shared:      true,
		},
	}, nil
}

// present makes the challenge's record, and returns its problem if it soon has one.
// A record that is merely slow is no failure: cert-manager goes on to watch DNS for the key.
func (s *solver) present(ctx context.Context, c *challenge) error {
	want, err := c.record()
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(verdictPatience); ; {
		rec := want.DeepCopy()
		if err := kube.Apply(ctx, s, rec); err != nil {
			return err
		}
		if final, err := verdict(rec); final || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(verdictPoll):
		}
	}
}

// verdict returns what Present would say of a record now, and whether to say it without waiting for more.
func verdict(rec *v1alpha1.DNSRecord) (final bool, err error) {
	switch ready := meta.FindStatusCondition(rec.Status.Conditions, v1alpha1.ConditionReady); {
	case !rec.DeletionTimestamp.IsZero():
		return false, fmt.Errorf("DNSRecord %s is still being deleted after an earlier challenge; see its status", client.ObjectKeyFromObject(rec))
	case ready == nil, ready.ObservedGeneration != rec.Generation, ready.Reason == "Pending":
		return false, nil
	case ready.Status != metav1.ConditionTrue:
		return true, fmt.Errorf("DNSRecord %s: %s: %s", client.ObjectKeyFromObject(rec), ready.Reason, ready.Message)
	}
	return true, nil
}

// cleanUp does not wait for the zone: the record's finalizer sees to that.
func (s *solver) cleanUp(ctx context.Context, c *challenge) error {
	var rec v1alpha1.DNSRecord
	if err := s.Get(ctx, c.recordKey(), &rec); err != nil || !isChallenge(&rec) {
		return client.IgnoreNotFound(err)
	}
	return kube.Delete(ctx, s, &rec)
}

// expire removes a challenge that was never cleaned up. While _acme-challenge.x exists, no wildcard answers for x.
func (s *solver) expire(ctx context.Context, rec *v1alpha1.DNSRecord) (reconcile.Result, error) {
	if !isChallenge(rec) || !rec.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, nil
	}
	if left := s.opts.Lifetime - time.Since(rec.CreationTimestamp.Time); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	log.FromContext(ctx).Info("Removing a challenge that was never cleaned up")
	return kube.Retry(kube.Delete(ctx, s, rec))
}

func isChallenge(rec *v1alpha1.DNSRecord) bool {
	return kube.Made(rec) && challengeLabels.AsSelector().Matches(labels.Set(rec.Labels))
}
