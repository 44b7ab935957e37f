package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Export is one cluster's export of a Service.
type Export struct {
	// Cluster is the worker in whose namespace the export was found, not what the export claims.
	Cluster string
	// Name is the ServiceExportConfig's.
	Name string
	v1alpha1.ServiceExportConfigSpec
}

// CheckExport says why the hub will not pass an export on.
func (p *Planner) CheckExport(e Export) *Problem {
	order, member := p.SliceFor(e.Cluster, e.SliceName)
	if !member {
		return problemf("NotAMember", "cluster %s is not in slice %s; add it to the SliceConfig's spec.clusters", e.Cluster, e.SliceName)
	}
	if !order.Holds(e.ServiceNamespace) {
		return problemf("NotInSlice", "namespace %s is not in slice %s in cluster %s; add it to the SliceConfig's applicationNamespaces", e.ServiceNamespace, e.SliceName, e.Cluster)
	}
	return e.check()
}

// accepted returns the exports that the hub passes on, oldest first.
func (p *Planner) accepted(exports []Export) []Export {
	exports = slices.DeleteFunc(slices.Clone(exports), func(e Export) bool { return p.CheckExport(e) != nil })
	slices.SortFunc(exports, func(a, b Export) int { return oldestFirst(a.ExportedAt, b.ExportedAt, a.Cluster, b.Cluster) })
	return exports
}

// check finds what the schema lets through, but other clusters could not make a ServiceImport of.
func (e Export) check() *Problem {
	if want := v1alpha1.ServiceObjectName(e.ServiceNamespace, e.ServiceName); e.Name != want {
		return problemf("WrongName", "only the ServiceExportConfig named %s is read for this Service; delete this one", want)
	}
	spec := field.NewPath("spec")
	errs := slices.Concat(
		checkPorts(e.Ports, spec.Child("ports")),
		metavalidation.ValidateLabels(e.Labels, spec.Child("labels")),
		apivalidation.ValidateAnnotations(e.Annotations, spec.Child("annotations")),
	)
	if len(errs) == 0 {
		return nil
	}
	// Maps are checked in no fixed order, and a message that varied would be written on every pass.
	first := slices.MinFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return problemf("InvalidExport", "%.800s; mend the Service or its ServiceExport in cluster %s", first.Error(), e.Cluster)
}

func checkPorts(ports []mcsv1beta1.ServicePort, path *field.Path) (errs field.ErrorList) {
	protocols := []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
	for i, port := range ports {
		at := path.Index(i)
		invalid := func(child, value string, reasons []string) {
			if len(reasons) > 0 {
				errs = append(errs, field.Invalid(at.Child(child), value, reasons[0]))
			}
		}
		invalid("port", fmt.Sprint(port.Port), validation.IsValidPortNum(int(port.Port)))
		if port.Name != "" {
			invalid("name", port.Name, validation.IsDNS1123Label(port.Name))
		}
		if port.AppProtocol != nil {
			invalid("appProtocol", *port.AppProtocol, validation.IsQualifiedName(*port.AppProtocol))
		}
		if !slices.Contains(protocols, protocol(port)) {
			errs = append(errs, field.NotSupported(at.Child("protocol"), port.Protocol, protocols))
		}
		if clashes(ports[:i], port) {
			errs = append(errs, field.Duplicate(at, fmt.Sprintf("%s %s/%d", port.Name, protocol(port), port.Port)))
		}
	}
	return errs
}

// CheckAliases names the aliases of an accepted export that its import will not have.
// The exports are all those of its Service.
func (p *Planner) CheckAliases(e Export, exports []Export) *Problem {
	slice := p.slices[e.SliceName]
	others := slices.DeleteFunc(slices.Clone(exports), func(other Export) bool { return other.Cluster == e.Cluster })
	granted := merge(slice, p.accepted(append(others, e))).Aliases
	var outside, surplus []string
	for _, alias := range e.Aliases {
		if !allowsAlias(slice, alias) {
			outside = append(outside, alias)
		} else if !slices.Contains(granted, canonical(alias)) {
			surplus = append(surplus, alias)
		}
	}
	switch {
	case len(outside) > 0:
		return problemf("AliasRefused", "slice %s does not allow %s; add a domain that is not Skein's own to the SliceConfig's spec.aliasDomains, or change the annotation %s",
			slice.Name, strings.Join(outside, ", "), v1alpha1.AnnotationAliases)
	case len(surplus) > 0:
		return problemf("TooManyAliases", "the Service's exports have more than %d aliases in all, which leaves out %s; take some out of the annotation %s",
			maxAliases, strings.Join(surplus, ", "), v1alpha1.AnnotationAliases)
	}
	return nil
}

// allowsAlias keeps aliases out of Skein's own zones, where one would pose as another Service.
func allowsAlias(s *v1alpha1.SliceConfig, alias string) bool {
	alias = canonical(alias)
	inside := func(domain string) bool { return strings.HasSuffix("."+alias, "."+canonical(domain)) }
	return slices.ContainsFunc(s.Spec.AliasDomains, inside) && !inside(v1alpha1.ClusterSetZone) && !inside(v1alpha1.SliceZone)
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
