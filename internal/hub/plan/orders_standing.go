package plan

import (
	"slices"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Position is a point in a worker's orders: where the hub's index stands, or where the worker's Lease says that it does.
type Position struct {
	HubID  string
	Serial int64
}

// Standing is what the hub knows of how far one worker has followed it.
type Standing struct {
	// HubID is the Cluster's.
	HubID string
	// Index and Lease have no hub ID where there is no such object.
	Index, Lease Position
	// Fresh says that the Lease is known not to be from a backup.
	Fresh bool
}

// First reports whether the worker has never had orders under this hub ID.
func (s Standing) First() bool {
	return s.Index.HubID != s.HubID && (s.Lease.HubID != s.HubID || s.Lease.Serial == 0)
}

// Ahead reports whether the worker holds later orders than the hub's, as it does after a restore.
func (s Standing) Ahead() bool {
	return s.Index.HubID == s.HubID && s.Lease.HubID == s.HubID && s.Lease.Serial > s.Index.Serial
}

// Frozen reports whether the hub must leave the worker's orders alone. A restored hub that
// went on counting would overtake the worker, which would then drop all that the backup lacks.
func (s Standing) Frozen() bool { return s.Ahead() || !s.First() && !s.Fresh }

// NextSerial returns a serial that the worker will accept.
func (s Standing) NextSerial() int64 {
	last := max(s.Index.Serial, 0)
	if s.Lease.HubID == s.HubID {
		last = max(last, s.Lease.Serial)
	}
	return max(last, last+1) // never around
}

// AwaitingExports reports whether first orders would lack an import that a returning worker may
// have, because an export that it or a peer announced is not back. The exports are the project's.
func (p *Planner) AwaitingExports(cluster string, exports []Export, now time.Time) bool {
	c := p.Clusters[cluster]
	if !returning(c) || !now.Before(c.Status.ReturnedAt.Add(ReturnPatience)) {
		return false
	}
	arrived := map[string]int32{}
	for _, e := range exports {
		// An export that is invalid will never be in any order, so it counts as it is.
		unplaced := e.check() == nil && p.CheckExport(e) != nil
		if !unplaced || sliceReport(c, e.SliceName).Name == "" {
			arrived[e.Cluster]++
		}
	}
	for name, peer := range p.Clusters {
		sharesASlice := slices.ContainsFunc(c.Status.Slices, func(s v1alpha1.SliceReport) bool {
			return s.Name != v1alpha1.SystemSlice && sliceReport(peer, s.Name).Name != ""
		})
		if sharesASlice && arrived[name] < peer.Status.Exports {
			return true
		}
	}
	return false
}
