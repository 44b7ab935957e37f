package dns

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

func testAdmission(t *testing.T, cluster *testenv.Cluster) {
	record := func(zone v1alpha1.DNSZone, name, recordType string, targets ...string) client.Object {
		return &v1alpha1.DNSRecord{
			ObjectMeta: metav1.ObjectMeta{Name: "admitted", Namespace: "default"},
			Spec:       v1alpha1.DNSRecordSpec{Zone: zone, Name: name, RecordType: recordType, Targets: targets},
		}
	}
	integration := func(edit func(*v1alpha1.DNSIntegration)) client.Object {
		in := &v1alpha1.DNSIntegration{
			ObjectMeta: metav1.ObjectMeta{Name: "admitted"},
			Spec:       v1alpha1.DNSIntegrationSpec{Provider: v1alpha1.DNSProvider{Name: "rfc2136"}, Zones: []v1alpha1.DNSZone{"Example.Test."}},
		}
		edit(in)
		return in
	}
	edited := func(obj client.Object, edit func(*v1alpha1.DNSRecordSpec)) client.Object {
		edit(&obj.(*v1alpha1.DNSRecord).Spec)
		return obj
	}
	from := func(obj client.Object, keys ...string) client.Object {
		return edited(obj, func(s *v1alpha1.DNSRecordSpec) { s.TargetsFrom = fromKeys(keys...) })
	}
	raw := func(fields string) client.Object {
		obj := &unstructured.Unstructured{}
		testenv.Must(t, yaml.Unmarshal([]byte("{apiVersion: skein.dev/v1alpha1, kind: DNSRecord, metadata: {name: admitted, namespace: default}, "+fields+"}"), obj))
		return obj
	}
	const z = "example.test"
	for _, tc := range []struct {
		name  string
		obj   client.Object
		field string // named in the refusal; empty if the object is admitted
	}{
		{"loose spelling", record(" Example.Test. ", " WWW.example.TEST. ", "A", " 192.0.2.1 "), ""},
		{"a wildcard", record(z, "*.apps", "AAAA", "2001:DB8:0::1"), ""},
		{"any text", record(z, "@", "TXT", `"; $(x) \`, ""), ""},
		{"a service", record("", "_sip._tcp.example.test", "SRV", "0 5 443 web.example.test"), ""},
		{"a null MX", record(z, "@", "MX", "0 ."), ""},
		{"a CAA", record(z, "@", "CAA", `0 issue "ca.example; a=b"`), ""},
		{"international names", record("xn--bcher-kva.test", "straße.bücher.test.", "cname", "例え.test"), ""},
		{"a service binding", record(z, "@", "HTTPS", "1 . alpn=h2"), ""},
		{"a binding with no host", record(z, "@", "HTTPS", "1 alpn=h2"), "spec.targets"},
		{"an address alias", edited(record(z, "@", "A", "lb.test"), func(s *v1alpha1.DNSRecordSpec) { s.Properties = map[string]string{"AliasHostedZoneID": "Z1"} }), ""},
		{"a shared CNAME", edited(record(z, "www", "CNAME", "a.test"), func(s *v1alpha1.DNSRecordSpec) { s.Shared = true }), "spec.shared"},
		{"failover", raw(`spec: {name: www.example.test, recordType: a, targets: [192.0.2.1], shared: true, failover: {port: 80}}`), ""},
		{"failover alone", raw(`spec: {name: www.example.test, recordType: A, targets: [192.0.2.1], failover: {}}`), "spec.failover"},
		{"failover of text", raw(`spec: {name: www.example.test, recordType: TXT, targets: [a], shared: true, failover: {}}`), "spec.failover"},
		{"a probe with no port", raw(`spec: {name: www.example.test, recordType: A, targets: [192.0.2.1], shared: true, failover: {protocol: HTTP}}`), "spec.failover.protocol"},
		{"a TTL that Go cannot decode", raw(`spec: {name: www.example.test, recordType: A, targets: [192.0.2.1], ttl: 4294967296}`), "spec.ttl"},
		{"a bad address", record(z, "www", "A", "192.0.2.1", "192.0.2.300"), "spec.targets"},
		{"IPv6 in an A record", record(z, "www", "A", "2001:db8::1"), "spec.targets"},
		{"IPv4 in an AAAA record", record(z, "www", "AAAA", "192.0.2.1"), "spec.targets"},
		{"no target", record(z, "www", "A"), "spec.targets"},
		{"targets from a ConfigMap", from(record(z, "www", "A"), "ip"), ""},
		{"targets of both kinds", from(record(z, "@", "MX", "10 a.test"), "a", "b"), ""},
		{"an alias from a ConfigMap", from(record(z, "www", "CNAME"), "host"), ""},
		{"a bad address beside a ConfigMap", from(record(z, "www", "A", "soon"), "ip"), "spec.targets"},
		{"aliases of both kinds", from(record(z, "www", "CNAME", "a.test"), "host"), "spec.targets"},
		{"a ConfigMap with no key", from(record(z, "www", "A"), ""), "configMapKeyRef.key"},
		{"no source", raw(`spec: {name: www.example.test, recordType: A, targetsFrom: []}`), "spec.targetsFrom"},
		{"an empty source", raw(`spec: {name: www.example.test, recordType: A, targetsFrom: [{}]}`), "configMapKeyRef"},
		{"two aliases", record(z, "www", "CNAME", "a.test", "b.test"), "spec.targets"},
		{"an alias of an address", record(z, "www", "CNAME", "192.0.2.1"), "spec.targets"},
		{"an alias of a relative name", record(z, "c", "CNAME", "www"), "spec.targets"},
		{"an MX with a relative host", record(z, "@", "MX", "10 mail"), "spec.targets"},
		{"an alias of a URL", record(z, "www", "CNAME", "https://a.test/"), "spec.targets"},
		{"an MX with no preference", record(z, "@", "MX", "mail.example.test"), "spec.targets"},
		{"an alias at the apex", record(z, "@", "CNAME", "a.test"), "spec.name"},
		{"an apex of no zone", record("", "@", "A", "192.0.2.1"), "spec.zone"},
		{"a full name outside the zone", record(z, "www.notexample.test.", "A", "192.0.2.1"), "spec.name"},
		{"a marker's name", record(z, "x._SKEIN", "TXT", "x"), "spec.name"},
		{"a long label", record(z, strings.Repeat("a", 64), "A", "192.0.2.1"), "spec.name"},
		{"an unknown type", record(z, "www", "SOA", "x"), "spec.recordType"},
		{"an integration", integration(func(*v1alpha1.DNSIntegration) {}), ""},
		{"an unknown provider", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Provider.Name = "x" }), "spec.provider.name"},
		{"a custom provider", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Provider = v1alpha1.DNSProvider{Name: "x", Image: "x"} }), ""},
		{"arguments for no image", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Provider.Args = []string{"x"} }), "spec.provider.image"},
		{"a grant", integration(func(in *v1alpha1.DNSIntegration) {
			in.Spec.Allow = []v1alpha1.DNSGrant{{Namespaces: []string{"team-*"}, Names: []string{"*.Bücher.test."}}}
		}), ""},
		{"a grant with a star inside", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Allow = []v1alpha1.DNSGrant{{Names: []string{"a*.test"}}} }), "spec.allow"},
		{"deletion that the policy forbids", integration(func(in *v1alpha1.DNSIntegration) {
			in.Spec.Policy, in.Spec.DeletionPolicy = v1alpha1.DNSPolicyObserve, v1alpha1.DNSDeletionDelete
		}), "spec.deletionPolicy"},
		{"an unknown source", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Sources = []v1alpha1.DNSSource{"x"} }), "spec.sources"},
		{"a bad zone", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.Zones[0] = "a..b" }), "spec.zones"},
		{"an owner that is no label", integration(func(in *v1alpha1.DNSIntegration) { in.Spec.OwnerID = "a.b" }), "spec.ownerID"},
		{"a long name", integration(func(in *v1alpha1.DNSIntegration) { in.Name = strings.Repeat("a", 64) }), "metadata.name"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := cluster.Create(t.Context(), tc.obj, client.DryRunAll)
			if tc.field == "" {
				testenv.Must(t, err)
			} else if err == nil || !strings.Contains(err.Error(), tc.field) {
				t.Errorf("got %v, want a refusal that names %s", err, tc.field)
			}
		})
	}

	t.Run("a time that Go cannot decode", func(t *testing.T) {
		rec := record(z, "www", "A", "192.0.2.1")
		cluster.MustCreate(t, rec)
		patch := `{"status": {"conditions": [{"type": "X", "status": "True", "reason": "X", "message": "", "lastTransitionTime": "2026-01-01t00:00:00z"}]}}`
		if err := cluster.Status().Patch(t.Context(), rec, client.RawPatch(types.MergePatchType, []byte(patch))); !apierrors.IsInvalid(err) {
			t.Errorf("got %v, want a refusal", err)
		}
		testenv.Must(t, cluster.Delete(t.Context(), rec))
	})
}
