package browse

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

// serversFor returns the servers to ask, as host:port: the one given, or else those of a resolv.conf.
func serversFor(server, resolvConf string) ([]string, error) {
	if server = strings.TrimSpace(server); server != "" {
		address, ok := withPort(server)
		if !ok {
			return nil, fmt.Errorf("dnsAddress %q is not a host or host:port, such as 192.0.2.53, [2001:db8::53]:5353 or ns1.example.com", server)
		}
		return []string{address}, nil
	}
	config, err := dns.ClientConfigFromFile(resolvConf)
	if err != nil {
		return nil, fmt.Errorf("find the system's DNS servers: %w; set dnsAddress", err)
	}
	if len(config.Servers) == 0 {
		return nil, fmt.Errorf("%s names no DNS server; set dnsAddress", resolvConf)
	}
	var servers []string
	for _, host := range config.Servers {
		servers = append(servers, net.JoinHostPort(host, config.Port))
	}
	return servers, nil
}

// withPort checks a server's address, and adds port 53 if it has none.
func withPort(server string) (string, bool) {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = strings.Trim(server, "[]"), "53"
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", false
	}
	if _, err := netip.ParseAddr(host); err != nil {
		if _, ok := dns.IsDomainName(host); !ok || strings.ContainsAny(host, ":/@, ") {
			return "", false
		}
	}
	return net.JoinHostPort(host, port), true
}
