package solver_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/solver/solvertest"
	"github.com/skein-project/skein/internal/testenv"
)

// group is not the default, to show that nothing depends on that.
const (
	group = "phonebook.se.quencer.io"
	path  = "/apis/" + group + "/v1alpha1/solver"
)

var challenges = client.MatchingLabels{"skein.dev/solver": "dns-01-challenge"}

type rig struct{ *solvertest.Rig }

// TestSolver shares one cluster, because an API server is slow to start.
func TestSolver(t *testing.T) {
	r := rig{solvertest.Start(t, group)}
	t.Run("running", func(t *testing.T) {
		r.RunSolver(t)
		t.Run("kubectl discovers it", r.testDiscovery)
		t.Run("two challenges share a name", r.testTwoChallenges)
		t.Run("the config picks the integration and the TTL", r.testConfig)
		t.Run("a problem is the error", r.testProblems)
		t.Run("a challenge that returns waits for its old record to go", r.testReturn)
		t.Run("what is not a challenge is a bad request", r.testBadRequests)
		t.Run("only the front proxy may call, and only for a user with the right", r.testCallers)
		t.Run("the front proxy's authority can change", r.testRotation)
		t.Run("a lost certificate or bundle is replaced", r.testCertificate)
	})
	t.Run("a forgotten challenge is removed, even by a later solver", r.testExpiry)
}

// request is cert-manager's ChallengeRequest, with defaults.
type request struct{ namespace, fqdn, zone, key, config string }

func (c request) payload(action string) string {
	return fmt.Sprintf(`{"apiVersion": "webhook.acme.cert-manager.io/v1alpha1", "kind": "ChallengePayload", "request": {
		"uid": "7", "action": %q, "type": "dns-01", "dnsName": "example.test", "allowAmbientCredentials": false,
		"resourceNamespace": %q, "resolvedFQDN": %q, "resolvedZone": %q, "key": %q, "config": %s}}`,
		action, cmp.Or(c.namespace, "default"), c.fqdn, cmp.Or(c.zone, bindtest.Zone+"."), c.key, cmp.Or(c.config, "null"))
}

func (r rig) post(t *testing.T, body string) *rest.Request {
	server, err := discovery.NewDiscoveryClientForConfig(r.CertManager)
	testenv.Must(t, err)
	return server.RESTClient().Post().AbsPath(path).Body([]byte(body))
}

// call returns the solver's complaint, or "" if it reports success.
func (r rig) call(t *testing.T, action string, c request) string {
	t.Helper()
	text, err := r.post(t, c.payload(action)).DoRaw(t.Context())
	testenv.Must(t, err)
	var out struct {
		Response struct {
			UID     string
			Success bool
			Status  metav1.Status
		}
	}
	testenv.Must(t, json.Unmarshal(text, &out))
	if out.Response.UID != "7" || out.Response.Success != (out.Response.Status.Message == "") {
		t.Fatalf("the answer is %s", text)
	}
	return out.Response.Status.Message
}

func (r rig) must(t *testing.T, action string, requests ...request) {
	t.Helper()
	for _, c := range requests {
		if problem := r.call(t, action, c); problem != "" {
			t.Fatalf("%s %+v: %s", action, c, problem)
		}
	}
}

// awaitChallenges waits until there are n records of challenges.
func (r rig) awaitChallenges(t *testing.T, n int) []v1alpha1.DNSRecord {
	t.Helper()
	var list v1alpha1.DNSRecordList
	testenv.Await(t, func() error {
		if err := r.List(t.Context(), &list, challenges); err != nil || len(list.Items) == n {
			return err
		}
		return fmt.Errorf("want %d challenges, have %+v", n, list.Items)
	})
	return list.Items
}

func (r rig) testDiscovery(t *testing.T) {
	dir := t.TempDir()
	ca := filepath.Join(dir, "ca.crt")
	testenv.Must(t, os.WriteFile(ca, r.CertManager.CAData, 0o600))
	testenv.Await(t, func() error {
		out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "kubectl"), "--kubeconfig", os.DevNull, "--cache-dir", dir,
			"--server", r.CertManager.Host, "--certificate-authority", ca, "--token", r.CertManager.BearerToken,
			"api-resources", "--verbs", "create", "--api-group", group, "--output", "name").CombinedOutput()
		if string(out) != "solver."+group+"\n" {
			return fmt.Errorf("kubectl says %q", out)
		}
		return err
	})
}

func (r rig) testTwoChallenges(t *testing.T) {
	const name = "_acme-challenge.shop.example.test."
	plain, wildcard := request{fqdn: name, key: "one"}, request{fqdn: name, key: "two"}
	respelled := request{fqdn: "_ACME-challenge.Shop.example.test", zone: "Example.Test", key: "one"}

	r.must(t, "Present", plain, wildcard)
	r.BIND.Await(t, name, "TXT", `"one"`, `"two"`)
	r.must(t, "Present", plain, respelled)
	for _, rec := range r.awaitChallenges(t, 2) {
		if rec.Generation != 1 {
			t.Errorf("a repeated call changed %+v", rec)
		}
	}

	r.must(t, "CleanUp", respelled, plain, request{fqdn: name, key: "never presented"}, request{namespace: "gone", fqdn: name, key: "two"})
	r.awaitChallenges(t, 1)
	r.BIND.Must(t, name, "TXT", `"two"`)
	r.must(t, "CleanUp", wildcard)
	r.awaitChallenges(t, 0)
	r.BIND.Must(t, name, "TXT")
}

func (r rig) testConfig(t *testing.T) {
	c := request{fqdn: "_acme-challenge.example.test.", key: "key", config: `{"integration": "bind", "ttl": 5}`}
	r.must(t, "Present", c)
	if spec := r.awaitChallenges(t, 1)[0].Spec; spec.Integration != solvertest.Integration || spec.TTL == nil || *spec.TTL != 5 {
		t.Errorf("the record is %+v", spec)
	}
	r.must(t, "CleanUp", c)
	r.awaitChallenges(t, 0)
}

func (r rig) testProblems(t *testing.T) {
	const name, byHand, held = "_acme-challenge.example.test.", "_acme-challenge.by-hand.example.test", "_acme-challenge.held.example.test."
	r.BIND.Set(t, byHand, "TXT", `"theirs"`)
	holder := request{namespace: "cert-manager", fqdn: held, key: "first"}
	r.must(t, "Present", holder)

	for _, tc := range []struct {
		name string
		request
		want string
	}{
		{"no integration has the zone", request{fqdn: "_acme-challenge.absent.test.", zone: "absent.test."}, "no DNSIntegration has the zone absent.test"},
		{"the integration has only the parent zone", request{fqdn: "_acme-challenge.sub.example.test.", zone: "sub.example.test."}, "no DNSIntegration has the zone sub.example.test"},
		{"the named integration does not exist", request{fqdn: name, config: `{"integration": "absent"}`}, "there is no DNSIntegration absent"},
		{"the name is not allowed", request{fqdn: "_acme-challenge.other.test.", zone: "other.test."}, "NotAllowed"},
		{"another namespace holds the name", request{fqdn: held}, "held by DNSRecord cert-manager/acme-challenge-"},
		{"the set was made by hand", request{fqdn: byHand + "."}, "NotOwned"},
		{"the name is outside the zone", request{fqdn: "_acme-challenge.other.test."}, "must be inside spec.zone"},
		{"the namespace does not exist", request{namespace: "absent", fqdn: name}, `"absent" not found`},
		{"unknown config", request{fqdn: name, config: `{"zone": "example.test"}`}, `unknown field "zone"`},
		{"a TTL that is no number", request{fqdn: name, config: `{"ttl": "1m"}`}, "a number of seconds"},
		{"a negative TTL", request{fqdn: name, config: `{"ttl": -1}`}, "spec.ttl"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tc.key = "key"
			// On a busy machine the first call may end before the record has a verdict.
			testenv.Await(t, func() error {
				if got := r.call(t, "Present", tc.request); !strings.Contains(got, tc.want) {
					return fmt.Errorf("Present says %q, want %q", got, tc.want)
				}
				return nil
			})
			r.must(t, "CleanUp", tc.request)
			r.awaitChallenges(t, 1)
		})
	}
	r.BIND.Must(t, byHand, "TXT", `"theirs"`)
	r.BIND.Must(t, held, "TXT", `"first"`)
	r.must(t, "CleanUp", holder)
	r.awaitChallenges(t, 0)
}

func (r rig) testReturn(t *testing.T) {
	c := request{fqdn: "_acme-challenge.again.example.test.", key: "key"}
	r.must(t, "Present", c)
	r.must(t, "CleanUp", c)
	testenv.Await(t, func() error {
		if problem := r.call(t, "Present", c); problem != "" {
			return fmt.Errorf("Present says %q", problem)
		}
		return nil
	})
	if rec := r.awaitChallenges(t, 1)[0]; rec.DeletionTimestamp != nil {
		t.Errorf("Present was content with %+v", rec)
	}
	r.BIND.Await(t, c.fqdn, "TXT", `"key"`)
	r.must(t, "CleanUp", c)
	r.awaitChallenges(t, 0)
}

func (r rig) testBadRequests(t *testing.T) {
	c := request{fqdn: "_acme-challenge.example.test.", key: "key"}
	for name, req := range map[string]*rest.Request{
		"not JSON":   r.post(t, "Present"),
		"no request": r.post(t, "{}"),
		"a dry run":  r.post(t, c.payload("Present")).Param("dryRun", "All"),
	} {
		if err := req.Do(t.Context()).Error(); !apierrors.IsBadRequest(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if got := r.call(t, "Renew", c); !strings.Contains(got, "neither Present nor CleanUp") {
		t.Errorf("an unknown action: %q", got)
	}
	if got := r.call(t, "Present", request{fqdn: c.fqdn}); !strings.Contains(got, "a key") {
		t.Errorf("no key: %q", got)
	}
	r.awaitChallenges(t, 0)
}

func (r rig) testCertificate(t *testing.T) {
	secret := r.servingSecret(t)
	old := slices.Clone(secret.Data[corev1.TLSCertKey])
	registration := &unstructured.Unstructured{}
	registration.SetAPIVersion("apiregistration.k8s.io/v1")
	registration.SetKind("APIService")
	registration.SetName("v1alpha1." + group)
	trusted := func() bool {
		bundle, _, _ := unstructured.NestedString(registration.Object, "spec", "caBundle")
		return bundle == base64.StdEncoding.EncodeToString(secret.Data[corev1.TLSCertKey])
	}

	testenv.Must(t, r.Delete(t.Context(), secret))
	r.AwaitObject(t, secret, func() bool { return !slices.Equal(secret.Data[corev1.TLSCertKey], old) })
	r.AwaitObject(t, registration, trusted)
	r.MustEdit(t, registration, func() { unstructured.RemoveNestedField(registration.Object, "spec", "caBundle") })
	r.AwaitObject(t, registration, trusted)
	r.awaitAnswers(t)
}

func (r rig) servingSecret(t *testing.T) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, "skein-solver")}
	r.AwaitObject(t, secret, func() bool { return true })
	return secret
}

func (r rig) awaitAnswers(t *testing.T) {
	t.Helper()
	testenv.Await(t, func() error { return r.post(t, harmless).Do(t.Context()).Error() })
}

func (r rig) testExpiry(t *testing.T) {
	forgotten := request{fqdn: "_acme-challenge.forgotten.example.test.", key: "key"}
	byHand := &v1alpha1.DNSRecord{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "by-hand", Labels: challenges},
		Spec:       v1alpha1.DNSRecordSpec{Name: "labelled.example.test", RecordType: "TXT", Targets: []string{"mine"}},
	}
	r.MustCreate(t, byHand)
	t.Run("presented", func(t *testing.T) {
		r.RunSolver(t)
		r.must(t, "Present", forgotten)
		r.BIND.Await(t, forgotten.fqdn, "TXT", `"key"`)
	})

	r.Options.Lifetime = 2 * time.Second
	r.RunSolver(t)
	r.BIND.Await(t, forgotten.fqdn, "TXT")
	if left := r.awaitChallenges(t, 1)[0]; left.Name != byHand.Name || left.DeletionTimestamp != nil {
		t.Errorf("what is left is %+v", left)
	}
}

func TestChart(t *testing.T) {
	for _, tc := range []struct{ name, set, want string }{
		{"the default group", "solver.enabled=true", "name: v1alpha1.acme.skein.dev"},
		{"another namespace", "solver.enabled=true,solver.certManager.namespace=certs", `namespace: "certs"`},
		{"a name that YAML would take for a bool", "solver.enabled=true,solver.certManager.serviceAccountName=on", `name: "on"`},
		{"no dns module", "solver.enabled=true,modules.dns.enabled=false", "needs the dns module"},
		{"Skein's own group", "solver.enabled=true,solver.groupName=skein.dev", "would hide Skein's own kinds"},
		{"a group that is no domain", "solver.enabled=true,solver.groupName=apps", "/solver/groupName"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := solvertest.Render(t, tc.set)
			if err != nil {
				got = err.Error()
			} else if again, _ := solvertest.Render(t, tc.set); again != got {
				t.Error("two renderings differ")
			}
			if !strings.Contains(got, tc.want) {
				t.Errorf("want %q in:\n%s", tc.want, got)
			}
		})
	}
	if got, err := solvertest.Render(t, "modules.dns.enabled=true"); got != "" || err != nil {
		t.Errorf("by default, the chart has %q, %v", got, err)
	}
}
