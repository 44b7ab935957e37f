package rfc2136

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

// The provider's variables.
const (
	envServer    = "RFC2136_SERVER"
	envKeyName   = "RFC2136_TSIG_NAME"
	envSecret    = "RFC2136_TSIG_SECRET"
	envAlgorithm = "RFC2136_TSIG_ALGORITHM"
	envMaxValues = "RFC2136_MAX_VALUES"
)

// defaultMaxValues is BIND's default for max-records-per-type. Past it, BIND says only SERVFAIL.
const defaultMaxValues = 100

var algorithms = []string{dns.HmacSHA1, dns.HmacSHA224, dns.HmacSHA256, dns.HmacSHA384, dns.HmacSHA512}

// New returns a provider for the server and key that the variables name. Space
// around a value is ignored, since a Secret made from a file ends in a newline.
// Errors quote no value that describes the key, in case two were mixed up.
func New(getenv func(string) string) (*Provider, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	required := []string{envServer, envKeyName, envSecret}
	if missing := slices.DeleteFunc(required, func(name string) bool { return get(name) != "" }); len(missing) > 0 {
		return nil, fmt.Errorf("set %s in spec.env or in the Secret of spec.secretRef", strings.Join(missing, " and "))
	}
	server, ok := serverAddress(get(envServer))
	if !ok {
		return nil, fmt.Errorf("%s is not host or host:port; write it like ns1.example.com or 192.0.2.53:5353", envServer)
	}
	maxValues, err := strconv.ParseUint(cmp.Or(get(envMaxValues), strconv.Itoa(defaultMaxValues)), 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s is not a number from 0 to 65535; set it to the most values that the server takes in a set, or to 0 for no limit", envMaxValues)
	}
	p := &Provider{
		maxValues: int(maxValues),
		server:    server,
		keyName:   dns.CanonicalName(get(envKeyName)),
		secret:    get(envSecret),
		algorithm: dns.CanonicalName(cmp.Or(get(envAlgorithm), dns.HmacSHA256)),
	}
	if _, ok := dns.IsDomainName(p.keyName); !ok {
		return nil, fmt.Errorf("%s is not a key's name; copy the name from the server's key statement", envKeyName)
	}
	if _, err := base64.StdEncoding.DecodeString(p.secret); err != nil {
		return nil, fmt.Errorf("%s is not base64; copy the secret from the server's key statement, without its quotes", envSecret)
	}
	if !slices.Contains(algorithms, p.algorithm) {
		return nil, fmt.Errorf("%s is not supported; use hmac-sha256, hmac-sha384, hmac-sha512, hmac-sha224 or hmac-sha1", envAlgorithm)
	}
	return p, nil
}

// serverAddress turns host[:port] into host:port. An IPv6 address with no port may lack brackets.
func serverAddress(server string) (address string, ok bool) {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = strings.Trim(server, "[]"), "53"
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", false
	}
	if _, err := netip.ParseAddr(host); err != nil && (host == "" || strings.ContainsAny(host, ":/@ ")) {
		return "", false
	}
	return net.JoinHostPort(host, port), true
}
