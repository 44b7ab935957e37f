//go:build stories

package faults

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/test/harness"
)

func TestSlicesOutliveTheHub(t *testing.T) {
	for name, machines := range map[string]string{"API": "east-cp", "Cluster": "east"} {
		t.Run(name, func(t *testing.T) {
			lab := useLab(t)
			flow := startTraffic(t, lab, "hubless")
			api := lab.West.ExportEcho(flow.slice, "api")
			flow.shopper.AwaitAnswers(api)

			lab.Stop(machines)

			lab.North.Restart("node", "operator")
			api.RollOut()
			flow.shopper.AwaitAnswers(api)
			flow.MustBeUndisturbed()

			lab.Start(machines)

			// A new export passes through the hub, so both workers have found it again.
			flow.shopper.AwaitAnswers(lab.West.ExportEcho(flow.slice, "later"))
			flow.MustBeUndisturbed()
		})
	}
}

func TestTheHubIsRestoredFromAnOlderBackup(t *testing.T) {
	lab := useLab(t)
	older := startTraffic(t, lab, "older")
	restore := lab.BackUpHub()
	newer := startTraffic(t, lab, "newer")
	lab.Finally(func() { joinAll(lab) })

	restore()

	lab.East.AwaitNotReady(harness.Registration("west"), "Restored")
	lab.East.AwaitNotReady(harness.Registration("north"), "Restored")
	older.MustBeUndisturbed()
	newer.MustBeUndisturbed() // although the hub has never heard of it

	lab.East.Reapply(newer.slice.Config)
	joinAll(lab)

	mustFollowTheHubAgain(lab, older, newer)
}

func TestManifestsAreAppliedToAnEmptyHub(t *testing.T) {
	lab := useLab(t)
	// A gap in the pool, so that a hub that merely counts from the start gives the wrong subnet.
	gap := lab.AddSlice(harness.SliceConfig(harness.Unique("gap"), lab.West))
	flow := startTraffic(t, lab, "wiped")
	lab.East.Remove(gap.Config)
	lab.West.AwaitGone(gap.Order())
	lab.Finally(func() { joinAll(lab) })

	manifests := lab.EmptyHub()
	flow.MustBeUndisturbed()

	lab.East.Reapply(manifests...)
	joinAll(lab)

	mustFollowTheHubAgain(lab, flow)
}

func joinAll(lab *harness.Lab) {
	for _, c := range lab.Clusters() {
		c.Join()
	}
}

func mustFollowTheHubAgain(lab *harness.Lab, flows ...*traffic) {
	lab.AwaitHealthy()
	for _, flow := range flows {
		lab.East.AwaitReady(flow.slice.Config)
		flow.shopper.AwaitAnswers(lab.West.ExportEcho(flow.slice, "later"))
		flow.MustBeUndisturbed()
	}
}

func TestTheTokenRotatesWithNoGap(t *testing.T) {
	t.Parallel()
	lab := useLab(t)
	member := lab.North.Member()
	credential := &corev1.Secret{ObjectMeta: harness.Named(harness.ProjectNamespace, member.Status.SecretName)}
	lab.Must(lab.East.Reload(credential))
	config := rest.AnonymousClientConfig(lab.East.Config)
	config.BearerToken = string(credential.Data[v1alpha1.CredentialToken])
	withOldToken, err := remote.New(t.Context(), "north's old token", config)
	lab.Must(err)
	lease := &coordinationv1.Lease{ObjectMeta: harness.Named(member.Status.Namespace, "report")}
	awaitUnbroken := func(what string, done func() bool) {
		t.Helper()
		lab.East.AwaitObject(lease, what, func() bool {
			if silence := time.Since(lease.Spec.RenewTime.Time); silence > 20*time.Second {
				t.Fatalf("north has not renewed its Lease for %v", silence)
			}
			return done()
		})
	}
	lab.Must(lab.East.Reload(lease))
	old := lease.Annotations[v1alpha1.AnnotationToken]

	stopRotating := lab.EditProject("credentialRotationInterval: 30s")
	awaitUnbroken("to show a new token", func() bool { return lease.Annotations[v1alpha1.AnnotationToken] != old })
	stopRotating()
	awaitUnbroken("to outlive the old token", func() bool {
		return apierrors.IsUnauthorized(withOldToken.Get(t.Context(), client.ObjectKeyFromObject(lease), &coordinationv1.Lease{}))
	})

	// The Secret that it joined with now has a dead token.
	lab.North.Restart("operator")
	lab.NewSlice("rotated", lab.North)
}
