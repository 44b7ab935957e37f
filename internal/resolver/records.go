package resolver

import (
	"cmp"
	"net"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
)

// ttl is short for negative answers too, because clients often start before the Service they need.
const ttl = 5

func header(name string, kind uint16) dns.RR_Header {
	return dns.RR_Header{Name: name, Rrtype: kind, Class: dns.ClassINET, Ttl: ttl}
}

func soa(zone string) dns.RR {
	return &dns.SOA{Hdr: header(zone, dns.TypeSOA), Ns: "ns." + zone, Mbox: "hostmaster." + zone, Serial: 1, Refresh: 7200, Retry: 1800, Expire: 86400, Minttl: ttl}
}

func zoneRecords(zone string) []dns.RR {
	return []dns.RR{soa(zone), &dns.TXT{Hdr: header("dns-version."+zone, dns.TypeTXT), Txt: []string{"1.0.0"}}}
}

// serviceRecords returns every record of one import under one of its names, as the Multi-Cluster Services DNS specification has them.
func serviceRecords(service string, imp *mcsv1beta1.ServiceImport, sources []discoveryv1.EndpointSlice) []dns.RR {
	var records []dns.RR
	addA := func(name, address string) {
		if ip := net.ParseIP(address).To4(); ip != nil {
			records = append(records, &dns.A{Hdr: header(name, dns.TypeA), A: ip})
		}
	}
	addSRV := func(portName string, protocol corev1.Protocol, port int32, target string) {
		records = append(records, &dns.SRV{Hdr: header(service, dns.TypeSRV), Weight: 1, Port: uint16(port), Target: target})
		if portName != "" {
			name := "_" + portName + "._" + strings.ToLower(string(cmp.Or(protocol, corev1.ProtocolTCP))) + "." + service
			records = append(records, &dns.SRV{Hdr: header(name, dns.TypeSRV), Weight: 1, Port: uint16(port), Target: target})
		}
	}

	if imp.Spec.Type != mcsv1beta1.Headless {
		for _, address := range imp.Spec.IPs {
			addA(service, address)
		}
		for _, port := range imp.Spec.Ports {
			addSRV(port.Name, port.Protocol, port.Port, service)
		}
		return dns.Dedup(records, nil)
	}
	for _, source := range sources {
		for _, e := range source.Endpoints {
			if !ptr.Deref(e.Conditions.Ready, true) {
				continue
			}
			address := e.Addresses[0] // the API server requires one
			host := ptr.Deref(e.Hostname, strings.ReplaceAll(address, ".", "-")) + "." + source.Labels[mcsv1beta1.LabelSourceCluster] + "." + service
			addA(service, address)
			if _, fits := dns.IsDomainName(host); !fits {
				continue // four long labels can pass DNS's limit, and would spoil the whole reply
			}
			addA(host, address)
			for _, port := range source.Ports {
				addSRV(ptr.Deref(port.Name, ""), ptr.Deref(port.Protocol, ""), ptr.Deref(port.Port, 0), host)
			}
		}
	}
	return dns.Dedup(records, nil)
}
