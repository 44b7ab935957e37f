//go:build stories

package faults

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/test/harness"
)

func TestIsolationStopsStrangersOnTheClustersOwnNetwork(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("isolated", lab.West, lab.North)
	friends := lab.NewNamespace("friend", lab.North)
	server := lab.North.ExportListener(slice)
	lab.North.EnforceNetworkPolicy(server.Pod().Spec.NodeName)
	member, friend := lab.North.StartTools(slice.Namespace), lab.North.StartTools(friends)
	stranger := lab.North.StartTools(lab.NewNamespace("stranger", lab.North))
	remote := lab.West.StartTools(slice.Namespace)
	direct := server.AtPodIP(harness.PrivateTCP)
	stranger.AwaitConnect(direct)

	slice.Edit("namespaceIsolationProfile: {isolationEnabled: true, allowedNamespaces: [{namespace: " + friends + "}]}")

	stranger.AwaitNoConnect(direct)
	member.AwaitConnect(direct)
	friend.AwaitConnect(direct)
	remote.AwaitConnect(server.At(harness.ExportedTCP))
	stranger.MustNotConnect(direct)

	slice.Edit("namespaceIsolationProfile: {isolationEnabled: false}")
	stranger.AwaitConnect(direct)
}

func TestNamesResolveThroughOtherDistributionsCoreDNS(t *testing.T) {
	inKubeSystem := func(name string) metav1.ObjectMeta { return harness.Named(metav1.NamespaceSystem, name) }

	// resolveWith has north's CoreDNS mount some ConfigMaps, once its own is gone and edit has made them.
	resolveWith := func(t *testing.T, sources string, edit func(north *harness.Cluster, corefile string)) {
		lab := useLab(t)
		slice := lab.NewSlice("coredns", lab.West, lab.North)
		web, shopper := lab.West.ExportEcho(slice, "web"), lab.North.StartTools(slice.Namespace)
		original, coreDNS := &corev1.ConfigMap{ObjectMeta: inKubeSystem("coredns")}, &appsv1.Deployment{ObjectMeta: inKubeSystem("coredns")}
		lab.Must(lab.North.Reload(original))
		corefile, _, _ := strings.Cut(original.Data["Corefile"], "\n#") // without Skein's block
		mount := func(sources string) {
			lab.North.Edit(coreDNS, fmt.Sprintf("spec: {template: {spec: {volumes: [{name: config-volume, projected: {sources: [%s]}}]}}}", sources))
			lab.MustRun("kubectl", "--context", "north", "-n", metav1.NamespaceSystem, "rollout", "status", "deployment/coredns")
		}
		lab.Finally(func() {
			lab.MustRun("kubectl", "--context", "north", "-n", metav1.NamespaceSystem, "delete", "--ignore-not-found", "configmap", "coredns", "coredns-custom", "rke2-coredns-rke2-coredns")
			lab.North.Reapply(original)
			mount("{configMap: {name: coredns}}")
		})

		lab.North.Remove(original)
		edit(lab.North, corefile+"\n")
		mount(sources)

		lab.Await("the old CoreDNS to go", func() error {
			if pods := lab.MustRun("kubectl", "--context", "north", "-n", metav1.NamespaceSystem, "get", "pods", "-l", "k8s-app=kube-dns", "-o", "name"); len(strings.Fields(pods)) > 1 {
				return fmt.Errorf("there are %s", pods)
			}
			return nil
		})
		shopper.AwaitAnswers(web)
	}
	withCorefile := func(name, corefile string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: inKubeSystem(name), Data: map[string]string{"Corefile": corefile}}
	}

	t.Run("AKS", func(t *testing.T) {
		const sources = "{configMap: {name: coredns}}, {configMap: {name: coredns-custom, optional: true, items: [{key: skein.server, path: custom/skein.server}]}}"
		resolveWith(t, sources, func(north *harness.Cluster, corefile string) {
			managed := withCorefile("coredns", corefile+"import custom/*.server\n")
			managed.Immutable = new(true) // AKS puts back every edit
			north.MustCreate(managed)
		})
	})
	t.Run("RKE2", func(t *testing.T) {
		resolveWith(t, "{configMap: {name: rke2-coredns-rke2-coredns}}", func(north *harness.Cluster, corefile string) {
			north.MustCreate(withCorefile("rke2-coredns-rke2-coredns", corefile))
		})
	})
}
