package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

func inNamespace(namespace string) func(*Export) {
	return func(e *Export) { e.ServiceNamespace, e.Name = namespace, "web."+namespace }
}

func withPorts(ports ...mcsv1beta1.ServicePort) func(*Export) {
	return func(e *Export) { e.Ports = ports }
}

func withAliases(aliases ...string) func(*Export) { return func(e *Export) { e.Aliases = aliases } }

func tcp(name string, number int32) mcsv1beta1.ServicePort {
	return mcsv1beta1.ServicePort{Name: name, Protocol: "TCP", Port: number}
}

func TestCheckExport(t *testing.T) {
	for _, tc := range []struct {
		name           string
		edit           func(*Export)
		reason, saying string
	}{
		{"a pattern holds a namespace", inNamespace("team-web"), "", ""},
		{"unless another slice names it", inNamespace("team-bank"), "NotInSlice", "team-bank"},
		{"only a member exports", func(e *Export) { e.Cluster = "north" }, "NotAMember", "spec.clusters"},
		{"nobody exports into the system slice", func(e *Export) { e.SliceName = "system" }, "NotInSlice", ""},
		{"a Service has one export in a cluster", func(e *Export) { e.Name = "second" }, "WrongName", "web.shop"},
		{"a port is in range", withPorts(tcp("a", 65536)), "InvalidExport", "spec.ports[0].port"},
		{"a port's name is a label", withPorts(tcp("a.b", 80)), "InvalidExport", "spec.ports[0].name"},
		{"a port's name is its own", withPorts(tcp("a", 80), tcp("a", 81)), "InvalidExport", "spec.ports[1]"},
		{"and so is its number", withPorts(tcp("a", 80), mcsv1beta1.ServicePort{Name: "b", Port: 80}), "InvalidExport", "spec.ports[1]"},
		{"but not across protocols", withPorts(tcp("a", 53), mcsv1beta1.ServicePort{Name: "b", Protocol: "UDP", Port: 53}), "", ""},
		{"a protocol is known", withPorts(mcsv1beta1.ServicePort{Protocol: "HTTP", Port: 80}), "InvalidExport", "protocol"},
		{"an application protocol is a name", withPorts(mcsv1beta1.ServicePort{Port: 80, AppProtocol: new("a b")}), "InvalidExport", "appProtocol"},
		{"labels are valid", func(e *Export) { e.Labels = map[string]string{"a": "b c"} }, "InvalidExport", "spec.labels"},
		{"annotations are valid", func(e *Export) { e.Annotations = map[string]string{"a b": ""} }, "InvalidExport", "spec.annotations"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			wantProblem(t, threeClusters().CheckExport(exportOf("east", 0, tc.edit)), tc.reason, tc.saying)
		})
	}
}

func wantProblem(t *testing.T, got *Problem, reason, saying string) {
	t.Helper()
	if got == nil {
		got = &Problem{}
	}
	if got.Reason != reason || !strings.Contains(got.Message, saying) {
		t.Errorf("got %+v, want %q saying %q", got, reason, saying)
	}
}

func TestMerge(t *testing.T) {
	http, admin := tcp("http", 80), tcp("admin", 9000)
	plain := func(*Export) {}
	sticky := func(seconds int32) func(*Export) {
		return func(e *Export) { e.SessionAffinity, e.AffinitySeconds = "ClientIP", seconds }
	}
	for _, tc := range []struct {
		name                string
		oldest, newer, want func(*Export)
		conflict            mcsv1beta1.ServiceExportConditionReason
	}{
		{"the order of ports is no conflict", withPorts(http, admin), withPorts(admin, http), withPorts(http, admin), ""},
		{"a port with no protocol is TCP", withPorts(mcsv1beta1.ServicePort{Name: "http", Port: 80}), withPorts(http), withPorts(http), ""},
		{"ports are the union", withPorts(http), withPorts(admin), withPorts(http, admin), "PortConflict"},
		{"the oldest decides a name's number", withPorts(http), withPorts(tcp("http", 81)), withPorts(http), "PortConflict"},
		{"the oldest decides a number's name", withPorts(http), withPorts(tcp("web", 80)), withPorts(http), "PortConflict"},
		{"the oldest decides the type", plain, func(e *Export) { e.Type = mcsv1beta1.Headless }, plain, "TypeConflict"},
		{"the oldest decides affinity", sticky(5), plain, sticky(5), "SessionAffinityConflict"},
		{"and its timeout", sticky(5), sticky(6), sticky(5), "SessionAffinityConfigConflict"},
		{"the oldest decides the traffic policy", plain, func(e *Export) { e.InternalTrafficPolicy = "Local" }, plain, "InternalTrafficPolicyConflict"},
		{"and the distribution", plain, func(e *Export) { e.TrafficDistribution = "PreferClose" }, plain, "TrafficDistributionConflict"},
		{"a default equals its absence", plain, func(e *Export) { e.SessionAffinity, e.InternalTrafficPolicy = "None", "Cluster" }, plain, ""},
		{"the oldest decides labels", plain, func(e *Export) { e.Labels = map[string]string{"a": "b"} }, plain, "LabelsConflict"},
		{"and annotations", plain, func(e *Export) { e.Annotations = map[string]string{"a": "b"} }, plain, "AnnotationsConflict"},
		{"aliases are the union of the allowed", withAliases("b.corp.example", "a.other.example"), withAliases("B.corp.example.", "a.corp.example"), withAliases("a.corp.example", "b.corp.example"), ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want := v1alpha1.WorkerServiceImportSpec{ServiceDefinition: exportOf("", 0, tc.want).ServiceDefinition, SourceClusters: []string{"west", "east"}}
			if tc.conflict != "" {
				want.Conflicts = append(want.Conflicts, tc.conflict)
			}
			got, _ := threeClusters().ImportFor("east", []Export{exportOf("east", 2, tc.newer), exportOf("west", 1, tc.oldest)})
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAnInvalidExportDecidesNothing(t *testing.T) {
	got, _ := threeClusters().ImportFor("east", []Export{exportOf("west", 1, withPorts(tcp("http", 0))), exportOf("east", 2)})
	if !slices.Equal(got.SourceClusters, []string{"east"}) || len(got.Ports)+len(got.Conflicts) > 0 {
		t.Errorf("got %+v, want east's export alone", got)
	}
}

func TestCheckAliases(t *testing.T) {
	var many []string
	for i := range maxAliases {
		many = append(many, fmt.Sprintf("n%d.corp.example", i))
	}
	for _, tc := range []struct {
		name, alias string
		older       []string
		reason      string
	}{
		{"a name in a domain passes", "db.corp.example", nil, ""},
		{"and so does the domain", "corp.example", nil, ""},
		{"a domain ends at a dot", "db.notcorp.example", nil, "AliasRefused"},
		{"Skein's zones are never allowed", "db.bank.svc.clusterset.local", nil, "AliasRefused"},
		{"older exports fill the limit first", "db.corp.example", many, "TooManyAliases"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := threeClusters().CheckAliases(exportOf("east", 2, withAliases(tc.alias)), []Export{exportOf("west", 1, withAliases(tc.older...))})
			saying := ""
			if tc.reason != "" {
				saying = tc.alias
			}
			wantProblem(t, got, tc.reason, saying)
		})
	}
}
