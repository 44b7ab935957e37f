package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
)

// SliceOrder returns the part of a member's order that says which namespaces join, and on what terms.
func (p Project) SliceOrder(s *v1alpha1.SliceConfig, cluster string) v1alpha1.WorkerSliceConfigSpec {
	profile := s.Spec.NamespaceIsolationProfile
	order := v1alpha1.WorkerSliceConfigSpec{Access: s.Spec.Access, Namespaces: namespacesIn(s, cluster), QoS: s.Status.QoS}
	if slices.ContainsFunc(order.Namespaces, isPattern) {
		// The closest entry of the whole project decides, even where that entry is not for this cluster.
		for _, other := range p.Slices {
			for _, entry := range other.Status.Namespaces {
				if !slices.Contains(order.Namespaces, entry) && slices.ContainsFunc(order.Namespaces, func(own string) bool { return narrows(entry, own) }) {
					order.Except = append(order.Except, entry)
				}
			}
		}
		slices.Sort(order.Except)
	}
	if profile.IsolationEnabled {
		order.Isolation = &v1alpha1.Isolation{AllowedNamespaces: entriesFor(profile.AllowedNamespaces, cluster)}
	}
	return order
}

func isPattern(entry string) bool { return strings.HasSuffix(entry, "*") }

// narrows reports whether entry matches only namespaces that pattern matches too.
func narrows(entry, pattern string) bool {
	prefix, ok := strings.CutSuffix(pattern, "*")
	return ok && strings.HasPrefix(entry, prefix)
}

// namespaces returns those of a slice's listed names and patterns that it holds.
func (p Project) namespaces(s *v1alpha1.SliceConfig) (held []string, problem *Problem) {
	owners := p.namespaceOwners()
	for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
		if owner := owners[entry.Namespace]; owner != s.Name {
			problem = cmp.Or(problem, namespaceTaken(entry.Namespace, owner))
			continue
		}
		held = append(held, entry.Namespace)
	}
	return held, problem
}

func namespaceTaken(namespace, owner string) *Problem {
	return problemf("NamespaceTaken", "namespace %s belongs to slice %s; take it out of one slice's applicationNamespaces", namespace, owner)
}

// namespaceOwners maps each listed name and pattern to its slice: the holder, or else the oldest that has a subnet.
func (p Project) namespaceOwners() map[string]string {
	owners := map[string]string{}
	for _, holdersOnly := range []bool{true, false} {
		for _, s := range p.Slices {
			if !p.subnet(s.Name).IsValid() {
				continue
			}
			for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
				if name := entry.Namespace; owners[name] == "" && (!holdersOnly || slices.Contains(s.Status.Namespaces, name)) {
					owners[name] = s.Name
				}
			}
		}
	}
	return owners
}

// strayCluster finds a namespace entry that names a cluster which the slice does not.
func strayCluster(s *v1alpha1.SliceConfig) *Problem {
	profile := s.Spec.NamespaceIsolationProfile
	for _, entry := range slices.Concat(profile.ApplicationNamespaces, profile.AllowedNamespaces) {
		for _, cluster := range entry.Clusters {
			if cluster != v1alpha1.AllClusters && !s.Spec.Clusters.Has(cluster) {
				return problemf("NotAMember", "namespace %s lists cluster %s, which is not a member; add it to spec.clusters or take it out there", entry.Namespace, cluster)
			}
		}
	}
	return nil
}

// namespacesIn returns the names and patterns that a slice holds in one cluster, sorted.
func namespacesIn(s *v1alpha1.SliceConfig, cluster string) []string {
	listed := entriesFor(s.Spec.NamespaceIsolationProfile.ApplicationNamespaces, cluster)
	return slices.DeleteFunc(listed, func(name string) bool { return !slices.Contains(s.Status.Namespaces, name) })
}

// entriesFor returns the names and patterns that are listed for one cluster, sorted.
func entriesFor(entries []v1alpha1.ApplicationNamespace, cluster string) (names []string) {
	for _, entry := range entries {
		if len(entry.Clusters) == 0 || entry.Clusters.Has(cluster) {
			names = append(names, entry.Namespace)
		}
	}
	slices.Sort(names)
	return names
}
