package plan

import "testing"

func TestStanding(t *testing.T) {
	for _, tc := range []struct {
		name string
		in   Title
		want Standing
	}{
		{"what does not exist is free", Title{}, Ours},
		{"unless another object has claimed it", Title{Rival: true}, Held},
		{"a stranger's resource is left alone", Title{Exists: true}, Unowned},
		{"unless it may be adopted", Title{Exists: true, Adopt: true}, Ours},
		{"a claim owns a type that has no tags", Title{Exists: true, Claimed: true}, Ours},
		{"the tag owns when status is lost", Title{Exists: true, Tag: "me"}, Ours},
		{"another's tag beats a claim and adoption", Title{Exists: true, Tag: "them", Claimed: true, Adopt: true}, Held},
		{"but not adoption from that owner", Title{Exists: true, Tag: "them", AdoptFrom: "them"}, Ours},
		{"which works once", Title{Exists: true, Tag: "them", AdoptFrom: "them", Written: true}, Held},
		{"what was taken over is not made again", Title{Ceded: true}, Held},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.in.Mine = "me"; tc.in.Standing() != tc.want {
				t.Errorf("%+v stands as %v, want %v", tc.in, tc.in.Standing(), tc.want)
			}
		})
	}
}

func TestLineage(t *testing.T) {
	for _, tc := range []struct {
		name string
		in   Lineage
		held bool
	}{
		{"an unowned parent forbids nothing", Lineage{Exists: true}, false},
		{"nor does one of this cluster", Lineage{Exists: true, Tag: "east/infra/net"}, false},
		{"a new child may be made in another's parent", Lineage{Tag: "west/a/net"}, false},
		{"and stays its maker's", Lineage{Exists: true, Claimed: true, Tag: "west/a/net", Before: "west/a/net"}, false},
		{"even if the parent moves within its cluster", Lineage{Exists: true, Claimed: true, Tag: "west/b/net", Before: "west/a/net"}, false},
		{"a child in another's parent is not adopted", Lineage{Exists: true, Tag: "west/a/net"}, true},
		{"unless that owner is named", Lineage{Exists: true, Tag: "west/a/net", AdoptFrom: "west/a/net"}, false},
		{"a child goes with a parent that is taken over", Lineage{Exists: true, Claimed: true, Tag: "west/a/net", Before: "east/a/net", AdoptFrom: "west/a/net"}, true},
		{"or adopted", Lineage{Exists: true, Claimed: true, Tag: "west/a/net"}, true},
		{"and is not made again", Lineage{Claimed: true, Tag: "west/a/net", Before: "east/a/net"}, true},
		{"a parent that comes here takes nothing", Lineage{Exists: true, Claimed: true, Tag: "east/a/net", Before: "west/a/net"}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.in.Mine = "east/a/sub"; tc.in.Held() != tc.held {
				t.Errorf("%+v is held: %v, want %v", tc.in, tc.in.Held(), tc.held)
			}
		})
	}
}

func TestNext(t *testing.T) {
	for _, tc := range []struct {
		name string
		in   Snapshot
		want Step
	}{
		{"what is absent is created", Snapshot{}, Create},
		{"a second pass writes nothing", Snapshot{State: Settled}, Rest},
		{"a new signature is written", Snapshot{State: Settled, Changed: true}, Update},
		{"so is drift", Snapshot{State: Settled, Drifted: true}, Update},
		{"and a resource that has failed since", Snapshot{State: Failed}, Update},
		{"another's is never written", Snapshot{Standing: Held, State: Settled, Changed: true}, Refuse},
		{"a busy resource is waited for", Snapshot{State: Busy, Changed: true}, Wait},
		{"so is a write whose token was lost", Snapshot{State: Busy, Write: Landed}, Wait},
		{"which is not begun twice", Snapshot{State: Settled, Write: Landed, Changed: true}, Record},
		{"unless nothing shows that it arrived", Snapshot{State: Settled, Write: Doubtful}, Update},
		{"a 404 just after success is waited out", Snapshot{Write: Succeeded}, Wait},
		{"a write that left the resource failed is no success", Snapshot{State: Failed, Write: Succeeded}, Fail},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := Next(tc.in); got != tc.want {
				t.Errorf("Next(%+v) = %v, want %v", tc.in, got, tc.want)
			}
		})
	}
}
