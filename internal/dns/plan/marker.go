package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// Markers are stored in users' zones, so every later Skein must read what this
// file writes. docs/dns.md specifies the format, and TestMarkerFormat pins it.
const (
	versionPrefix = "v=skein"
	version       = versionPrefix + "1"
	hashBytes     = 10
	markerTTL     = 60
)

// errNewerMarker is for a marker whose version this code does not know, and so must not touch.
var errNewerMarker = errors.New("marker of a newer version")

// marker is one owner's statement that it holds a set.
type marker struct {
	// record is the namespace/name of the DNSRecord that asked for the set.
	record string
	// set is what the owner wants served, in canonical form.
	set provider.RecordSet
}

// setHash stands for a set in the names of its markers.
func setHash(key Key) string {
	sum := sha256.Sum256([]byte(key.Name + " " + key.Type))
	return hex.EncodeToString(sum[:hashBytes])
}

func markerName(key Key, owner, zone string) string {
	return setHash(key) + "-" + owner + "." + record.MarkerLabel + "." + zone
}

// splitMarkerName undoes markerName. It reports false for any other name.
func splitMarkerName(name, zone string) (hash, owner string, ok bool) {
	label, rest, _ := strings.Cut(name, ".")
	if rest != record.MarkerLabel+"."+zone {
		return "", "", false
	}
	hash, owner, _ = strings.Cut(label, "-")
	return hash, owner, len(hash) == 2*hashBytes && owner != ""
}

// text returns the marker's TXT text: the version, then key=value fields, with spaces between.
func (m marker) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s name=%s type=%s ttl=%d record=%s", version, m.set.Name, m.set.Type, m.set.TTL, m.record)
	for _, value := range m.set.Values {
		b.WriteString(" value=")
		for _, c := range []byte(value) {
			// With these escaped, no provider's own quoting comes into play.
			if c <= ' ' || c > '~' || strings.IndexByte(`%"\`, c) >= 0 {
				fmt.Fprintf(&b, "%%%02X", c)
			} else {
				b.WriteByte(c)
			}
		}
	}
	return b.String()
}

// parseMarker reads the values of a marker's TXT set. It skips fields that it does not know.
func parseMarker(values []string) (marker, error) {
	for _, value := range values {
		text, err := record.UnquoteText(value)
		if err != nil {
			return marker{}, err
		}
		switch first, rest, _ := strings.Cut(text, " "); {
		case first == version:
			return parseFields(rest)
		case strings.HasPrefix(first, versionPrefix):
			return marker{}, errNewerMarker
		}
	}
	return marker{}, errors.New("not a marker")
}

func parseFields(text string) (marker, error) {
	var m marker
	for field := range strings.FieldsSeq(text) {
		var err error
		switch key, value, _ := strings.Cut(field, "="); key {
		case "name":
			m.set.Name = value
		case "type":
			m.set.Type = value
		case "record":
			m.record = value
		case "ttl":
			var ttl uint64
			ttl, err = strconv.ParseUint(value, 10, 32)
			m.set.TTL = uint32(ttl)
		case "value":
			value, err = url.PathUnescape(value)
			m.set.Values = append(m.set.Values, value)
		}
		if err != nil {
			return marker{}, fmt.Errorf("field %q: %w", field, err)
		}
	}
	return m, nil
}
