package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

var www = key{aName, "", "www.test"}

func describe(spec v1alpha1.DNSRecordSpec) string {
	words := []string{spec.RecordType, strings.Join(spec.Targets, ",")}
	if spec.SetIdentifier != "" {
		words = append(words, "#"+spec.SetIdentifier)
	}
	if spec.TTL != nil {
		words = append(words, fmt.Sprint("ttl=", *spec.TTL))
	}
	if spec.Shared {
		words = append(words, describeFailover(spec.Failover))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Properties)) {
		words = append(words, name+"="+spec.Properties[name])
	}
	return strings.Join(words, " ")
}

func describeFailover(f *v1alpha1.DNSFailover) string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d %s", f.Protocol, f.Port, f.Withdrawn))
}

func ownersOf(rec *v1alpha1.DNSRecord) (names string) {
	for _, owner := range rec.OwnerReferences {
		names += " @" + owner.Name
	}
	return names
}

func TestProviders(t *testing.T) {
	const (
		elb  = "old/target: k8s-1.eu-west-1.elb.amazonaws.com"
		many = `old/target: 192.0.2.1, old/set-identifier: blue, old/aws-weight: '9', old/webhook-line: cn,
			new/cloudflare-proxied: 'true', old/cloudflare-tags: 'a:1, b:2', old/cloudflare-record-comment: hi`
	)
	for _, tc := range []struct{ provider, annotations, want string }{
		{"aws", many, "A 192.0.2.1 #blue Weight=9"},
		{"Cloudflare", many, "A 192.0.2.1 comment=hi proxied=true tags=a:1;b:2"},
		{"webhook", many, "A 192.0.2.1 #blue webhook/line=cn"},
		{"rfc2136", many, "A 192.0.2.1"},
		{"aws", elb, "A k8s-1.eu-west-1.elb.amazonaws.com alias=true; AAAA k8s-1.eu-west-1.elb.amazonaws.com alias=true"},
		{"aws", "old/target: n.elb.us-east-1.amazonaws.com", "A n.elb.us-east-1.amazonaws.com alias=true; AAAA n.elb.us-east-1.amazonaws.com alias=true"},
		{"aws", "old/target: d1.cloudfront.net", "A d1.cloudfront.net alias=true; AAAA d1.cloudfront.net alias=true"},
		{"aws", elb + ", old/alias: 'false', old/aws-evaluate-target-health: 'true'", "CNAME k8s-1.eu-west-1.elb.amazonaws.com"},
		{"aws", "old/target: lb.test", "CNAME lb.test"},
		{"aws", "old/target: lb.test, old/alias: A, old/aws-evaluate-target-health: 'true'", "A lb.test EvaluateTargetHealth=true alias=true"},
		{"aws", "old/target: 192.0.2.1, old/alias: 'true'", "A 192.0.2.1"},
		{"aws", "old/target: 192.0.2.1, old/aws-multi-value-answer: '', old/aws-weight: ''", "A 192.0.2.1 MultiValueAnswer=true"},
		{"aws", "old/target: 192.0.2.1, old/aws-geoproximity-coordinates: '1.5, -2'", "A 192.0.2.1 ProximityLatitude=1.5 ProximityLongitude=-2"},
		{"azure", elb + ", old/alias: 'true'", "CNAME k8s-1.eu-west-1.elb.amazonaws.com"},
		{"webhook", "old/target: lb.test, old/alias: 'true'", "CNAME lb.test alias=true"},
	} {
		w := ingressWish(parse[networkingv1.Ingress](t, annotated("old/hostname: www.test, "+tc.annotations)))
		var got []string
		for _, spec := range w.claims[www][0].specs(parse[v1alpha1.DNSIntegration](t, "spec: {provider: {name: "+tc.provider+"}}")) {
			got = append(got, describe(spec))
		}
		mustEqual(t, got, tc.want)
	}

	w := endpointWish(parse[dnsEndpoint](t, `spec: {endpoints: [{dnsName: www.test, recordType: A, targets: [192.0.2.1],
		providerSpecific: [{name: old/cloudflare-proxied, value: 'true'}, {name: aws/weight, value: '1'}, {name: colour, value: red}]}]}`))
	spec := w.claims[www][0].specs(parse[v1alpha1.DNSIntegration](t, "spec: {provider: {name: cloudflare}}"))[0]
	mustEqual(t, []string{describe(spec)}, "A 192.0.2.1 colour=red proxied=true")
}

// Users' records have these names.
func TestRecordName(t *testing.T) {
	for _, tc := range []struct {
		host string
		slot slot
		want string
	}{
		{"www.test", slot{integration: "lab"}, kube.UniqueName("gw", "www.test", "lab")},
		{"*.test", slot{integration: "lab", family: "v6"}, kube.UniqueName("gw", "wildcard-.test", "lab", "v6")},
		{"_sip._udp.test", slot{integration: "lab", family: "srv", setID: "Any Text/"}, "gw--sip--udp-test-lab-srv-"},
	} {
		got := recordName(claim{name: tc.host, owner: corev1.ObjectReference{Name: "gw"}}, tc.slot, 0)
		if !strings.HasPrefix(got, tc.want) || len(validation.IsDNS1123Label(got)) > 0 {
			t.Errorf("%s has the name %s, want %s", tc.host, got, tc.want)
		}
	}
}

// claimsOf reads claims on www.test, each "KIND/NAME TARGET...". A route's is "KIND/NAME>GATEWAY", and #ID gives a set identifier.
// A shared Gateway is followed by =, and by why it is withdrawn.
func claimsOf(text string) []claim {
	var w wish
	for line := range strings.SplitSeq(text, ";") {
		if words := strings.Fields(line); len(words) > 0 {
			var c claim
			words[0], c.setID, _ = strings.Cut(words[0], "#")
			if rest, withdrawn, isShared := strings.Cut(words[0], "="); isShared {
				words[0], c.failover = rest, &v1alpha1.DNSFailover{Port: 80, Withdrawn: v1alpha1.DNSOwnerState(withdrawn)}
			}
			source, gateway, isRoute := strings.Cut(words[0], ">")
			c.source.Kind, c.source.Name, _ = strings.Cut(source, "/")
			if c.owner = c.source; isRoute {
				c.owner = corev1.ObjectReference{Kind: "Gateway", Name: gateway}
				c.gateway = c.owner
			}
			w.point(c, www.name, words[1:])
		}
	}
	return w.claims[www]
}

func TestDecide(t *testing.T) {
	const lab = "{metadata: {name: lab}, spec: {provider: {name: aws}, zones: [test], sources: [gateway, service, ingress]}}"
	for _, tc := range []struct {
		name, before, after string
		// integration edits lab, and partial names an object whose wish is. Another edits a copy of lab.
		integration, partial, another string
		// want has each record, marked + if it is new, and each warning.
		want string
	}{
		{name: "two that agree own one record", after: "Ingress/a 192.0.2.1; Ingress/b 192.0.2.1", want: "+A 192.0.2.1 @a @b"},
		{name: "which outlives the first", before: "Ingress/a lb.test; Ingress/b lb.test", after: "Ingress/b lb.test", want: "CNAME lb.test @b"},
		{name: "and goes with the last", before: "Ingress/a lb.test"},
		{name: "the holder keeps its say", before: "Ingress/b 192.0.2.2", after: "Ingress/a 192.0.2.1; Ingress/b 192.0.2.2", want: "A 192.0.2.2 @b; ~DNSConflict a"},
		{name: "until it goes", before: "Ingress/a 192.0.2.1; Ingress/b lb.test", after: "Ingress/b lb.test", want: "CNAME lb.test @b"},
		{name: "a loser has neither family", after: "Ingress/a 192.0.2.1; Ingress/b 192.0.2.2 2001:db8::2", want: "+A 192.0.2.1 @a; ~DNSConflict b"},
		{name: "Services add up", after: "Service/a 192.0.2.1; Service/b 192.0.2.2", want: "+A 192.0.2.1,192.0.2.2 @a @b"},
		{name: "CNAMEs do not", after: "Service/a a.test; Service/b b.test", want: "+CNAME a.test @a; ~DNSConflict b"},
		{name: "a route's Gateways add up", after: "HTTPRoute/r>a 192.0.2.1; HTTPRoute/r>b 192.0.2.2", want: "+A 192.0.2.1,192.0.2.2 @a @b"},
		{name: "identifiers keep sets apart", after: "Service/a#1 192.0.2.1; Service/b#2 192.0.2.2", want: "+A 192.0.2.1 #1 @a; +A 192.0.2.2 #2 @b"},
		{name: "a new identifier is an edit", before: "Service/a 192.0.2.1", after: "Service/a#1 192.0.2.1", want: "A 192.0.2.1 #1 @a"},
		{name: "so is a new type", before: "Ingress/a 192.0.2.1 2001:db8::1", after: "Ingress/a lb.test", want: "CNAME lb.test @a"},
		{name: "doubt makes nothing", after: "Ingress/a"},
		{name: "and removes nothing", before: "Ingress/a 192.0.2.1 2001:db8::1", after: "Ingress/a", want: "A 192.0.2.1 @a; AAAA 2001:db8::1 @a"},
		{name: "one in doubt stays an owner", before: "Ingress/a 192.0.2.1; Ingress/b 192.0.2.1", after: "Ingress/a; Ingress/b 192.0.2.2", want: "A 192.0.2.2 @b @a"},
		{name: "a stranger's doubt keeps nothing", before: "Ingress/a 192.0.2.1", after: "Ingress/b"},
		{name: "a pending route keeps its Gateway's name", before: "HTTPRoute/r>gw 192.0.2.1", after: "GRPCRoute/s>gw", want: "A 192.0.2.1 @gw"},
		{name: "but not an address that is known to be gone", before: "HTTPRoute/r>gw 192.0.2.1 2001:db8::1", after: "HTTPRoute/r>gw 192.0.2.1; GRPCRoute/s>gw", want: "A 192.0.2.1 @gw"},
		{name: "a partial wish keeps what it had", before: "HTTPRoute/r>gw 192.0.2.1", partial: "r", want: "A 192.0.2.1 @gw"},
		{name: "but not what another route had", before: "HTTPRoute/r>gw 192.0.2.1", partial: "s"},
		{name: "shared Gateways have a record each", after: "HTTPRoute/r>a= 192.0.2.1; HTTPRoute/s>b=Drained 192.0.2.2", want: "+A 192.0.2.1 :80 @a; +A 192.0.2.2 :80 Drained @b"},
		{name: "and their routes have one together", after: "HTTPRoute/r>a= 192.0.2.1; HTTPRoute/s>a= 192.0.2.1", want: "+A 192.0.2.1 :80 @a"},
		{name: "sharing is an edit", before: "HTTPRoute/r>a 192.0.2.1 2001:db8::1", after: "HTTPRoute/r>a= 192.0.2.1 2001:db8::1", want: "A 192.0.2.1 :80 @a; AAAA 2001:db8::1 :80 @a"},
		{name: "as is its end", before: "HTTPRoute/r>a= 192.0.2.1 2001:db8::1", after: "HTTPRoute/r>a 192.0.2.1 2001:db8::1", want: "A 192.0.2.1 @a; AAAA 2001:db8::1 @a"},
		{name: "a pool splits", before: "HTTPRoute/r>a 192.0.2.1; HTTPRoute/r>b 192.0.2.2", after: "HTTPRoute/r>a= 192.0.2.1; HTTPRoute/r>b= 192.0.2.2", want: "+A 192.0.2.2 :80 @b; A 192.0.2.1 :80 @a"},
		{name: "a lost address is withdrawn, and stays", before: "HTTPRoute/r>a= 192.0.2.1; HTTPRoute/r>b= 192.0.2.2", after: "HTTPRoute/r>a=NotServing; HTTPRoute/r>b= 192.0.2.2", want: "A 192.0.2.1 :80 NotServing @a; A 192.0.2.2 :80 @b"},
		{name: "a pending route does not keep a drain", before: "HTTPRoute/r>a=Drained 192.0.2.1", after: "HTTPRoute/r>a=", want: "A 192.0.2.1 :80 @a"},
		{name: "a source that is turned off", before: "Ingress/a 192.0.2.1", after: "Ingress/a", integration: "spec: {sources: [service]}"},
		{name: "a move to a longer zone is an edit", before: "Ingress/a 192.0.2.1", after: "Ingress/a 192.0.2.1", another: "{metadata: {name: new}, spec: {zones: [" + www.name + "]}}", want: "A 192.0.2.1 @a"},
		{name: "a removed zone keeps its sets", before: "Ingress/a 192.0.2.1", after: "Ingress/a 192.0.2.1", integration: "spec: {zones: [other]}", want: "A 192.0.2.1 @a; ~NoDNSZone a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			records := map[string]*v1alpha1.DNSRecord{}
			var others integrations
			pass := func(claims, integration, partial string) decision {
				d := decide(snapshot{
					name: www, claims: claimsOf(claims), records: slices.Collect(maps.Values(records)),
					integrations: append(integrations{*parse[v1alpha1.DNSIntegration](t, lab, integration)}, others...),
					partial:      func(source key) bool { return source.name == partial },
				})
				for _, w := range d.write {
					w.Labels = map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
					records[w.Name] = w.DNSRecord
				}
				for _, rec := range d.remove {
					delete(records, rec.Name)
				}
				return d
			}
			pass(tc.before, "", "")
			if tc.another != "" {
				others = integrations{*parse[v1alpha1.DNSIntegration](t, lab, tc.another)}
			}
			old := maps.Clone(records)
			var got []string
			for _, w := range pass(tc.after, tc.integration, tc.partial).warnings {
				got = append(got, "~"+w.reason+" "+w.on.Name)
			}
			for name, rec := range records {
				line := describe(rec.Spec) + ownersOf(rec)
				if old[name] == nil {
					line = "+" + line
				}
				got = append(got, line)
			}
			mustEqual(t, got, tc.want)

			old = maps.Clone(records)
			if pass(tc.after, tc.integration, tc.partial); !equality.Semantic.DeepEqual(old, records) {
				t.Errorf("a second pass made %v of %v", records, old)
			}
		})
	}
}
