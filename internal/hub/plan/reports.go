package plan

import (
	"encoding/base64"
	"net/netip"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// CheckReport says why the hub will not pass a cluster's report on.
func (p Project) CheckReport(cluster string, report v1alpha1.WorkerReportSpec) *Problem {
	invalid := func(format string, args ...any) *Problem {
		return problemf("InvalidReport", "the worker's report is refused: "+format+"; check the worker's nodes and its version of Skein", args...)
	}
	for _, text := range report.Ranges {
		if !ipam.Prefix(text).IsValid() {
			return invalid("range %q is not an IPv4 prefix", text)
		}
	}
	for _, gateway := range report.Gateways {
		// Only the canonical spelling passes, so that equal keys are equal strings.
		key, err := base64.StdEncoding.DecodeString(gateway.PublicKey)
		if err != nil || len(key) != 32 || base64.StdEncoding.EncodeToString(key) != gateway.PublicKey {
			return invalid("lane %d has no WireGuard public key", gateway.Lane)
		}
		endpoint, err := netip.ParseAddrPort(gateway.Endpoint)
		if err != nil || endpoint.Port() == 0 || !endpoint.Addr().IsGlobalUnicast() {
			return invalid("endpoint %q of lane %d is not an address and port that other clusters can reach", gateway.Endpoint, gateway.Lane)
		}
		// WireGuard names a peer by its key, so a copied one would divert the holder's traffic.
		if holder := p.keyHolder(gateway.PublicKey); holder != "" && holder != cluster {
			return invalid("the key of lane %d belongs to cluster %s", gateway.Lane, holder)
		}
	}
	return nil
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
