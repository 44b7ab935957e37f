package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
)

// A returning worker still follows the orders of an earlier hub ID, because the
// hub was wiped or restored. Its pods hold addresses and connections, so for a
// while the hub prefers the addresses that it reports, and sends it no orders
// that would make it drop a peer or a slice.

// ReturnPatience is how long after a worker's return the hub waits for its peers, slices and exports.
const ReturnPatience = 5 * time.Minute

// HubID names one joining of one worker. A worker follows only orders that carry its credential's.
func HubID(c *v1alpha1.Cluster) string {
	rejoin := c.Annotations[v1alpha1.AnnotationRejoin]
	if rejoin == "" {
		return string(c.UID)
	}
	digest := sha256.Sum256([]byte(rejoin))
	return fmt.Sprintf("%s-%x", c.UID, digest[:5])
}

// Awaiting says why a returning worker must not be given its first orders yet.
func (p Project) Awaiting(cluster string, now time.Time) *Problem {
	c, exists := p.Clusters[cluster]
	switch {
	case !exists:
		return nil
	case rejoined(c):
		return problemf("NotJoined", "the worker has not reported since it was told to join again")
	case !returning(c) || !now.Before(c.Status.ReturnedAt.Add(ReturnPatience)):
		return nil
	}
	awaiting := func(format string, args ...any) *Problem {
		return problemf("AwaitingPeers", "the worker keeps its earlier orders for up to %.0f minutes, because %s", ReturnPatience.Minutes(), fmt.Sprintf(format, args...))
	}
	if peer := p.absentPeer(c); peer != "" {
		return awaiting("its peer %s has not joined again; run `skein join %[1]s --project %s`", peer, p.Name)
	}
	returners := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Clusters)), func(name string) bool { return !returning(p.Clusters[name]) })
	for _, report := range c.Status.Slices {
		held := p.Status.SystemBlocks.Held
		if report.Name != v1alpha1.SystemSlice {
			s := p.slice(report.Name)
			if s == nil {
				return awaiting("its slice %s does not exist; apply that SliceConfig again", report.Name)
			}
			if namespaces, _ := p.namespaces(s); !slices.Equal(namespaces, s.Status.Namespaces) {
				return awaiting("slice %s has not been given its namespaces; see its status", report.Name)
			}
			held = s.Status.Blocks.Held
		}
		for _, name := range returners {
			if !subset(sliceReport(p.Clusters[name], report.Name).Blocks, held[name]) {
				return awaiting("cluster %s has not been given back its blocks of slice %s; check that slice's clusters, sliceSubnet and maxClusters", name, report.Name)
			}
		}
	}
	return nil
}

// returns reports whether a report is a returning worker's. Only a worker's first
// report under a hub ID begins a return, so none can hold the project up twice.
func returns(c *v1alpha1.Cluster, report v1alpha1.WorkerReportSpec) bool {
	id := HubID(c)
	return report.HubID != "" && report.HubID != id && (returning(c) || c.Status.HubID != id)
}

func returning(c *v1alpha1.Cluster) bool { return c.Status.ReturnedAt != nil }

// rejoined reports whether a Cluster's status describes an earlier joining.
func rejoined(c *v1alpha1.Cluster) bool { return c.Status.HubID != "" && c.Status.HubID != HubID(c) }

// heard reports whether a Cluster's status says what its worker holds now.
func heard(c *v1alpha1.Cluster) bool { return c != nil && c.Status.Reported && !rejoined(c) }

// absentPeer names a peer of a returning worker that the hub has not heard from.
func (p Project) absentPeer(c *v1alpha1.Cluster) string {
	for _, peer := range c.Status.Peers {
		if !heard(p.Clusters[peer]) {
			return peer
		}
	}
	return ""
}

// expecting names a cluster that a returning worker knows and the hub has not heard
// from. Any address might be that cluster's, so none is chosen meanwhile.
func (p Project) expecting() (first string) {
	for _, c := range p.Clusters {
		if peer := p.absentPeer(c); peer != "" && (first == "" || peer < first) {
			first = peer
		}
	}
	return first
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
