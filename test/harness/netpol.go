//go:build e2e || stories || bench

package harness

import (
	"os"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// EnforceNetworkPolicy runs kube-network-policies on a node until the story ends.
func (c *Cluster) EnforceNetworkPolicy(node string) {
	lab := c.lab
	lab.t.Helper()
	program, err := os.ReadFile(os.Getenv("SKEIN_NETPOL"))
	if err != nil {
		lab.t.Fatalf("SKEIN_NETPOL must name the program of tools/netpol, as `make stories` has it: %v", err)
	}
	namespace := lab.NewNamespace("netpol", c)
	c.MustOwn(&rbacv1.ClusterRoleBinding{
		ObjectMeta: Named("", namespace),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "default"}},
	})
	pod := ScriptPod(namespace, "enforcer", node, `until [ -x /tmp/enforce ]; do sleep 0.1; done
		exec /tmp/enforce --hostname-override=`+node+` --disable-nri --netfilter-bug-1766-fix=false`)
	pod.Spec.HostNetwork, pod.Spec.HostPID = true, true
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(0)), Privileged: new(true)}
	enforcer := c.start(pod)
	_, err = run(lab.ctx, string(program), "kubectl", "--context", c.Context, "-n", namespace, "exec", "-i", pod.Name, "--",
		"sh", "-c", "cat >/tmp/enforce && chmod +x /tmp/enforce")
	lab.Must(err)

	// The program queues packets to itself with nftables, which some kernels can do only through iptables.
	queue := func(verb string) {
		enforcer.MustExec("chroot", "/proc/1/root", "iptables", verb, "FORWARD",
			"-m", "conntrack", "--ctstate", "NEW", "-j", "NFQUEUE", "--queue-num", "100", "--queue-bypass")
	}
	queue("--append")
	lab.Finally(func() { queue("--delete") })
}
