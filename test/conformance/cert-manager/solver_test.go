// Package certmanager runs cert-manager's DNS-01 fixture, strict and unchanged.
// Use `make conformance SUITE=cert-manager`.
//
// It is a module of its own, so that Skein's does not depend on cert-manager.
package certmanager

import (
	"testing"
	"time"

	acmev1alpha1 "github.com/cert-manager/cert-manager/pkg/acme/webhook/apis/acme/v1alpha1"
	acmev1 "github.com/cert-manager/cert-manager/pkg/apis/acme/v1"
	"github.com/cert-manager/cert-manager/pkg/issuer/acme/dns/webhook"
	fixture "github.com/cert-manager/cert-manager/test/acme"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/solver"
	"github.com/skein-project/skein/internal/dns/solver/solvertest"
	"github.com/skein-project/skein/internal/testenv"
)

func TestConformance(t *testing.T) {
	t.Setenv("USE_EXISTING_CLUSTER", "false")
	t.Setenv("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "2m")
	rig := solvertest.Start(t, solver.DefaultGroup)
	rig.RunSolver(t)

	fixture.NewFixture(&caller{t: t, rig: rig},
		fixture.SetStrict(true),
		// Without these two, the fixture asks a public resolver, or port 53 of the zone's servers.
		fixture.SetDNSServer(rig.BIND.Address),
		fixture.SetUseAuthoritative(false),
		fixture.SetResolvedZone(bindtest.Zone+"."),
		fixture.SetDNSName(bindtest.Zone),
		fixture.SetConfig(acmev1.ACMEIssuerDNS01ProviderWebhook{
			GroupName:  solver.DefaultGroup,
			SolverName: solver.Name,
			Config:     &apiextensionsv1.JSON{Raw: []byte(`{"ttl": 5}`)},
		}),
		fixture.SetPollInterval(100*time.Millisecond),
	).RunConformance(t)
}

// caller is the client with which cert-manager's controller calls a webhook solver. The
// fixture's own API servers cannot aggregate, so it calls through the rig's.
type caller struct {
	webhook.Webhook
	t   *testing.T
	rig *solvertest.Rig
}

func (c *caller) Initialize(_ *rest.Config, stop <-chan struct{}) error {
	return c.Webhook.Initialize(c.rig.CertManager, stop)
}

// Present first gives the rig the namespace that the fixture made in its own API server.
func (c *caller) Present(challenge *acmev1alpha1.ChallengeRequest) error {
	namespace := &corev1.Namespace{ObjectMeta: testenv.Named("", challenge.ResourceNamespace)}
	if err := c.rig.Create(c.t.Context(), namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.Webhook.Present(challenge)
}
