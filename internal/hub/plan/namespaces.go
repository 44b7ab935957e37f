package plan

import (
	"cmp"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
)

// namespaces returns those of a slice's listed namespaces that it holds.
func (p Project) namespaces(s *v1alpha1.SliceConfig) (held []string, problem *Problem) {
	owners := p.namespaceOwners()
	for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
		name := string(entry.Namespace)
		if owner := owners[name]; owner != s.Name {
			problem = cmp.Or(problem, problemf("NamespaceTaken", "namespace %s belongs to slice %s; take it out of one slice's applicationNamespaces", name, owner))
			continue
		}
		held = append(held, name)
		for _, cluster := range entry.Clusters {
			if !slices.Contains(s.Spec.Clusters, cluster) {
				problem = cmp.Or(problem, problemf("NotAMember", "namespace %s lists cluster %s, which is not a member; add it to spec.clusters or take it out there", name, cluster))
			}
		}
	}
	return held, problem
}

// namespaceOwners maps each listed namespace to its slice: the holder, or else the oldest that has a subnet.
func (p Project) namespaceOwners() map[string]string {
	owners := map[string]string{}
	for _, holdersOnly := range []bool{true, false} {
		for _, s := range p.Slices {
			if !p.subnet(s.Name).IsValid() {
				continue
			}
			for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
				name := string(entry.Namespace)
				if owners[name] == "" && (!holdersOnly || slices.Contains(s.Status.Namespaces, name)) {
					owners[name] = s.Name
				}
			}
		}
	}
	return owners
}

// namespacesIn returns the namespaces that a slice holds in one cluster, sorted.
func namespacesIn(s *v1alpha1.SliceConfig, cluster string) []string {
	var names []string
	for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
		here := len(entry.Clusters) == 0 || slices.Contains(entry.Clusters, v1alpha1.Name(cluster))
		if here && slices.Contains(s.Status.Namespaces, string(entry.Namespace)) {
			names = append(names, string(entry.Namespace))
		}
	}
	slices.Sort(names)
	return names
}
