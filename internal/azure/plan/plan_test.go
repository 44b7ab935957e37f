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
