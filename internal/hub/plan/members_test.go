package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestNoWorkerStarvesAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := slice("s", 0, "10.1.0.0/16")
		s.Spec.Clusters = nil
		for i := range rapid.IntRange(1, 16).Draw(t, "members") {
			s.Spec.Clusters = append(s.Spec.Clusters, fmt.Sprint("c", i))
		}
		p := project(nil, s)
		for _, name := range rapid.Permutation(s.Spec.Clusters).Draw(t, "arrivals") {
			p.Clusters[name] = new(cluster(name))
			p.Clusters[name].Status.Slices = []v1alpha1.SliceReport{{Name: "s", WantBlocks: rapid.Int32Range(0, 256).Draw(t, "wants")}}
			settle(p)
			if held := p.Slices[0].Status.Blocks.Held; len(held[name]) == 0 || len(held[name]) > 8 {
				t.Fatalf("%s holds %d of 16 blocks: %v", name, len(held[name]), held)
			}
		}
	})
}

func TestAClusterThatUsesTheWholePoolHoldsUpOnlyItsOwnSlices(t *testing.T) {
	p := project(append(both(), cluster("wide", "10.0.0.0/8")), slice("s", 0, ""))
	if settle(p); len(p.Slices[0].Status.Blocks.Held) != 2 {
		t.Errorf("got %+v", p.Slices[0].Status)
	}
}

func TestMembersOfAFullSliceStay(t *testing.T) {
	s := slice("s", 0, "10.1.0.0/16")
	s.Spec.Clusters, s.Spec.MaxClusters = []string{"*"}, 2
	p := project(both(), s)
	settle(p)
	p.Clusters["alpha"] = new(cluster("alpha"))
	problem := settle(p)["s"]
	wantProblem(t, &problem, "TooManyClusters", "cluster alpha is left out")
	if held := p.Slices[0].Status.Blocks.Held; len(held["east"]) != 1 || len(held["west"]) != 1 {
		t.Errorf("got %v", held)
	}
}

func TestTheClosestEntryHoldsANamespace(t *testing.T) {
	p := project(both(),
		slice("wide", 1, "10.1.0.0/16", "team-*", "team-a-db", "team-east"),
		slice("narrow", 2, "10.2.0.0/16", "team-a*"),
		slice("exact", 3, "10.3.0.0/16", "team-a-web", "team-*"))
	p.Slices[0].Spec.NamespaceIsolationProfile.ApplicationNamespaces[2].Clusters = []string{"east"}
	settle(p)
	for _, tc := range []struct {
		cluster, namespace string
		want               []string
	}{
		{"east", "team-b", []string{"wide"}},
		{"east", "team-a", []string{"narrow"}},
		{"east", "team-a-web", []string{"exact"}},
		{"east", "team-a-db", []string{"wide"}},
		{"east", "team-east", []string{"wide"}},
		{"west", "team-east", nil},
		{"east", "team", nil},
	} {
		var got []string
		for _, s := range p.Slices {
			if order := p.SliceOrder(s, tc.cluster); order.Holds(tc.namespace) {
				got = append(got, s.Name)
			}
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s in %s is held by %v, want %v", tc.namespace, tc.cluster, got, tc.want)
		}
	}
}

func TestAnOrderCarriesAccessAndIsolation(t *testing.T) {
	p := project(both(), slice("s", 0, "", "shop"))
	s := p.Slices[0]
	s.Spec.Access, s.Spec.NamespaceIsolationProfile.IsolationEnabled = v1alpha1.AccessAll, true
	s.Spec.NamespaceIsolationProfile.AllowedNamespaces = []v1alpha1.ApplicationNamespace{{Namespace: "mon-*", Clusters: []string{"*"}}, {Namespace: "edge", Clusters: []string{"west"}}}
	settle(p)
	want := v1alpha1.WorkerSliceConfigSpec{Namespaces: []string{"shop"}, Access: v1alpha1.AccessAll, Isolation: &v1alpha1.Isolation{AllowedNamespaces: []string{"mon-*"}}}
	if diff := cmp.Diff(want, p.SliceOrder(s, "east")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNodeIPsDecideWhereAGatewayIsReached(t *testing.T) {
	reported := []v1alpha1.LaneEndpoint{{Lane: 0, Endpoint: "10.0.0.1:51900"}, {Lane: 1, Endpoint: "10.0.0.2:51901"}}
	for _, tc := range []struct{ nodeIPs, want []string }{
		{nil, []string{"10.0.0.1:51900", "10.0.0.2:51901"}},
		{[]string{"10.0.0.2", "10.0.0.1"}, []string{"10.0.0.1:51900", "10.0.0.2:51901"}},
		{[]string{"192.0.2.1"}, []string{"192.0.2.1:51900", "192.0.2.1:51901"}},
		{[]string{"192.0.2.1", "2001:db8::2"}, []string{"192.0.2.1:51900", "[2001:db8::2]:51901"}},
	} {
		if got := reachedAt(reported, tc.nodeIPs); got[0].Endpoint != tc.want[0] || got[1].Endpoint != tc.want[1] {
			t.Errorf("with %v: got %+v, want %v", tc.nodeIPs, got, tc.want)
		}
	}
}
