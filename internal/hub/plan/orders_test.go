package plan

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// settledSlice is a slice whose members hold their blocks and namespaces.
func settledSlice(name string, members []string, namespaces ...string) v1alpha1.SliceConfig {
	s := v1alpha1.SliceConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SliceConfigSpec{AliasDomains: []string{"Corp.Example.", "local"}}}
	s.Status = v1alpha1.SliceConfigStatus{Subnet: "subnet of " + name, Namespaces: namespaces, Blocks: blockEach(name, members...)}
	for _, namespace := range namespaces {
		profile := &s.Spec.NamespaceIsolationProfile
		profile.ApplicationNamespaces = append(profile.ApplicationNamespaces, v1alpha1.ApplicationNamespace{Namespace: namespace})
	}
	return s
}

func blockEach(slice string, members ...string) v1alpha1.Allocations {
	record := v1alpha1.Allocations{Held: map[string][]string{}}
	for _, name := range members {
		record.Held[name] = []string{name + " in " + slice}
	}
	return record
}

// threeClusters has east, west and north. The records still name south, which was deleted.
func threeClusters() *Planner {
	project := &v1alpha1.Project{Status: v1alpha1.ProjectStatus{SystemBlocks: blockEach("system", "east", "west", "north", "south")}}
	var clusters []v1alpha1.Cluster
	for _, name := range []string{"east", "west", "north"} {
		clusters = append(clusters, v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return NewPlanner(NewProject(project, clusters, []v1alpha1.SliceConfig{
		settledSlice("s", []string{"east", "west", "south"}, "shop", "team-*"),
		settledSlice("z", []string{"west"}, "team-bank"),
	}))
}

func exportOf(cluster string, made int64, edits ...func(*Export)) Export {
	e := Export{Cluster: cluster, Name: "web.shop"}
	e.ServiceDefinition = v1alpha1.ServiceDefinition{SliceName: "s", ServiceNamespace: "shop", ServiceName: "web", Type: mcsv1beta1.ClusterSetIP}
	e.ExportedAt = metav1.NewTime(time.Unix(made, 0))
	for _, edit := range edits {
		edit(&e)
	}
	return e
}

func TestOrdersHoldOnlyWhatAClusterMayKnow(t *testing.T) {
	p := threeClusters()
	want := v1alpha1.WorkerSliceConfigSpec{
		SliceSubnet: "subnet of s", Blocks: []string{"east in s"}, Peers: map[string][]string{"west": {"west in s"}},
		Namespaces: []string{"shop", "team-*"}, Except: []string{"team-bank"},
	}
	if got, _ := p.SliceFor("east", "s"); !cmp.Equal(want, got) {
		t.Errorf("east's slice (-want +got):\n%s", cmp.Diff(want, got))
	}
	if got := p.SlicesOf("north"); !slices.Equal(got, []string{"system"}) {
		t.Errorf("north is in %v", got)
	}
	for peer, want := range map[string]bool{"north": true, "east": false, "south": false} {
		if _, got := p.GatewayFor("east", peer); got != want {
			t.Errorf("east has a gateway for %s: %v", peer, got)
		}
	}
	exports := []Export{exportOf("north", 0), exportOf("south", 0), exportOf("west", 1)}
	if got, _ := p.ImportFor("east", exports); !slices.Equal(got.SourceClusters, []string{"west"}) {
		t.Errorf("east imports from %v; want members only", got.SourceClusters)
	}
	if got, ok := p.ImportFor("north", exports); ok {
		t.Errorf("north, in no slice, imports %+v", got)
	}
	if got := p.CutInto([]string{"team-x"}); len(got) != 1 || got[0].Name != "s" {
		t.Errorf("team-x cuts into %v", got)
	}
}

func TestStanding(t *testing.T) {
	for _, tc := range []struct {
		name          string
		index, lease  Position
		fresh         bool
		first, frozen bool
		next          int64
	}{
		{"a new worker needs no Lease", Position{}, Position{}, false, true, false, 1},
		{"a worker with serial 0 has no orders", Position{}, Position{"now", 0}, false, true, false, 1},
		{"an earlier hub's serial does not count", Position{}, Position{"then", 9}, false, true, false, 1},
		{"joining again thaws a restored hub", Position{"then", 3}, Position{"then", 9}, false, true, false, 4},
		{"a Lease from before the start proves nothing", Position{"now", 3}, Position{"now", 3}, false, false, true, 4},
		{"a worker may lag", Position{"now", 3}, Position{"now", 2}, true, false, false, 4},
		{"a worker that is ahead freezes its orders", Position{"now", 3}, Position{"now", 4}, true, false, true, 5},
		{"a missing index continues from the Lease", Position{}, Position{"now", 7}, true, false, false, 8},
		{"but only from a fresh one", Position{}, Position{"now", 7}, false, false, true, 8},
		{"a serial never wraps", Position{"now", math.MaxInt64}, Position{}, true, false, false, math.MaxInt64},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := Standing{HubID: "now", Index: tc.index, Lease: tc.lease, Fresh: tc.fresh}
			if s.First() != tc.first || s.Frozen() != tc.frozen || s.NextSerial() != tc.next {
				t.Errorf("got first %v, frozen %v, next %d", s.First(), s.Frozen(), s.NextSerial())
			}
		})
	}
}

func TestAwaitingExports(t *testing.T) {
	returned := metav1.NewTime(time.Unix(1000, 0))
	for _, tc := range []struct {
		name    string
		cluster string
		exports []Export
		after   time.Duration
		want    bool
	}{
		{"a peer's announced export is awaited", "east", nil, 0, true},
		{"and so is a worker's own", "west", nil, 0, true},
		{"but not by a worker that shares no slice", "north", nil, 0, false},
		{"nor for ever", "east", nil, ReturnPatience, false},
		{"its arrival ends the wait", "east", []Export{exportOf("west", 0)}, 0, false},
		{"unless the slice lacks its namespace", "east", []Export{exportOf("west", 0, inNamespace("cart"))}, 0, true},
		{"an invalid one holds up nothing", "east", []Export{exportOf("west", 0, withPorts(mcsv1beta1.ServicePort{}))}, 0, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := threeClusters()
			for name, slice := range map[string]string{"east": "s", "west": "s", "north": "other"} {
				p.Clusters[name].Status = v1alpha1.ClusterStatus{ReturnedAt: &returned, Slices: []v1alpha1.SliceReport{{Name: "system"}, {Name: slice}}}
			}
			p.Clusters["west"].Status.Exports = 1
			if got := p.AwaitingExports(tc.cluster, tc.exports, returned.Add(tc.after)); got != tc.want {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAListingForgetsItsHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got Listing
		model := map[string]Digest{}
		name := rapid.StringMatching("[a-e]")
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				name := name.Draw(t, "name")
				digest := DigestOf("", name, rapid.IntRange(0, 2).Draw(t, "spec"))
				if got.Put(name, digest) != (model[name] == digest) {
					t.Fatal("Put is wrong about what it changed")
				}
				model[name] = digest
			},
			"drop": func(t *rapid.T) {
				name := name.Draw(t, "name")
				got.Drop(name)
				delete(model, name)
			},
			"": func(t *rapid.T) {
				var want Digest
				for _, digest := range model {
					want = want.With(digest)
				}
				if got.Digest() != want || !slices.Equal(got.Names(), slices.Sorted(maps.Keys(model))) {
					t.Fatalf("got %+v, want %v", got, model)
				}
			},
		})
	})
}
