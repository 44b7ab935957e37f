package remote

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestATimeoutTellsWhatWasLastSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		checks := 0
		err := Await(ctx, "the slice", func() error {
			if checks++; checks < 3 {
				return errors.New("west has no block")
			}
			<-ctx.Done() // a request that the deadline cuts short
			return ctx.Err()
		})
		if got := err.Error(); !strings.HasPrefix(got, "timed out waiting for the slice") || !strings.HasSuffix(got, "\n  west has no block") {
			t.Errorf("got %q", got)
		}
	})
}

func TestALackOfRightsIsNotWaitedOut(t *testing.T) {
	checks := 0
	err := Await(t.Context(), "the credential", func() error {
		checks++
		return apierrors.NewForbidden(corev1.Resource("secrets"), "west", errors.New("no role"))
	})
	if !apierrors.IsForbidden(err) || checks != 1 {
		t.Errorf("got %v after %d checks", err, checks)
	}
}
