package announce

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
)

// targetName is the cluster's name in DNS. A piece of its ID keeps apart clusters that ask for the same name.
func targetName(name, id, domain string) string {
	const maxLabel, idPart = 63, 6
	return name[:min(len(name), maxLabel-idPart-1)] + "-" + id[:idPart] + "." + domain
}

// records returns the DNSRecords that announce a target at some sorted addresses. The PTR record comes last.
func records(domain, target string, addresses []address) []*v1alpha1.DNSRecord {
	var all []*v1alpha1.DNSRecord
	add := func(suffix, name, kind, value string) {
		i := slices.IndexFunc(all, func(r *v1alpha1.DNSRecord) bool { return r.Spec.Name == name && r.Spec.RecordType == kind })
		if i < 0 {
			i, all = len(all), append(all, &v1alpha1.DNSRecord{
				ObjectMeta: inSystem(v1alpha1.AnnouncementName + "-" + strings.ToLower(kind) + suffix),
				Spec:       v1alpha1.DNSRecordSpec{Name: name, RecordType: kind, Shared: kind == "PTR"},
			})
		}
		if spec := &all[i].Spec; !slices.Contains(spec.Targets, value) {
			spec.Targets = append(spec.Targets, value)
		}
	}
	for _, a := range addresses {
		host := a.host
		if ip, err := netip.ParseAddr(a.host); err == nil {
			// An SRV record pairs its port with every address of its host, so each further port needs a host of its own.
			suffix, kind := "", "A"
			if host = target; a.port != addresses[0].port {
				suffix, host = fmt.Sprintf("-%d", a.port), fmt.Sprintf("port-%d.%s", a.port, target)
			}
			if ip.Is6() {
				kind = "AAAA"
			}
			add(suffix, host, kind, a.host)
		}
		add("", target, "SRV", fmt.Sprintf("0 0 %d %s.", a.port, host))
	}
	add("", domain, "PTR", target+".")
	return all
}

// zoneText writes records as a zone file has them, on one line.
func zoneText(records []*v1alpha1.DNSRecord) string {
	var lines []string
	for _, r := range records {
		for _, value := range r.Spec.Targets {
			lines = append(lines, fmt.Sprintf("%s. %s %s", r.Spec.Name, r.Spec.RecordType, value))
		}
	}
	return strings.Join(lines, "; ")
}
