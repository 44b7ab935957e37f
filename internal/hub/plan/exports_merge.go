package plan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// The most that a WorkerServiceImport holds.
const (
	maxPorts   = 100
	maxAliases = 32
)

// merge joins those of a Service's exports that are in one slice, as the Multi-Cluster Services
// standard says: the oldest decides, ports are the union, and any difference is a conflict.
// Aliases are a union too, and no conflict. The exports come oldest first.
func merge(slice *v1alpha1.SliceConfig, exports []Export) (merged v1alpha1.WorkerServiceImportSpec) {
	var oldest v1alpha1.ServiceDefinition
	for _, e := range exports {
		if e.SliceName != slice.Name {
			continue
		}
		if len(merged.SourceClusters) == 0 {
			oldest, merged.ServiceDefinition = e.ServiceDefinition, e.ServiceDefinition
			merged.Ports, merged.Aliases = nil, nil
		}
		merged.SourceClusters = append(merged.SourceClusters, e.Cluster)
		merged.Conflicts = append(merged.Conflicts, conflicts(oldest, e.ServiceDefinition)...)
		for _, port := range e.Ports {
			if !clashes(merged.Ports, port) && len(merged.Ports) < maxPorts {
				port.Protocol = protocol(port)
				merged.Ports = append(merged.Ports, port)
			}
		}
		for _, alias := range e.Aliases {
			if allowsAlias(slice, alias) && !slices.Contains(merged.Aliases, canonical(alias)) && len(merged.Aliases) < maxAliases {
				merged.Aliases = append(merged.Aliases, canonical(alias))
			}
		}
	}
	slices.Sort(merged.Aliases)
	slices.Sort(merged.Conflicts)
	merged.Conflicts = slices.Compact(merged.Conflicts)
	return merged
}

// conflicts says in what two definitions differ. An empty field equals its default.
func conflicts(a, b v1alpha1.ServiceDefinition) (reasons []mcsv1beta1.ServiceExportConditionReason) {
	note := func(differs bool, reason mcsv1beta1.ServiceExportConditionReason) {
		if differs {
			reasons = append(reasons, reason)
		}
	}
	sticky := func(d v1alpha1.ServiceDefinition) bool { return d.SessionAffinity == corev1.ServiceAffinityClientIP }
	timeout := func(d v1alpha1.ServiceDefinition) int32 {
		return cmp.Or(d.AffinitySeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	local := func(d v1alpha1.ServiceDefinition) bool {
		return d.InternalTrafficPolicy == corev1.ServiceInternalTrafficPolicyLocal
	}
	note(a.Type != b.Type, mcsv1beta1.ServiceExportReasonTypeConflict)
	note(!maps.Equal(portSet(a.Ports), portSet(b.Ports)), mcsv1beta1.ServiceExportReasonPortConflict)
	note(sticky(a) != sticky(b), mcsv1beta1.ServiceExportReasonSessionAffinityConflict)
	note(sticky(a) && sticky(b) && timeout(a) != timeout(b), mcsv1beta1.ServiceExportReasonSessionAffinityConfigConflict)
	note(local(a) != local(b), mcsv1beta1.ServiceExportReasonInternalTrafficPolicyConflict)
	note(a.TrafficDistribution != b.TrafficDistribution, mcsv1beta1.ServiceExportReasonTrafficDistributionConflict)
	note(!maps.Equal(a.Labels, b.Labels), mcsv1beta1.ServiceExportReasonLabelsConflict)
	note(!maps.Equal(a.Annotations, b.Annotations), mcsv1beta1.ServiceExportReasonAnnotationsConflict)
	return reasons
}

// clashes reports whether one of the held ports has that port's name, or its protocol and number.
func clashes(held []mcsv1beta1.ServicePort, port mcsv1beta1.ServicePort) bool {
	return slices.ContainsFunc(held, func(h mcsv1beta1.ServicePort) bool {
		return h.Name == port.Name || protocol(h) == protocol(port) && h.Port == port.Port
	})
}

func protocol(port mcsv1beta1.ServicePort) corev1.Protocol {
	return cmp.Or(port.Protocol, corev1.ProtocolTCP)
}

// portSet maps each port to its application protocol, in a form that ignores order.
func portSet(ports []mcsv1beta1.ServicePort) map[mcsv1beta1.ServicePort]string {
	set := map[mcsv1beta1.ServicePort]string{}
	for _, port := range ports {
		app := *cmp.Or(port.AppProtocol, new(""))
		port.Protocol, port.AppProtocol = protocol(port), nil
		set[port] = app
	}
	return set
}
