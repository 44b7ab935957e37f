package record

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/miekg/dns"
)

// bindingPattern takes a priority, a host and parameters. It lets through nothing
// that a zone-file parser would read as a comment, a group or another record.
var bindingPattern = regexp.MustCompile(`^(\d+[ \t]+\S+)((?:[ \t]+[\w-]+(?:=(?:"[ !#-~]*"|[!#-'*-:<-~]*))?)*)$`)

// canonicalBinding rewrites the value of an SVCB or HTTPS record (RFC 9460), with its parameters in wire order.
func canonicalBinding(value string) (string, error) {
	match := bindingPattern.FindStringSubmatch(value)
	if match == nil {
		return "", fmt.Errorf("%q is not a priority, a host and key=value parameters, such as: 1 . alpn=h2,h3", value)
	}
	head, err := canonicalService(match[1], "priority")
	if err != nil {
		return "", err
	}
	rr, err := dns.NewRR(". SVCB " + head + match[2])
	if err == nil {
		wire := make([]byte, dns.Len(rr)+1)
		if _, err = dns.PackRR(rr, wire, 0, nil, false); err == nil {
			rr, _, err = dns.UnpackRR(wire, 0)
		}
	}
	if err != nil {
		return "", fmt.Errorf("%q has a bad parameter: %w", value, err)
	}
	var b strings.Builder
	b.WriteString(head)
	for _, parameter := range rr.(*dns.SVCB).Value {
		fmt.Fprintf(&b, " %s", parameter.Key())
		if text := parameter.String(); text != "" {
			fmt.Fprintf(&b, `="%s"`, text)
		}
	}
	return b.String(), nil
}
