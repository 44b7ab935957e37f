package plan

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

func at(second int64) metav1.Time { return metav1.NewTime(time.Unix(second, 0)) }

func cluster(name string, ranges ...string) v1alpha1.Cluster {
	return v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1alpha1.ClusterStatus{Reported: true, Ranges: ranges}}
}

// slice has the members east and west, and the given namespaces.
func slice(name string, created int64, subnet v1alpha1.Subnet, namespaces ...v1alpha1.Name) v1alpha1.SliceConfig {
	s := v1alpha1.SliceConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: at(created)},
		Spec:       v1alpha1.SliceConfigSpec{Clusters: []v1alpha1.Name{"east", "west"}, SliceSubnet: subnet, MaxClusters: 16},
	}
	for _, namespace := range namespaces {
		s.Spec.NamespaceIsolationProfile.ApplicationNamespaces = append(s.Spec.NamespaceIsolationProfile.ApplicationNamespaces, v1alpha1.ApplicationNamespace{Namespace: namespace})
	}
	return s
}

func project(clusters []v1alpha1.Cluster, slices ...v1alpha1.SliceConfig) Project {
	return NewProject(&v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: "demo"}, Spec: v1alpha1.ProjectSpec{SubnetPool: "10.200.0.0/17"}}, clusters, slices)
}

func both() []v1alpha1.Cluster { return []v1alpha1.Cluster{cluster("east"), cluster("west")} }

// settle saves every decision, as the controllers would, and returns each slice's problem.
func settle(p Project) map[string]Problem {
	p.Status.Subnets, p.Status.SystemBlocks, _ = p.Subnets()
	problems := map[string]Problem{}
	for _, s := range p.Slices {
		var problem *Problem
		if s.Status, problem = p.Slice(s); problem != nil {
			problems[s.Name] = *problem
		}
	}
	return problems
}

func TestSlice(t *testing.T) {
	unreported := both()
	unreported[0].Status.Reported = false
	for _, tc := range []struct {
		name           string
		p              Project
		subnet         string
		members        int
		reason, saying string
	}{
		{"a named subnet is used", project(both(), slice("s", 0, "10.1.0.0/16")), "10.1.0.0/16", 2, "MemberPending", "not set up"},
		{"a chosen subnet follows the system slice's", project(both(), slice("s", 0, "")), "10.200.32.0/19", 2, "MemberPending", ""},
		{"a chosen subnet avoids members' ranges", project([]v1alpha1.Cluster{cluster("east", "10.200.40.1/32"), cluster("west")}, slice("s", 0, "")), "10.200.64.0/19", 2, "MemberPending", ""},
		{"the older slice gets a contested subnet", project(both(), slice("s", 2, "10.1.0.0/16"), slice("z", 1, "10.1.128.0/17")), "", 0, "SubnetOverlap", "slice z"},
		{"a member whose ranges overlap gets no block", project([]v1alpha1.Cluster{cluster("east", "10.1.2.0/24"), cluster("west")}, slice("s", 0, "10.1.0.0/16")), "10.1.0.0/16", 1, "SubnetOverlap", "10.1.2.0/24"},
		{"a missing member holds up no other", project(both()[1:], slice("s", 0, "10.1.0.0/16")), "10.1.0.0/16", 1, "MemberMissing", "skein join east"},
		{"a member gets no block before its ranges are known", project(unreported, slice("s", 0, "10.1.0.0/16")), "10.1.0.0/16", 1, "MemberPending", "not reported"},
		{"an empty pool says so", project(both(), slice("s", 2, ""), slice("z", 1, "10.200.0.0/17")), "", 0, "PoolExhausted", "subnetPool"},
		{"the older slice gets a contested namespace", project(both(), slice("s", 2, "10.1.0.0/16", "shop"), slice("z", 1, "", "shop")), "10.1.0.0/16", 2, "NamespaceTaken", "slice z"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			problem := settle(tc.p)["s"]
			got := tc.p.Slices[len(tc.p.Slices)-1].Status
			if got.Subnet != tc.subnet || len(got.Blocks.Held) != tc.members || problem.Reason != tc.reason || !strings.Contains(problem.Message, tc.saying) {
				t.Errorf("got %+v, %+v; want subnet %q, %d members, and %s saying %q", got, problem, tc.subnet, tc.members, tc.reason, tc.saying)
			}
		})
	}
}

func TestHoldersKeepWhatTheyHave(t *testing.T) {
	p := project(both(), slice("old", 1, "10.1.0.0/16"), slice("new", 2, "10.2.0.0/16", "shop"))
	settle(p)
	old, holder := p.Slices[0], p.Slices[1]
	west := holder.Status.Blocks.Held["west"]

	old.Spec.NamespaceIsolationProfile = holder.Spec.NamespaceIsolationProfile
	holder.Spec.Clusters = []v1alpha1.Name{"north", "west"}
	p.Clusters["north"] = new(cluster("north"))
	p.Clusters["west"].Status.Ranges = []string{"10.2.0.1/32"}
	problems := settle(p)

	if problems["old"].Reason != "NamespaceTaken" || len(holder.Status.Namespaces) != 1 {
		t.Errorf("the older slice took a held namespace: %+v", problems)
	}
	want := map[string][]string{"west": west, "north": {"10.2.32.0/20"}} // not east's freed block
	if diff := cmp.Diff(want, holder.Status.Blocks.Held); diff != "" {
		t.Errorf("blocks (-want +got):\n%s", diff)
	}
}

func TestASliceIsReadyWhenEveryMemberSaysSo(t *testing.T) {
	p := project(both(), slice("s", 0, "10.1.0.0/16"))
	report := func(name string, want int32, problem string) {
		p.Clusters[name].Status.Slices = []v1alpha1.SliceReport{{Name: "s", Blocks: p.Slices[0].Status.Blocks.Held[name], WantBlocks: want, Problem: problem}}
	}
	settle(p)
	report("east", 2, "")
	report("west", 1, "a node is down")
	settle(p)
	if got := p.Slices[0].Status.Blocks.Held["east"]; len(got) != 2 {
		t.Errorf("east asked for two blocks and holds %v", got)
	}
	report("east", 2, "")
	if got := settle(p)["s"]; got.Message != "in cluster west, a node is down" {
		t.Errorf("got %+v, want west's problem", got)
	}
	report("west", 1, "")
	if got := settle(p); len(got) > 0 {
		t.Errorf("got %+v, want no problem", got)
	}
}

func TestCheckReport(t *testing.T) {
	key := func(fill string) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(fill, 32))) }
	p := project(both())
	p.Clusters["east"].Status.Gateways = []v1alpha1.LaneEndpoint{{PublicKey: key("e")}}
	p.Clusters["west"].Status.Gateways = []v1alpha1.LaneEndpoint{{PublicKey: key("w")}}
	for _, tc := range []struct{ name, key, endpoint, saying string }{
		{"its own key passes", key("w"), "192.0.2.1:51900", ""},
		{"another cluster's key is refused", key("e"), "192.0.2.1:51900", "belongs to cluster east"},
		{"and so is another spelling of it", strings.Replace(key("e"), "U=", "V=", 1), "192.0.2.1:51900", "no WireGuard public key"},
		{"a loopback endpoint is refused", key("w"), "127.0.0.1:51900", "endpoint"},
		{"a link-local endpoint is refused", key("w"), "169.254.1.1:51900", "endpoint"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := p.CheckReport("west", v1alpha1.WorkerReportSpec{Gateways: []v1alpha1.LaneEndpoint{{PublicKey: tc.key, Endpoint: tc.endpoint}}})
			if (got == nil) != (tc.saying == "") || got != nil && !strings.Contains(got.Message, tc.saying) {
				t.Errorf("got %+v, want %q", got, tc.saying)
			}
		})
	}
}

func TestAReportFromBeforeARejoinIsNoReturn(t *testing.T) {
	p := project(both())
	west := p.Clusters["west"]
	west.UID = "uid"
	before := v1alpha1.WorkerReportSpec{HubID: HubID(west), For: HubID(west)}
	west.Annotations = map[string]string{v1alpha1.AnnotationRejoin: "1"}
	if got := p.CheckReport("west", before); got == nil || got.Reason != "NotJoined" {
		t.Errorf("got %+v, want NotJoined", got)
	}
	if got := p.CheckReport("west", v1alpha1.WorkerReportSpec{HubID: before.HubID, For: HubID(west)}); got != nil {
		t.Errorf("a report with the new credential is refused: %+v", got)
	}
}
