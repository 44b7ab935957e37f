package search

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/handshake"
	"github.com/skein-project/skein/internal/wire"
)

// The states of a target, besides those that the API names.
const (
	stateAsking          = "Asking"
	stateBadRecords      = "BadRecords"
	stateRefused         = "Refused"
	stateUnreachable     = "Unreachable"
	stateNotSkein        = "NotSkein"
	stateBadProof        = "BadProof"
	stateWrongHub        = "WrongHub"
	stateOtherProject    = "OtherProject"
	stateWorkerFailed    = "WorkerFailed"
	stateUnknownToken    = "UnknownToken"
	stateTokenExpired    = "TokenExpired"
	stateTokenSpent      = "TokenSpent"
	stateJoinedElsewhere = "JoinedElsewhere"
	stateNameTaken       = "NameTaken"
	stateLeaving         = "Leaving"
	stateVanished        = "Vanished"
)

// staysJoined starts the message of a joined cluster with which something is wrong.
const staysJoined = "the cluster stays joined; "

// snapshot is all that a decision about one SearchDomain depends on.
type snapshot struct {
	domain    *v1alpha1.SearchDomain
	project   string
	sightings []sighting
	clusters  map[string]*v1alpha1.Cluster   // by name
	tokens    map[string]*v1alpha1.JoinToken // by public key
	now       time.Time
}

// sighting is the latest that is known of a target.
type sighting struct {
	target string
	// badRecords says why DNS gives no address. Otherwise, until the first call has ended, the rest is zero.
	badRecords error
	address    netip.AddrPort
	handshake.Identity
	// err is that of the call.
	err error
	// undelivered is that of the last delivery.
	undelivered error
}

// verdict is a target's line in the status, and what to do about it.
type verdict struct {
	v1alpha1.SearchTarget
	// member says that the target is a cluster which has joined, whether or not it answers now.
	member bool
	// admit asks for its Cluster to be made.
	admit bool
	// owed is the Cluster whose credential it should be given.
	owed *v1alpha1.Cluster
}

// plan returns a verdict on each target, and on each joined cluster that DNS no longer leads to, by name.
func plan(s snapshot) []verdict {
	last := map[string]v1alpha1.SearchTarget{}
	for _, line := range slices.Backward(s.domain.Status.Targets) { // of two lines with a name, the first is the live one
		last[line.Name] = line
	}
	var verdicts []verdict
	listed := map[string]bool{}
	for _, seen := range s.sightings {
		v := s.judge(seen, last[printable(seen.target, maxName)])
		verdicts = append(verdicts, v)
		listed[v.ID] = listed[v.ID] || v.member || s.hasJoined(v.SearchTarget)
	}
	for _, line := range s.domain.Status.Targets {
		if !listed[line.ID] && s.hasJoined(line) && len(verdicts) < maxLines {
			line.Address, line.State = "", stateVanished
			line.Message = fmt.Sprintf("DNS no longer leads to this cluster, and it stays joined; if it is gone for good, run `skein leave %s --project %s --gone`", line.Cluster, s.project)
			verdicts, listed[line.ID] = append(verdicts, verdict{SearchTarget: line}), true
		}
	}
	slices.SortStableFunc(verdicts, func(a, b verdict) int { return cmp.Compare(a.Name, b.Name) })
	return verdicts
}

// judge decides about one target, given its line in the last status.
func (s snapshot) judge(seen sighting, last v1alpha1.SearchTarget) verdict {
	v := verdict{SearchTarget: v1alpha1.SearchTarget{Name: printable(seen.target, maxName), ID: seen.ID, Cluster: seen.Name}}
	if seen.address.IsValid() {
		v.Address = seen.address.String()
	}
	switch {
	case seen.badRecords != nil:
		v = v.with(stateBadRecords, "%v", seen.badRecords)
	case seen.err != nil:
		v = v.failed(seen.err)
	case seen.address.IsValid():
		return s.judgeWorker(v, seen)
	case last.State != "" && last.State != stateVanished: // after a restart, the last word stands until there is a new one
		return verdict{SearchTarget: last, member: s.hasJoined(last)}
	default:
		v = v.with(stateAsking, "the hub is calling it")
	}
	if s.hasJoined(last) && cmp.Or(seen.ID, last.ID) == last.ID {
		v.Cluster, v.ID, v.member = last.Cluster, last.ID, true
		v.Message = staysJoined + v.Message
	}
	return v
}

// judgeWorker decides about a target that has proved some token.
func (s snapshot) judgeWorker(v verdict, seen sighting) verdict {
	if seen.Held != (handshake.Membership{}) {
		return s.judgeMember(v, seen)
	}
	cluster, joinToken := s.clusters[seen.Name], s.tokens[seen.TokenKey]
	switch {
	case seen.Spent:
		return v.with(stateTokenSpent, "it joined with its token and has since left; to join again, it needs a new one from `skein token create`")
	case joinToken == nil:
		return v.with(stateUnknownToken, "its token was revoked, or was never this project's; give it one from `skein token create --project %s`", s.project)
	case expired(joinToken, s.now):
		return v.with(stateTokenExpired, "JoinToken %s has expired; give it another from `skein token create --project %s`", joinToken.Name, s.project)
	case cluster == nil:
		return s.judgeNewcomer(v)
	case discoveryID(cluster) != seen.ID:
		return v.with(stateNameTaken, "the project has another cluster called %s; give this one another discovery.name, or first remove that one with `skein leave`", seen.Name)
	case !cluster.DeletionTimestamp.IsZero():
		return v.with(stateLeaving, "its Cluster is being deleted")
	case cluster.Status.Reported && !cluster.CreationTimestamp.Before(&joinToken.CreationTimestamp):
		// That it has no credential is only its own word, and the hub may have revoked one.
		return v.with(stateTokenSpent, "its Cluster has had a credential already; for another, it needs a new token from `skein token create`")
	case cluster.Status.SecretName == "":
		return v.with(v1alpha1.TargetJoining, "the hub is making its credential; if this lasts, see the status of Cluster %s", seen.Name)
	}
	v.owed = cluster
	if seen.undelivered != nil {
		return v.with(v1alpha1.TargetJoining, "its credential could not be delivered: %v", seen.undelivered)
	}
	return v.with(v1alpha1.TargetJoining, "the hub is delivering its credential")
}

// judgeMember decides about a worker that has a credential. Its token no longer matters.
func (s snapshot) judgeMember(v verdict, seen sighting) verdict {
	cluster := s.clusters[seen.Held.Cluster]
	// A Cluster that `skein join` made has no ID, and one restored from a backup has a new UID.
	// Anyone can claim a UID, so that does not outweigh another ID unless a token comes with it.
	if cluster == nil || seen.Held.Project != s.project ||
		discoveryID(cluster) != seen.ID && (!issuedFor(seen.Held, cluster) || discoveryID(cluster) != "" && s.tokens[seen.TokenKey] == nil) {
		return v.with(stateJoinedElsewhere, "it has the credential of another hub or project, or of a Cluster that is gone; to move it here, run `skein leave` on it, and then give it a new token")
	}
	v.Cluster, v.State, v.member = cluster.Name, v1alpha1.TargetJoined, true
	if !cluster.DeletionTimestamp.IsZero() {
		return v.with(stateLeaving, "its Cluster is being deleted")
	}
	return v
}

// judgeNewcomer decides about a worker with a valid token, whose name is free.
func (s snapshot) judgeNewcomer(v verdict) verdict {
	spec := s.domain.Spec
	i := slices.IndexFunc(spec.Approved, func(a v1alpha1.ApprovedCluster) bool { return a.Name == v.Cluster })
	switch {
	case spec.Autojoin, i >= 0 && cmp.Or(strings.ToLower(strings.TrimSpace(spec.Approved[i].ID)), v.ID) == v.ID:
		v.admit = true
		return v.with(v1alpha1.TargetJoining, "the hub is making its Cluster")
	case i >= 0:
		return v.with(v1alpha1.TargetAwaitingApproval, "spec.approved gives its name to another ID; if this is the cluster you meant, run `skein approve %s --project %s`", v.Cluster, s.project)
	}
	return v.with(v1alpha1.TargetAwaitingApproval, "it has proved a token; to admit it, run `skein approve %s --project %s`", v.Cluster, s.project)
}

// hasJoined reports whether a line of the last status stands for one of the project's Clusters.
func (s snapshot) hasJoined(line v1alpha1.SearchTarget) bool {
	cluster := s.clusters[line.Cluster]
	remembered := line.State == v1alpha1.TargetJoined || line.State == stateVanished || strings.HasPrefix(line.Message, staysJoined)
	switch {
	case cluster == nil:
		return false
	case discoveryID(cluster) != "":
		return discoveryID(cluster) == line.ID && (remembered || cluster.Status.Reported)
	}
	return remembered // `skein join` made this one, so only the line itself knows
}

func discoveryID(c *v1alpha1.Cluster) string { return c.Annotations[v1alpha1.AnnotationDiscoveryID] }

// issuedFor reports whether a credential came from this very object: every hub ID starts with its Cluster's UID.
func issuedFor(m handshake.Membership, c *v1alpha1.Cluster) bool {
	return strings.HasPrefix(m.HubID, string(c.UID))
}

func (v verdict) failed(err error) verdict {
	for cause, state := range map[error]string{
		handshake.ErrNotSkein: stateNotSkein, handshake.ErrBadProof: stateBadProof, handshake.ErrWrongHub: stateWrongHub,
		handshake.ErrOtherProject: stateOtherProject, handshake.ErrWorkerFailed: stateWorkerFailed,
	} {
		if errors.Is(err, cause) {
			return v.with(state, "%v", err)
		}
	}
	if errors.Is(err, wire.ErrLocalAddress) {
		return v.with(stateRefused, "%v; announce an address that other machines can reach", err)
	}
	return v.with(stateUnreachable, "%v; check that its operator runs and that the hub may connect to it, or remove its records", err)
}

func (v verdict) with(state, format string, args ...any) verdict {
	v.State, v.Message = state, printable(fmt.Sprintf(format, args...), maxMessage)
	return v
}
