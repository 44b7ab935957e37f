//go:build e2e || stories || bench

package harness

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Slice is a slice that is named after its first namespace.
type Slice struct {
	lab       *Lab
	Config    *v1alpha1.SliceConfig
	Namespace string
	Subnet    netip.Prefix
}

// NewNamespace makes a namespace that is in no slice.
func (l *Lab) NewNamespace(prefix string, clusters ...*Cluster) string {
	l.t.Helper()
	name := Unique(prefix)
	for _, c := range clusters {
		c.AddNamespace(name)
	}
	return name
}

// AddNamespace makes a namespace, and waits until it can have pods.
func (c *Cluster) AddNamespace(name string) {
	c.lab.t.Helper()
	c.MustOwn(&corev1.Namespace{ObjectMeta: Named("", name)})
	c.lab.Await("the namespace's ServiceAccount in "+c.Context, func() error {
		return c.Reload(&corev1.ServiceAccount{ObjectMeta: Named(name, "default")})
	})
}

// NewSlice makes a slice and its namespace, and waits until it is ready.
func (l *Lab) NewSlice(prefix string, members ...*Cluster) Slice {
	l.t.Helper()
	return l.NewSliceWith("{}", prefix, members...)
}

// NewSliceWith is NewSlice with some fields of the spec, in YAML.
func (l *Lab) NewSliceWith(spec, prefix string, members ...*Cluster) Slice {
	l.t.Helper()
	config := SliceConfig(l.NewNamespace(prefix, members...), members...)
	l.Must(yaml.UnmarshalStrict([]byte(spec), &config.Spec))
	return l.AddSlice(config)
}

// AddSlice makes a slice, and waits until it is ready.
func (l *Lab) AddSlice(config *v1alpha1.SliceConfig) Slice {
	l.t.Helper()
	l.East.MustOwn(config)
	l.East.AwaitReady(config)
	return Slice{lab: l, Config: config, Namespace: config.Name, Subnet: netip.MustParsePrefix(config.Status.Subnet)}
}

// SliceConfig describes a slice that holds the namespace of the same name.
func SliceConfig(name string, members ...*Cluster) *v1alpha1.SliceConfig {
	config := &v1alpha1.SliceConfig{ObjectMeta: Named(ProjectNamespace, name)}
	var clusters []string
	for _, c := range members {
		clusters = append(clusters, c.Context)
	}
	spec := fmt.Sprintf("{clusters: [%s], %s}", strings.Join(clusters, ", "), holding(name))
	utilruntime.Must(yaml.UnmarshalStrict([]byte(spec), &config.Spec))
	return config
}

func holding(namespaces ...string) string {
	entries := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		entries[i] = fmt.Sprintf("{namespace: %q}", namespace)
	}
	return "namespaceIsolationProfile: {applicationNamespaces: [" + strings.Join(entries, ", ") + "]}"
}

// Edit changes some fields of the spec, in YAML, and waits until the slice is ready again.
func (s Slice) Edit(fields string) {
	s.lab.t.Helper()
	s.lab.East.Edit(s.Config, "spec: {"+fields+"}")
	s.lab.East.AwaitReady(s.Config)
}

// SetNamespaces replaces the slice's names and patterns. It does not wait, because another slice may yet hold one.
func (s Slice) SetNamespaces(namespaces ...string) {
	s.lab.t.Helper()
	s.lab.East.Edit(s.Config, "spec: {"+holding(namespaces...)+"}")
}

// Blocks returns a member's blocks, as the hub records them now.
func (s Slice) Blocks(c *Cluster) []string {
	s.lab.t.Helper()
	s.lab.Must(s.lab.East.Reload(s.Config))
	return slices.Clone(s.Config.Status.Blocks.Held[c.Context])
}

// Order returns a worker's own copy of its order for the slice, to look up.
func (s Slice) Order() *v1alpha1.WorkerSliceConfig {
	return &v1alpha1.WorkerSliceConfig{ObjectMeta: Named(v1alpha1.SystemNamespace, s.Config.Name)}
}

// awaitSliceAddress returns the address that a node reports for a pod of one slice.
func (c *Cluster) awaitSliceAddress(key client.ObjectKey) (address netip.Addr) {
	c.lab.t.Helper()
	c.lab.Await("the slice address of "+key.Name, func() error {
		var (
			pod   corev1.Pod
			nodes v1alpha1.SliceNodeList
		)
		err := errors.Join(c.Get(c.lab.ctx, key, &pod), c.List(c.lab.ctx, &nodes))
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			for _, attached := range node.Status.Pods {
				if attached.UID == string(pod.UID) && len(attached.Addresses) == 1 {
					address, err = netip.ParseAddr(slices.Collect(maps.Values(attached.Addresses))[0])
					return err
				}
			}
		}
		return fmt.Errorf("no SliceNode in %s lists the pod", c.Context)
	})
	return address
}
