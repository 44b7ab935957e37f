//go:build e2e

package e2e

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Slice is a ready slice with one namespace.
type Slice struct {
	Namespace string
	Subnet    netip.Prefix
}

// NewNamespace makes a namespace that is in no slice.
func (l *Lab) NewNamespace(prefix string, clusters ...*Cluster) string {
	l.t.Helper()
	name := unique(prefix)
	for _, c := range clusters {
		c.MustOwn(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, c := range clusters {
		// Until then, the API server refuses pods.
		l.Await("the namespace's ServiceAccount in "+c.Context, func() error {
			return c.Reload(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
		})
	}
	return name
}

// NewSlice makes a slice and its namespace, and waits until it is ready.
func (l *Lab) NewSlice(prefix string, members ...*Cluster) Slice {
	l.t.Helper()
	config := sliceConfig(l.NewNamespace(prefix, members...), members...)
	l.East.MustOwn(config)
	l.Await("slice "+config.Name, func() error { return l.East.Ready(l.t.Context(), config) })
	return Slice{Namespace: config.Name, Subnet: netip.MustParsePrefix(config.Status.Subnet)}
}

func sliceConfig(name string, members ...*Cluster) *v1alpha1.SliceConfig {
	config := &v1alpha1.SliceConfig{ObjectMeta: metav1.ObjectMeta{Namespace: projectNamespace, Name: name}}
	config.Spec.NamespaceIsolationProfile.ApplicationNamespaces = []v1alpha1.ApplicationNamespace{{Namespace: v1alpha1.Name(name)}}
	for _, c := range members {
		config.Spec.Clusters = append(config.Spec.Clusters, v1alpha1.Name(c.Context))
	}
	return config
}

// awaitSliceAddress returns the address that a node reports for a pod of a story's slice.
func (c *Cluster) awaitSliceAddress(pod client.ObjectKey) (address netip.Addr) {
	c.lab.t.Helper()
	c.lab.Await("the slice address of "+pod.Name, func() error {
		var nodes v1alpha1.SliceNodeList
		err := c.List(c.lab.t.Context(), &nodes)
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			for _, attached := range node.Status.Pods {
				if attached.Namespace == pod.Namespace && attached.Name == pod.Name {
					address, err = netip.ParseAddr(attached.Addresses[pod.Namespace]) // the slice is named after its namespace
					return err
				}
			}
		}
		return fmt.Errorf("no SliceNode in %s lists the pod", c.Context)
	})
	return address
}

// TunnelAddress returns where other clusters send the cluster's WireGuard packets.
func (c *Cluster) TunnelAddress() netip.Addr {
	c.lab.t.Helper()
	member := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: projectNamespace, Name: c.Context}}
	c.lab.Must(c.lab.East.Reload(member))
	if len(member.Status.Gateways) == 0 {
		c.lab.t.Fatalf("the hub knows no gateway of %s", c.Context)
	}
	return netip.MustParseAddrPort(member.Status.Gateways[0].Endpoint).Addr()
}
