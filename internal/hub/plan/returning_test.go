package plan

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-project/skein/api/v1alpha1"
)

// comeBack gives a project a returning worker that holds one block of the system slice and some of slice s.
func comeBack(p Project, name, peer, systemBlock string, blocks ...string) {
	c := new(cluster(name))
	c.UID = "uid"
	c.Status = TakeReport(c, v1alpha1.WorkerReportSpec{HubID: "earlier", Peers: []string{peer}, Slices: []v1alpha1.SliceReport{
		{Name: "s", Subnet: "10.200.0.0/19", Blocks: blocks},
		{Name: "system", Subnet: "10.200.96.0/19", Blocks: []string{systemBlock}},
	}}, at(0).Time)
	p.Clusters[name] = c
}

func TestAWipedHubGivesBackWhatWorkersHold(t *testing.T) {
	p := project([]v1alpha1.Cluster{cluster("new")}, slice("other", 0, ""), slice("s", 1, "", "shop"))
	comeBack(p, "east", "west", "10.200.96.64/27", "10.200.8.0/23", "10.200.2.0/23")
	problems := settle(p)
	wantProblem(t, p.Awaiting("east", at(1).Time), "AwaitingPeers", "peer west")
	if problems["other"].Reason != "AwaitingPeers" || len(p.Status.SystemBlocks.Held["new"]) > 0 {
		t.Errorf("addresses were chosen while west might hold them: %+v", p.Status)
	}
	if got := p.Awaiting("east", at(0).Add(ReturnPatience)); got != nil {
		t.Errorf("the wait has no end: %+v", got)
	}

	comeBack(p, "west", "east", "10.200.96.0/27", "10.200.0.0/23")
	wantProblem(t, p.Awaiting("east", at(1).Time), "AwaitingPeers", "cluster west has not been given back")
	settle(p)
	want := map[string][]string{"east": {"10.200.8.0/23", "10.200.2.0/23"}, "west": {"10.200.0.0/23"}}
	if diff := cmp.Diff(want, p.slice("s").Status.Blocks.Held); diff != "" {
		t.Errorf("blocks (-want +got):\n%s", diff)
	}
	if got := p.Awaiting("east", at(1).Time); got != nil || p.slice("other").Status.Subnet == "" {
		t.Errorf("everyone is back, and yet: %+v, %+v", got, p.Status)
	}
	p.Slices = p.Slices[:1]
	wantProblem(t, p.Awaiting("east", at(1).Time), "AwaitingPeers", "slice s does not exist")
}

func TestAWorkersWordOutweighsOnlyARecordThatNobodyUses(t *testing.T) {
	for _, tc := range []struct {
		name         string
		westReported bool
		subnet       string
	}{
		{"a record that a member uses stays", true, "10.200.32.0/19"},
		{"one that nobody vouches for gives way", false, "10.200.0.0/19"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := project(both(), slice("s", 0, ""))
			settle(p)
			p.Clusters["west"].Status.Reported = tc.westReported
			comeBack(p, "east", "west", "10.200.96.64/27", "10.200.2.0/23")
			if settle(p); p.Slices[0].Status.Subnet != tc.subnet {
				t.Errorf("got %+v, want subnet %s", p.Status.Subnets, tc.subnet)
			}
		})
	}
}

func TestAReturningWorkerTakesNoBlockThatIsInUse(t *testing.T) {
	p := project(both(), slice("s", 0, "10.200.0.0/19"))
	settle(p)
	wests := p.Slices[0].Status.Blocks.Held["west"]
	comeBack(p, "east", "west", "10.200.96.64/27", wests...)
	settle(p)
	if held := p.Slices[0].Status.Blocks.Held; !cmp.Equal(held["west"], wests) || len(held["east"]) != 1 || cmp.Equal(held["east"], wests) {
		t.Errorf("got %v; want west to keep %v, and east to get another", held, wests)
	}
}

func TestAWorkerReturnsOncePerHubID(t *testing.T) {
	c := new(cluster("east"))
	c.UID = "uid"
	report := func(hubID string) bool {
		c.Status = TakeReport(c, v1alpha1.WorkerReportSpec{HubID: hubID}, time.Now())
		return returning(c)
	}
	got := []bool{report("earlier"), report("earlier"), report("uid"), report("earlier")}
	c.Annotations = map[string]string{v1alpha1.AnnotationRejoin: "1"}
	if diff := cmp.Diff([]bool{true, true, false, false, true}, append(got, report("uid"))); diff != "" {
		t.Errorf("returning (-want +got):\n%s", diff)
	}
}
