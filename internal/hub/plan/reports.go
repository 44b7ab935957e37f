package plan

import (
	"encoding/base64"
	"net/netip"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// ReasonInvalidReport is the reason of each fault that [Project.CheckReport] finds.
const ReasonInvalidReport = "InvalidReport"

// TakeReport returns a Cluster's status with a sound report copied in.
func TakeReport(c *v1alpha1.Cluster, report v1alpha1.WorkerReportSpec, now time.Time) v1alpha1.ClusterStatus {
	status := c.Status
	status.Reported, status.HubID = true, HubID(c)
	status.NodeIPs, status.Ranges, status.Slices = report.NodeIPs, report.Ranges, report.Slices
	status.Gateways = exposed(reachedAt(report.Gateways, c.Spec.NodeIPs), c.Spec.Gateway.Expose)
	status.ReturnedAt, status.Peers, status.Exports = nil, nil, 0
	if returns(c, report) {
		status.ReturnedAt, status.Peers, status.Exports = c.Status.ReturnedAt, report.Peers, report.Exports
		if c.Status.HubID != status.HubID {
			status.ReturnedAt = new(metav1.NewTime(now).Rfc3339Copy())
		}
	}
	return status
}

// reachedAt moves the gateways whose addresses are not among nodeIPs to addresses that are.
func reachedAt(gateways []v1alpha1.LaneEndpoint, nodeIPs []string) []v1alpha1.LaneEndpoint {
	var addresses []netip.Addr
	for _, text := range nodeIPs {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	gateways = slices.Clone(gateways)
	for i, gateway := range gateways {
		if own, err := netip.ParseAddrPort(gateway.Endpoint); err == nil && len(addresses) > 0 && !slices.Contains(addresses, own.Addr()) {
			gateways[i].Endpoint = netip.AddrPortFrom(addresses[int(gateway.Lane)%len(addresses)], own.Port()).String()
		}
	}
	return gateways
}

// exposed leaves out the endpoints of a cluster that only dials out, whatever its worker has said.
func exposed(gateways []v1alpha1.LaneEndpoint, expose v1alpha1.Exposure) []v1alpha1.LaneEndpoint {
	if expose != v1alpha1.ExposeNone {
		return gateways
	}
	gateways = slices.Clone(gateways)
	for i := range gateways {
		gateways[i].Endpoint = ""
	}
	return gateways
}

// CheckReport says why the hub will not pass a cluster's report on.
func (p Project) CheckReport(cluster string, report v1alpha1.WorkerReportSpec) *Problem {
	invalid := func(format string, args ...any) *Problem {
		return problemf(ReasonInvalidReport, "the worker's report is refused: "+format+"; check the worker's nodes and its version of Skein", args...)
	}
	// What a worker wrote before a rejoin names no peers or exports, so taking it for a return would wait for none.
	if c := p.Clusters[cluster]; c != nil && report.For != "" && report.For != HubID(c) {
		return problemf("NotJoined", "the worker has not reported with its new credential; run `skein join %s --project %s`, or let Secret %s sync", cluster, p.Name, c.Status.SecretName)
	}
	for _, text := range report.Ranges {
		if !ipam.Prefix(text).IsValid() {
			return invalid("range %q is not an IPv4 prefix", text)
		}
	}
	for _, text := range report.NodeIPs {
		if _, err := netip.ParseAddr(text); err != nil {
			return invalid("node address %q is not an IP address", text)
		}
	}
	if c := p.Clusters[cluster]; c != nil && !returns(c, report) {
		for _, slice := range report.Slices {
			if block := p.foreignBlock(cluster, slice); block != "" {
				return invalid("block %q of slice %s was not given to this cluster", block, slice.Name)
			}
		}
	}
	for _, gateway := range report.Gateways {
		// Only the canonical spelling passes, so that equal keys are equal strings.
		key, err := base64.StdEncoding.DecodeString(gateway.PublicKey)
		if err != nil || len(key) != 32 || base64.StdEncoding.EncodeToString(key) != gateway.PublicKey {
			return invalid("lane %d has no WireGuard public key", gateway.Lane)
		}
		if gateway.Endpoint != "" && !dialable(gateway.Endpoint) {
			return invalid("endpoint %q of lane %d is not an address and port that other clusters can reach", gateway.Endpoint, gateway.Lane)
		}
		// WireGuard names a peer by its key, so a copied one would divert the holder's traffic.
		if holder := p.keyHolder(gateway.PublicKey); holder != "" && holder != cluster {
			return invalid("the key of lane %d belongs to cluster %s", gateway.Lane, holder)
		}
	}
	return nil
}

// dialable refuses an IPv6 zone too, which names an interface of the host that wrote it.
func dialable(text string) bool {
	endpoint, err := netip.ParseAddrPort(text)
	return err == nil && endpoint.Port() != 0 && endpoint.Addr().IsGlobalUnicast() && endpoint.Addr().Zone() == ""
}

// foreignBlock returns a reported block that the cluster was never given. A report lags
// the orders, so a block that was freed passes, and so does a slice that has none on record.
func (p Project) foreignBlock(cluster string, report v1alpha1.SliceReport) string {
	record := p.Status.SystemBlocks
	if report.Name != v1alpha1.SystemSlice {
		s := p.slice(report.Name)
		if s == nil {
			return ""
		}
		record = s.Status.Blocks
	}
	for _, block := range report.Blocks {
		if len(record.Held) > 0 && !slices.Contains(record.Held[cluster], block) && !slices.Contains(record.Freed, block) {
			return block
		}
	}
	return ""
}

func (p Project) keyHolder(key string) (holder string) {
	for name, c := range p.Clusters {
		for _, gateway := range c.Status.Gateways {
			if gateway.PublicKey == key && (holder == "" || name < holder) {
				holder = name
			}
		}
	}
	return holder
}
