//go:build e2e || stories || bench

package harness

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Stop powers off a machine or a cluster, until Start or the story's end.
func (l *Lab) Stop(name string) {
	l.t.Helper()
	l.Finally(func() { l.Start(name) })
	l.MustRun("skein", "lab", "stop", name)
}

// Suspend puts a machine or a cluster to sleep, until Start or the story's end.
func (l *Lab) Suspend(name string) {
	l.t.Helper()
	l.Finally(func() { l.Start(name) })
	l.MustRun("skein", "lab", "suspend", name)
}

// Start powers on or wakes a machine or a cluster.
func (l *Lab) Start(name string) {
	l.t.Helper()
	l.MustRun("skein", "lab", "start", name)
	for _, c := range l.Clusters() {
		if name == c.Context || name == c.Context+"-cp" {
			// The story's own connection died with the server, and only a request finds that out.
			l.Await("the API server of "+c.Context, func() error { return c.List(l.ctx, &corev1.NodeList{}) })
		}
	}
}

// Cut drops all packets of a machine or a cluster, until Heal or the story's end.
func (l *Lab) Cut(name string) {
	l.t.Helper()
	l.Finally(func() { l.Heal(name) })
	l.MustRun("skein", "lab", "cut", name)
}

// Heal undoes Cut.
func (l *Lab) Heal(name string) {
	l.t.Helper()
	l.MustRun("skein", "lab", "heal", name)
}

// Cordon cordons a node until the story ends.
func (c *Cluster) Cordon(node string) {
	lab := c.lab
	lab.t.Helper()
	lab.Finally(func() { lab.MustRun("kubectl", "--context", c.Context, "uncordon", node) })
	lab.MustRun("kubectl", "--context", c.Context, "cordon", node)
}

// Drain moves Skein's Deployments and CoreDNS off a node, and leaves all other pods there.
func (c *Cluster) Drain(node string) {
	c.lab.t.Helper()
	c.Cordon(node)
	for _, pod := range c.podsOn(node) {
		owner := metav1.GetControllerOf(&pod)
		if owner != nil && owner.Kind == "ReplicaSet" && (pod.Namespace == v1alpha1.SystemNamespace || pod.Namespace == metav1.NamespaceSystem) {
			c.Remove(&pod)
			c.AwaitGone(&pod)
		}
	}
}

// DeleteNode powers a node off and deletes its Node. When the story ends, it comes back.
func (c *Cluster) DeleteNode(name string) {
	lab := c.lab
	lab.t.Helper()
	node := &corev1.Node{ObjectMeta: Named("", name)}
	lab.Must(c.Reload(node))
	lab.Stop(name)
	// Its kubelet would make a Node with no pod range.
	lab.Finally(func() { c.Reapply(&corev1.Node{ObjectMeta: node.ObjectMeta, Spec: node.Spec}) })
	c.Remove(node)
	for _, pod := range c.podsOn(name) { // Kubernetes would, a minute later
		lab.Must(client.IgnoreNotFound(c.Delete(lab.ctx, &pod, client.GracePeriodSeconds(0))))
	}
}

func (c *Cluster) podsOn(node string) []corev1.Pod {
	c.lab.t.Helper()
	var pods corev1.PodList
	c.lab.Must(c.List(c.lab.ctx, &pods, client.MatchingFields{"spec.nodeName": node}))
	return pods.Items
}

// StartHostTools starts a pod on a node's own network, which sees the node's
// /run and /var/lib under /host.
func (c *Cluster) StartHostTools(node string) *Tools {
	c.lab.t.Helper()
	pod := ScriptPod(c.lab.NewNamespace("host", c), "host", node, "exec sleep infinity")
	container := &pod.Spec.Containers[0]
	pod.Spec.HostNetwork, container.SecurityContext.Privileged = true, new(true)
	for name, path := range map[string]string{"run": "/run", "lib": "/var/lib"} {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{
			Name: name, MountPath: "/host" + path, ReadOnly: true, MountPropagation: new(corev1.MountPropagationHostToContainer),
		})
	}
	return c.start(pod)
}
