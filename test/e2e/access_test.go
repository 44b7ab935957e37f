//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestAccessAllOpensEveryPort(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("open", lab.East, lab.West)
	server := lab.West.ExportListener(slice)
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitConnect(server.At(harness.ExportedTCP))
	caller.MustNotConnect(server.At(harness.PrivateTCP))

	slice.Edit("access: All")

	caller.AwaitConnect(server.At(harness.PrivateTCP))
}

func TestAllowFromLimitsWhichClustersConnect(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("allow", lab.Clusters()...)
	web := lab.West.ExportEcho(slice, "web", harness.Annotated(v1alpha1.AnnotationAllowFrom, "east"))
	own, allowed, other := lab.West.StartTools(slice.Namespace), lab.East.StartTools(slice.Namespace), lab.North.StartTools(slice.Namespace)
	own.AwaitAnswers(web)
	allowed.AwaitAnswers(web)
	other.AwaitInSlice(slice)
	other.MustNotConnect(web.PodAddress())
	lab.North.AwaitNotReady(&v1alpha1.WorkerServiceImport{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, v1alpha1.ServiceObjectName(slice.Namespace, "web"))}, "NotOffered")

	lab.West.Edit(web.Export, fmt.Sprintf("metadata: {annotations: {%s: north}}", v1alpha1.AnnotationAllowFrom))

	other.AwaitAnswers(web)
	allowed.MustNotConnect(web.PodAddress())
}

// Nothing in the lab enforces a NetworkPolicy, so this story reads it.
func TestIsolationKeepsANetworkPolicyInEachNamespace(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("isolated", lab.East, lab.West)
	stranger := lab.NewNamespace("stranger", lab.West)
	friend := lab.NewNamespace("friend", lab.West)
	policy := &networkingv1.NetworkPolicy{ObjectMeta: harness.Named(slice.Namespace, "skein-isolation")}
	admits := func(name string) bool {
		namespace := &corev1.Namespace{ObjectMeta: harness.Named("", name)}
		lab.Must(lab.West.Reload(namespace))
		for _, rule := range policy.Spec.Ingress {
			for _, peer := range rule.From {
				selector, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
				if lab.Must(err); selector.Matches(labels.Set(namespace.Labels)) {
					return true
				}
			}
		}
		return false
	}

	slice.Edit("namespaceIsolationProfile: {isolationEnabled: true, allowedNamespaces: [{namespace: " + friend + "}]}")
	lab.West.AwaitObject(policy, "to admit members, allowed namespaces and kube-system only", func() bool {
		return slices.Equal(policy.Spec.PolicyTypes, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}) &&
			admits(slice.Namespace) && admits(friend) && admits(metav1.NamespaceSystem) && !admits(stranger)
	})

	slice.Edit("namespaceIsolationProfile: {isolationEnabled: false}")
	lab.West.AwaitGone(policy)
}
