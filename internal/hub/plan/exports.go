package plan

import (
	"cmp"
	"maps"
	"slices"

	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Export is one cluster's export of a Service.
type Export struct {
	// Cluster is the worker in whose namespace the export was found, not what the export claims.
	Cluster string
	v1alpha1.ServiceExportConfigSpec
}

// CheckExport says why the hub will not pass an export on.
func (p Project) CheckExport(e Export) *Problem {
	i := slices.IndexFunc(p.Slices, func(s *v1alpha1.SliceConfig) bool { return s.Name == string(e.SliceName) })
	if i < 0 || len(p.Slices[i].Status.Blocks.Held[e.Cluster]) == 0 {
		return problemf("NotAMember", "cluster %s is not in slice %s; add it to the SliceConfig's spec.clusters", e.Cluster, e.SliceName)
	}
	if !slices.Contains(namespacesIn(p.Slices[i], e.Cluster), string(e.ServiceNamespace)) {
		return problemf("NotInSlice", "namespace %s is not in slice %s in cluster %s; add it to the SliceConfig's applicationNamespaces", e.ServiceNamespace, e.SliceName, e.Cluster)
	}
	return nil
}

// merge joins the exports of one Service as the Multi-Cluster Services standard
// says: the oldest decides, ports are the union, and any difference is a conflict.
func merge(exports []Export) v1alpha1.WorkerServiceImportSpec {
	slices.SortFunc(exports, func(a, b Export) int { return oldestFirst(a.ExportedAt, b.ExportedAt, a.Cluster, b.Cluster) })
	oldest := exports[0]
	merged := v1alpha1.WorkerServiceImportSpec{ServiceDefinition: *oldest.ServiceDefinition.DeepCopy()}
	conflict := func(differs bool, reason mcsv1beta1.ServiceExportConditionReason) {
		if differs && !slices.Contains(merged.Conflicts, reason) {
			merged.Conflicts = append(merged.Conflicts, reason)
		}
	}
	for _, e := range exports {
		if !slices.Contains(merged.SourceClusters, e.Cluster) {
			merged.SourceClusters = append(merged.SourceClusters, e.Cluster)
		}
		conflict(e.Type != oldest.Type, mcsv1beta1.ServiceExportReasonTypeConflict)
		conflict(!maps.Equal(portSet(e.Ports), portSet(oldest.Ports)), mcsv1beta1.ServiceExportReasonPortConflict)
		conflict(!maps.Equal(e.Labels, oldest.Labels), mcsv1beta1.ServiceExportReasonLabelsConflict)
		conflict(!maps.Equal(e.Annotations, oldest.Annotations), mcsv1beta1.ServiceExportReasonAnnotationsConflict)
		for _, port := range e.Ports {
			if !slices.ContainsFunc(merged.Ports, func(held mcsv1beta1.ServicePort) bool {
				return held.Name == port.Name || held.Protocol == port.Protocol && held.Port == port.Port
			}) && len(merged.Ports) < maxPorts {
				merged.Ports = append(merged.Ports, port)
			}
		}
	}
	return merged
}

// maxPorts is the most that a WorkerServiceImport holds.
const maxPorts = 100

// portSet maps each port to its application protocol, in a form that ignores order.
func portSet(ports []mcsv1beta1.ServicePort) map[mcsv1beta1.ServicePort]string {
	set := map[mcsv1beta1.ServicePort]string{}
	for _, port := range ports {
		app := *cmp.Or(port.AppProtocol, new(""))
		port.AppProtocol = nil
		set[port] = app
	}
	return set
}
