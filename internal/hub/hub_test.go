package hub

import "testing"

// TestHub tells every story on one API server, each in projects of its own.
func TestHub(t *testing.T) {
	r := newRig(t)
	t.Run("projects", r.testProjects)
	t.Run("clusters", r.testClusters)
	t.Run("slices", r.testSlices)
	t.Run("gateways", r.testGateways)
	t.Run("QoS", r.testQoS)
	t.Run("keys rotate when the interval is over", r.testKeyInterval)
	t.Run("isolation", r.testIsolation)
	t.Run("schemas", r.testSchemas)
	t.Run("webhook", r.testWebhook)
	t.Run("a restart", r.testRestart)
}
