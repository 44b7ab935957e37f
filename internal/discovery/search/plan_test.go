package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/handshake"
)

// newcomer is a snapshot in which north has proved a valid token to a SearchDomain with autojoin.
func newcomer() snapshot {
	now := time.Unix(1e9, 0)
	return snapshot{
		domain: &v1alpha1.SearchDomain{Spec: v1alpha1.SearchDomainSpec{Autojoin: true}}, project: "demo", now: now,
		clusters: map[string]*v1alpha1.Cluster{},
		tokens:   map[string]*v1alpha1.JoinToken{"key": {Spec: v1alpha1.JoinTokenSpec{Expires: metav1.NewTime(now.Add(time.Second))}}},
		sightings: []sighting{{
			target: "north.test", address: netip.MustParseAddrPort("192.0.2.1:7948"),
			Identity: handshake.Identity{ID: "id", Name: "north", TokenKey: "key"},
		}},
	}
}

type edits []func(*snapshot)

func hasCluster(id string) func(*snapshot) {
	return func(s *snapshot) {
		s.clusters["north"] = &v1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: "north", UID: "uid", Annotations: map[string]string{v1alpha1.AnnotationDiscoveryID: id}},
			Status:     v1alpha1.ClusterStatus{SecretName: "credential"},
		}
	}
}

func holds(project, hubID string) func(*snapshot) {
	return func(s *snapshot) {
		s.sightings[0].Held = handshake.Membership{Project: project, Cluster: "north", HubID: hubID}
	}
}

func approves(name, id string) func(*snapshot) {
	return func(s *snapshot) {
		s.domain.Spec = v1alpha1.SearchDomainSpec{Approved: []v1alpha1.ApprovedCluster{{Name: name, ID: id}}}
	}
}

func fails(id string, err error) func(*snapshot) {
	return func(s *snapshot) { s.sightings[0].Identity, s.sightings[0].err = handshake.Identity{ID: id}, err }
}

func TestPlan(t *testing.T) {
	var (
		ours     = hasCluster("id")
		expires  = func(s *snapshot) { s.now = s.now.Add(time.Second) }
		revoked  = func(s *snapshot) { clear(s.tokens) }
		deleted  = func(s *snapshot) { s.clusters["north"].DeletionTimestamp = &metav1.Time{Time: s.now} }
		reported = func(s *snapshot) { s.clusters["north"].Status.Reported = true }
		noRecord = func(s *snapshot) { s.sightings = nil }
		unasked  = func(s *snapshot) { s.sightings[0] = sighting{target: "north.test"} }
		wasThere = func(s *snapshot) {
			s.domain.Status.Targets = []v1alpha1.SearchTarget{{Name: "north.test", Cluster: "north", ID: "id", State: v1alpha1.TargetJoined}}
		}
	)
	for _, tc := range []struct {
		name  string
		edits edits
		want  string
	}{
		{"autojoin admits", nil, "Joining admit"},
		{"a name approves", edits{approves("north", "")}, "Joining admit"},
		{"an ID approves in any case", edits{approves("north", " ID ")}, "Joining admit"},
		{"another's name does not", edits{approves("south", "id")}, "AwaitingApproval"},
		{"another's ID does not", edits{approves("north", "other")}, "AwaitingApproval"},
		{"approval does not replace a token", edits{approves("north", "id"), revoked}, "UnknownToken"},
		{"a token ends at its time", edits{expires}, "TokenExpired"},
		{"a spent token admits nobody", edits{func(s *snapshot) { s.sightings[0].Spent = true }}, "TokenSpent"},
		{"a Cluster with its ID is owed", edits{ours}, "Joining deliver"},
		{"but not before it has a Secret", edits{ours, func(s *snapshot) { s.clusters["north"].Status.SecretName = "" }}, "Joining"},
		{"nor once the token is revoked", edits{ours, revoked}, "UnknownToken"},
		{"nor twice for one token", edits{ours, reported}, "TokenSpent"},
		{"though again for a newer one", edits{ours, reported, func(s *snapshot) { s.tokens["key"].CreationTimestamp.Time = s.now }}, "Joining deliver"},
		{"nor while it is deleted", edits{ours, deleted}, "Leaving"},
		{"a Cluster with another ID is not its own", edits{hasCluster("other")}, "NameTaken"},
		{"nor is one with none", edits{hasCluster("")}, "NameTaken"},
		{"a member needs no token", edits{ours, holds("demo", "uid"), revoked}, "Joined member"},
		{"a member may have joined by hand", edits{hasCluster(""), holds("demo", "uid-rejoined")}, "Joined member"},
		{"a member outlasts a restore", edits{ours, holds("demo", "earlier")}, "Joined member"},
		{"a namesake on another hub is no member", edits{hasCluster("other"), holds("demo", "foreign")}, "JoinedElsewhere"},
		{"nor is a stranger who knows the Cluster's UID", edits{hasCluster("other"), holds("demo", "uid"), revoked}, "JoinedElsewhere"},
		{"nor is one in another project", edits{ours, holds("other", "uid")}, "JoinedElsewhere"},
		{"a deleted Cluster is not made again", edits{holds("demo", "uid")}, "JoinedElsewhere"},
		{"a relayed proof gets nothing", edits{ours, fails("id", handshake.ErrBadProof)}, "BadProof"},
		{"a silent member stays", edits{ours, wasThere, fails("", handshake.ErrSilent)}, "Unreachable member"},
		{"a member without records stays", edits{ours, wasThere, noRecord}, "Vanished"},
		{"so does a silent one that joined by hand", edits{hasCluster(""), wasThere, fails("", handshake.ErrSilent)}, "Unreachable member"},
		{"and one that joined by hand and has no records", edits{hasCluster(""), wasThere, noRecord}, "Vanished"},
		{"but not one that never had its credential", edits{ours, wasThere, noRecord, func(s *snapshot) { s.domain.Status.Targets[0].State = "Joining" }}, ""},
		{"until its Cluster goes", edits{wasThere, noRecord}, ""},
		{"an impostor does not hide a member", edits{ours, wasThere, fails("other", handshake.ErrWrongHub)}, "WrongHub, Vanished"},
		{"a member may move", edits{ours, wasThere, holds("demo", "uid"), func(s *snapshot) { s.sightings[0].target = "new.test" }}, "Joined member"},
		{"a new target is being asked", edits{unasked}, "Asking"},
		{"a restart keeps the last word", edits{ours, wasThere, unasked}, "Joined member"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newcomer()
			for _, edit := range tc.edits {
				edit(&s)
			}
			verdicts := plan(s)
			if got := describe(verdicts); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if _, err := report(&s.domain.Status, verdicts, nil); err != nil {
				t.Fatal(err)
			}
			if again := plan(s); fmt.Sprint(again) != fmt.Sprint(verdicts) {
				t.Errorf("a second pass turns %+v into %+v", verdicts, again)
			}
		})
	}
}

func describe(verdicts []verdict) string {
	var all []string
	for _, v := range verdicts {
		switch {
		case v.admit:
			v.State += " admit"
		case v.owed != nil:
			v.State += " deliver"
		case v.member:
			v.State += " member"
		}
		all = append(all, v.State)
	}
	return strings.Join(all, ", ")
}

func TestTheLargestStatusFitsInEtcdAndIsPlainText(t *testing.T) {
	s, hostile := newcomer(), strings.Repeat("<\x1b\"\\\u202e", 500)
	s.sightings = nil
	for i := range maxLines {
		s.sightings = append(s.sightings, sighting{
			target: fmt.Sprint(i, hostile), err: errors.New(hostile), address: netip.MustParseAddrPort("[2001:db8:ffff:ffff:ffff:ffff:ffff:ffff]:65535"),
			Identity: handshake.Identity{ID: strings.Repeat("i", 32), Name: strings.Repeat("n", 63)},
		})
	}
	if _, err := report(&s.domain.Status, plan(s), nil); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(s.domain.Status)
	if err != nil || len(text) > 1200<<10 || strings.ContainsAny(string(text), "\\\u202e") {
		t.Errorf("the status has %d bytes, and starts %.300s (%v)", len(text), text, err)
	}
}
