// Package plan decides the next step for one Azure resource, from one read of it.
// It is pure: no client and no clock.
package plan

import "strings"

// Standing is whose a resource is.
type Standing int

const (
	// Ours may be written: it is this object's, may be adopted by it, or does not exist.
	Ours Standing = iota
	// Unowned exists, has no owner, and may not be adopted.
	Unowned
	// Held has another owner.
	Held
)

// Title is all that bears on who owns a resource.
type Title struct {
	Exists bool
	// Tag is the resource's owner tag, and Mine the one that this object writes.
	Tag, Mine string
	// Claimed says that this object's status claims it, and Rival that another object's does.
	Claimed, Rival bool
	// Written says that this object has written it, and Ceded that another has taken it over since.
	Written, Ceded bool
	Adopt          bool
	AdoptFrom      string
}

// Standing judges a title. A tag beats a claim, so of two clusters that wrote at once, the last keeps the resource.
func (t Title) Standing() Standing {
	switch {
	case t.Rival, t.Ceded && t.Tag != t.Mine:
		return Held
	case !t.Exists, t.Tag == t.Mine:
		return Ours
	case t.Tag != "" && t.Tag == t.AdoptFrom && !t.Written: // only once, or two could take it in turn
		return Ours
	case t.Tag != "":
		return Held
	case t.Claimed, t.Adopt:
		return Ours
	}
	return Unowned
}

// Lineage is what bears on who owns a resource that has no tags: the owner tag of its nearest ancestor that has one.
type Lineage struct {
	// Tag is that tag now, and Before what it was at this object's last write. Mine is the one that this object would write.
	Tag, Before, Mine string
	Exists, Claimed   bool
	AdoptFrom         string
}

// AtHome reports whether the ancestor is this cluster's.
func (l Lineage) AtHome() bool { return clusterOf(l.Tag) == clusterOf(l.Mine) }

// Held reports whether the resource is another cluster's. Anyone may make a new one, as in a shared network.
func (l Lineage) Held() bool {
	switch {
	case l.Tag == "", l.AtHome():
		return false
	case l.Claimed:
		return clusterOf(l.Tag) != clusterOf(l.Before)
	}
	return l.Exists && l.Tag != l.AdoptFrom
}

func clusterOf(tag string) string {
	cluster, _, _ := strings.Cut(tag, "/")
	return cluster
}

// State is a resource's provisioning state.
type State int

// The states.
const (
	Absent State = iota
	Settled
	Busy
	Failed
)

// StateOf reads the provisioningState of a resource that exists.
func StateOf(provisioningState string) State {
	switch strings.ToLower(provisioningState) {
	case "", "succeeded":
		return Settled
	case "failed", "canceled", "cancelled":
		return Failed
	}
	return Busy
}

// Write is what is known of a write that status still has, and that cannot be polled.
type Write int

const (
	// NoWrite is none.
	NoWrite Write = iota
	// Doubtful may or may not have reached Azure.
	Doubtful
	// Landed shows in the resource, or may be about to, though its outcome was not seen.
	Landed
	// Succeeded was seen to succeed.
	Succeeded
)

// Snapshot is one read of a resource that Skein manages.
type Snapshot struct {
	Standing Standing
	State    State
	Write    Write
	// Changed says that the signature is not that of the last write, and Drifted that a field has changed since.
	Changed, Drifted bool
}

// Step is what to do next.
type Step int

// The steps.
const (
	Rest   Step = iota // nothing: it is as it should be
	Refuse             // leave it alone, and say whose it is
	Wait               // read it again soon
	Record             // note that the write is done, and decide again
	Fail               // note that the write has failed
	Create
	Update
)

// Next returns the next step.
func Next(s Snapshot) Step {
	done := s.Write == Succeeded || s.Write == Landed
	switch {
	case s.Standing != Ours:
		return Refuse
	case s.State == Absent && done:
		return Wait // Azure's reads can lag behind its writes
	case s.State == Absent:
		return Create
	case s.State == Failed && done:
		return Fail
	case s.Write == Succeeded:
		return Record
	case s.State == Busy:
		return Wait
	case done:
		return Record
	case s.Write == Doubtful, s.State == Failed, s.Changed, s.Drifted:
		return Update
	}
	return Rest
}
