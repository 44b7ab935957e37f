//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// AwaitMetric waits until the series of a node agent's metric that have some labels, each written as name="value", add up to more than a number.
func (c *Cluster) AwaitMetric(node string, above float64, name string, labels ...string) {
	c.lab.t.Helper()
	agents := c.SystemPods("node")
	agent := agents[slices.IndexFunc(agents, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })]
	path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8080/proxy/metrics", v1alpha1.SystemNamespace, agent.Name)
	c.lab.Await(fmt.Sprintf("%s%v on %s to pass %v", name, labels, node, above), func() error {
		page, err := c.lab.Run("kubectl", "--context", c.Context, "get", "--raw", path)
		if err != nil {
			return err
		}
		sum, all := 0.0, ""
		for line := range strings.Lines(page) {
			if !strings.HasPrefix(line, name+"{") {
				continue
			}
			all += line
			if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
				value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, "}")+1:]), 64)
				c.lab.Must(err)
				sum += value
			}
		}
		if sum <= above {
			return fmt.Errorf("they add up to %v, of:\n%s", sum, all)
		}
		return nil
	})
}
