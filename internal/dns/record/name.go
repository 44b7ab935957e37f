// Package record says what a DNSRecord means: its full name (name.go), the set
// it asks for, in canonical form (value.go), the integrations that it goes
// to (route.go), and what each of them makes of it (fit.go, grant.go). Two spellings of one thing always come out as the same bytes,
// which is what lets a second pass write nothing. Everything here is pure.
package record

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dnsname"
)

// MarkerLabel is the label under which a zone's ownership markers live. No record may use it.
const MarkerLabel = "_skein"

// maxName is the longest name in text form, without its trailing dot (RFC 1035, section 2.3.4).
const maxName = 253

var hostPattern = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// Within reports whether a canonical name is at or below another.
func Within(name, ancestor string) bool {
	return name == ancestor || strings.HasSuffix(name, "."+ancestor)
}

// Parent returns a canonical name without its first label, or "" if it has only one.
func Parent(name string) string {
	_, parent, _ := strings.Cut(name, ".")
	return parent
}

// FQDN returns the canonical full name that a spec asks for. A name that
// already ends in its zone is taken to be full, with or without a trailing dot.
func FQDN(spec *v1alpha1.DNSRecordSpec) string {
	name, zone := dnsname.Canonical(spec.Name), dnsname.Canonical(spec.Zone)
	switch {
	case name == "@":
		return zone
	case zone == "", Within(name, zone), strings.HasSuffix(strings.TrimSpace(spec.Name), "."):
		return name
	}
	return name + "." + zone
}

// checkName says why a canonical name cannot be a record's in a zone.
func checkName(name, zone string) error {
	switch {
	case len(name) > maxName:
		return fmt.Errorf("the full name has %d characters, and DNS allows %d", len(name), maxName)
	case !hostPattern.MatchString(strings.TrimPrefix(name, "*.")):
		return fmt.Errorf("%q is not a domain name", name)
	case !Within(name, zone):
		return fmt.Errorf("%s is outside the zone %s", name, zone)
	case strings.Contains("."+name+".", "."+MarkerLabel+"."):
		return errors.New("the label " + MarkerLabel + " is reserved for ownership markers")
	}
	return nil
}
