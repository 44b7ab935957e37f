//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Share makes a site whose hostname is shared with the other sites of its namespace, in any cluster.
func (c *Cluster) Share(e *Echo, name string) *Site {
	c.lab.t.Helper()
	return c.newSite(e, name, "shared")
}

// Annotate sets an annotation of the site's Gateway.
func (s *Site) Annotate(key, value string) {
	s.cluster.lab.t.Helper()
	s.cluster.Edit(s.gateway, fmt.Sprintf("metadata: {annotations: {%s: %q}}", key, value))
}

// Scale sets the number of the site's proxies, and does not wait.
func (s *Site) Scale(replicas int) {
	s.cluster.lab.t.Helper()
	s.cluster.lab.MustRun("kubectl", "--context", s.cluster.Context, "-n", s.gateway.Namespace, "scale", "deployment",
		"-l", gatewayv1.GatewayNameLabelKey+"="+s.gateway.Name, fmt.Sprint("--replicas=", replicas))
}

// AddListener gives the site's Gateway a second port.
func (s *Site) AddListener(port int) {
	s.cluster.lab.t.Helper()
	s.cluster.Edit(s.gateway, fmt.Sprintf("spec: {listeners: [{name: http, port: 80, protocol: HTTP}, {name: more, port: %d, protocol: HTTP}]}", port))
}

// AwaitEvent waits until the site's Gateway has an Event.
func (s *Site) AwaitEvent(reason string) {
	lab := s.cluster.lab
	lab.t.Helper()
	lab.Await(fmt.Sprintf("the Event %s in %s", reason, s.cluster.Context), func() error {
		var events corev1.EventList
		err := s.cluster.List(lab.ctx, &events, client.MatchingFields{"involvedObject.uid": string(s.gateway.UID), "reason": reason})
		if err == nil && len(events.Items) == 0 {
			return because("there is none")
		}
		return err
	})
}

// Record returns the DNSRecord that was made for the site.
func (s *Site) Record() *v1alpha1.DNSRecord {
	lab := s.cluster.lab
	lab.t.Helper()
	var records v1alpha1.DNSRecordList
	lab.Must(s.cluster.List(lab.ctx, &records, client.InNamespace(s.gateway.Namespace)))
	i := slices.IndexFunc(records.Items, func(r v1alpha1.DNSRecord) bool { return slices.Contains(r.Spec.Targets, s.Address.String()) })
	if i < 0 {
		lab.t.Fatalf("%s has no DNSRecord for %s", s.cluster.Context, s.Address)
	}
	return &records.Items[i]
}

// leadsTo asks BIND whether the sites' hostname has their addresses, and no other.
func (l *Lab) leadsTo(sites []*Site) error {
	var want []string
	for _, s := range sites {
		want = append(want, s.Address.String())
	}
	out, err := run(l.ctx, "", "dig", "+short", "@"+nameServer, sites[0].Hostname, "A")
	if got := strings.Fields(out); err == nil && !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("%s is %v, want %v", sites[0].Hostname, got, want)
	}
	return err
}

// AwaitName waits until the sites' hostname leads to just them.
func (l *Lab) AwaitName(sites ...*Site) {
	l.t.Helper()
	var where []string
	for _, s := range sites {
		where = append(where, s.cluster.Context+"/"+s.gateway.Name)
	}
	l.Await(fmt.Sprint("the name to lead to ", where), func() error { return l.leadsTo(sites) })
}

// MustKeepName checks again and again, for a while, that the sites' hostname leads to just them.
func (l *Lab) MustKeepName(while time.Duration, sites ...*Site) {
	l.t.Helper()
	for tick, end := time.Tick(250*time.Millisecond), time.Now().Add(while); time.Now().Before(end); <-tick {
		l.Must(l.leadsTo(sites))
	}
}

// Serial returns the zone's, which every write raises. It first lets earlier stories' records go.
func (l *Lab) Serial() string {
	l.t.Helper()
	for _, c := range l.Clusters() {
		l.Await("deleted namespaces to go from "+c.Context, func() error {
			var going corev1.NamespaceList
			err := c.List(l.ctx, &going, client.MatchingFields{"status.phase": string(corev1.NamespaceTerminating)})
			if err == nil && len(going.Items) > 0 {
				return because(going.Items[0].Name + " is still there")
			}
			return err
		})
	}
	return strings.Fields(l.MustRun("dig", "+short", "@"+nameServer, Zone, "SOA"))[2]
}
