package v1alpha1

import (
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// The methods in this file give zero for a value that admission would refuse.

// NginxDuration is a time as nginx writes it: a number, and then ms, s, m or h. With no unit it is seconds.
//
// +kubebuilder:validation:MaxLength=8
// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,6}(ms|s|m|h)?$')",message="must be a number and one of ms, s, m and h, such as 30s"
type NginxDuration string

// Duration parses it.
func (d NginxDuration) Duration() time.Duration {
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		parsed, _ = time.ParseDuration(string(d) + "s")
	}
	return parsed
}

// NginxSize is bytes as nginx writes them: a number, and then k, m or g, which are powers of 1024.
//
// +kubebuilder:validation:MaxLength=10
// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,9}[kmgKMG]?$')",message="must be a number of bytes, or of k, m or g, such as 10m"
type NginxSize string

// Bytes parses it.
func (s NginxSize) Bytes() int64 {
	text := strings.ToLower(string(s))
	digits := strings.TrimRight(text, "kmg")
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n << map[string]int{"k": 10, "m": 20, "g": 30}[text[len(digits):]]
}

// RequestRate is requests a second or a minute, such as 10r/s or 30r/m.
//
// +kubebuilder:validation:MaxLength=12
// +kubebuilder:validation:XValidation:rule="self.matches('^[1-9][0-9]{0,8}r/[sm]$')",message="must be like 10r/s or 30r/m"
type RequestRate string

// PerMinute parses it.
func (r RequestRate) PerMinute() int64 {
	digits, unit, _ := strings.Cut(string(r), "r/")
	n, _ := strconv.ParseInt(digits, 10, 64)
	if unit == "s" {
		return 60 * n
	}
	return n
}

// RequestKey is text in which these variables stand for parts of a request: $binary_remote_addr, $remote_addr, $host,
// $server_name, $uri, $request_uri, $request_method, $args, $http_NAME, $cookie_NAME and $arg_NAME. No other may be used.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=256
type RequestKey string

// AddressRange is an IP address, or a range in CIDR form.
//
// +kubebuilder:validation:MaxLength=50
// +kubebuilder:validation:XValidation:rule="isIP(self.trim()) || isCIDR(self.trim())",message="must be an IP address or a range, such as 192.0.2.0/24"
type AddressRange string

// Prefix parses it.
func (r AddressRange) Prefix() netip.Prefix {
	text := strings.TrimSpace(string(r))
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked()
}
