package plan

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

const maxAliases = 32

// CheckExport says what is wrong with a ServiceExport's own fields.
func CheckExport(export *mcsv1beta1.ServiceExport) error {
	spec := field.NewPath("spec")
	bad := append(metavalidation.ValidateLabels(export.Spec.ExportedLabels, spec.Child("exportedLabels")),
		apivalidation.ValidateAnnotations(export.Spec.ExportedAnnotations, spec.Child("exportedAnnotations"))...)
	if len(bad) > 0 {
		return slices.MinFunc(bad, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	}
	aliases := Aliases(export)
	if len(aliases) > maxAliases {
		return fmt.Errorf("annotation %s has %d names; keep at most %d", v1alpha1.AnnotationAliases, len(aliases), maxAliases)
	}
	for _, alias := range aliases {
		if labels := strings.Split(alias, "."); len(labels) < 2 || len(alias) > validation.DNS1123SubdomainMaxLength || slices.ContainsFunc(labels, notLabel) {
			return fmt.Errorf("annotation %s has %q; use full DNS names such as db.corp.example, separated by commas", v1alpha1.AnnotationAliases, alias)
		}
	}
	for _, cluster := range AllowFrom(export) {
		if notLabel(cluster) {
			return fmt.Errorf("annotation %s has %q; use the names of clusters, separated by commas", v1alpha1.AnnotationAllowFrom, cluster)
		}
	}
	return nil
}

func notLabel(s string) bool { return len(validation.IsDNS1123Label(s)) > 0 }

// Aliases returns an export's further names, in canonical form.
func Aliases(export *mcsv1beta1.ServiceExport) []string {
	return names(export.Annotations[v1alpha1.AnnotationAliases])
}

// AllowFrom returns the other clusters that may connect to an export. Nil means all, and empty none.
func AllowFrom(export *mcsv1beta1.ServiceExport) []string {
	text, limited := export.Annotations[v1alpha1.AnnotationAllowFrom]
	if !limited || strings.TrimSpace(text) == "*" {
		return nil
	}
	return append([]string{}, names(text)...)
}

// names reads a list as people write it, and returns it sorted, in lower case and with no trailing dots.
func names(text string) (list []string) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		list = append(list, strings.TrimSuffix(name, "."))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// Definition describes a Service for the hub.
func Definition(slice string, export *mcsv1beta1.ServiceExport, service *corev1.Service) v1alpha1.ServiceDefinition {
	def := v1alpha1.ServiceDefinition{
		SliceName:             slice,
		ServiceNamespace:      service.Namespace,
		ServiceName:           service.Name,
		Type:                  mcsv1beta1.ClusterSetIP,
		SessionAffinity:       service.Spec.SessionAffinity,
		InternalTrafficPolicy: ptr.Deref(service.Spec.InternalTrafficPolicy, ""),
		TrafficDistribution:   ptr.Deref(service.Spec.TrafficDistribution, ""),
		Aliases:               Aliases(export),
		Labels:                export.Spec.ExportedLabels,
		Annotations:           export.Spec.ExportedAnnotations,
	}
	if headless(service) {
		def.Type = mcsv1beta1.Headless
	}
	if config := service.Spec.SessionAffinityConfig; config != nil && config.ClientIP != nil {
		def.AffinitySeconds = ptr.Deref(config.ClientIP.TimeoutSeconds, 0)
	}
	for _, p := range service.Spec.Ports {
		def.Ports = append(def.Ports, mcsv1beta1.ServicePort{Name: p.Name, Protocol: p.Protocol, AppProtocol: p.AppProtocol, Port: p.Port})
	}
	return def
}

func headless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

// ServiceImport is the standard object for a definition. A headless one has no use for the address.
func ServiceImport(def v1alpha1.ServiceDefinition, address netip.Addr) *mcsv1beta1.ServiceImport {
	imp := &mcsv1beta1.ServiceImport{
		ObjectMeta: metav1.ObjectMeta{Namespace: def.ServiceNamespace, Name: def.ServiceName, Labels: map[string]string{}, Annotations: def.Annotations},
		Spec: mcsv1beta1.ServiceImportSpec{
			Type:            def.Type,
			Ports:           append([]mcsv1beta1.ServicePort{}, def.Ports...), // the field is required
			IPFamilies:      []corev1.IPFamily{corev1.IPv4Protocol},
			SessionAffinity: def.SessionAffinity,
		},
	}
	maps.Copy(imp.Labels, def.Labels)
	imp.Labels[v1alpha1.LabelSlice] = def.SliceName
	if def.Type == mcsv1beta1.ClusterSetIP {
		imp.Spec.IPs = []string{address.String()}
	}
	if def.AffinitySeconds > 0 {
		imp.Spec.SessionAffinityConfig = &corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: &def.AffinitySeconds}}
	}
	if def.InternalTrafficPolicy != "" {
		imp.Spec.InternalTrafficPolicy = &def.InternalTrafficPolicy
	}
	if def.TrafficDistribution != "" {
		imp.Spec.TrafficDistribution = &def.TrafficDistribution
	}
	return imp
}

// HoldsAlias reports whether an import gets an alias that the rivals, itself
// among them, all ask for: the holder keeps it, and with no holder the older wins.
func HoldsAlias(name, alias string, rivals []v1alpha1.WorkerServiceImport) bool {
	newcomer := func(imp v1alpha1.WorkerServiceImport) int {
		if slices.Contains(imp.Status.Aliases, alias) {
			return 0
		}
		return 1
	}
	return len(rivals) == 0 || name == slices.MinFunc(rivals, func(a, b v1alpha1.WorkerServiceImport) int {
		return cmp.Or(cmp.Compare(newcomer(a), newcomer(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}
