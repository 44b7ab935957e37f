package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// Markers are stored in users' zones, so every later Skein must read what this
// file writes. docs/dns-ownership.md specifies the format, and TestMarkerFormat pins it.
const (
	versionPrefix = "v=skein"
	version       = versionPrefix + "1"
	hashBytes     = 10
	markerTTL     = 60
	noProbe       = "none"
)

// errNewerMarker is for a marker whose version this code does not know, and so must not touch.
var errNewerMarker = errors.New("marker of a newer version")

// marker is one owner's statement that it holds a set.
type marker struct {
	key Key
	// shared is the namespace among whose records the set is shared, or "" if it is not.
	shared string
	// kept are the properties that the set had when it was adopted.
	kept map[string]string
	// parts are sorted by record. A set that is not shared has one.
	parts []part
	// stance is zero unless a part fails over.
	stance Stance
}

// part is one DNSRecord's stake in a set. Only other owners need its TTL and values,
// so a marker that is not shared omits them, and a change of value leaves it as it is.
type part struct {
	record string
	ttl    uint32
	values []string
	// failover has a protocol if it has a port.
	failover *v1alpha1.DNSFailover
}

func (p part) failsOver() bool { return p.failover != nil }

func (m marker) names(rec string) bool {
	return slices.ContainsFunc(m.parts, func(p part) bool { return p.record == rec })
}

func (m marker) equal(other marker) bool {
	return m.key == other.key && m.shared == other.shared && maps.Equal(m.kept, other.kept) && m.stance.equal(other.stance) &&
		slices.EqualFunc(m.parts, other.parts, func(a, b part) bool {
			return a.record == b.record && a.ttl == b.ttl && slices.Equal(a.values, b.values) && ptr.Equal(a.failover, b.failover)
		})
}

// setHash stands for a set in the names of its markers.
func setHash(key Key) string {
	text := key.Name + " " + key.Type
	if key.SetID != "" {
		text += " " + key.SetID
	}
	sum := sha256.Sum256([]byte(text))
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
	b := []byte(version)
	field := func(key, value string) {
		b = append(append(append(b, ' '), key...), '=')
		for _, c := range []byte(value) {
			// With these escaped, no provider's own quoting comes into play.
			if c <= ' ' || c > '~' || strings.IndexByte(`%"\`, c) >= 0 {
				b = fmt.Appendf(b, "%%%02X", c)
			} else {
				b = append(b, c)
			}
		}
	}
	field("name", m.key.Name)
	field("type", m.key.Type)
	if m.key.SetID != "" {
		field("id", m.key.SetID)
	}
	if m.shared != "" {
		field("shared", m.shared)
	}
	for _, name := range slices.Sorted(maps.Keys(m.kept)) {
		field("keep", name+"="+m.kept[name])
	}
	if m.stance.Counter > 0 {
		field("counter", strconv.FormatUint(m.stance.Counter, 10))
	}
	for _, owner := range slices.Sorted(maps.Keys(m.stance.Charges)) {
		if charge := m.stance.Charges[owner]; charge.Dead {
			field("dead", fmt.Sprintf("%s@%d", owner, charge.At))
		} else {
			field("suspect", fmt.Sprintf("%s@%d", owner, charge.At))
		}
	}
	for _, p := range m.parts {
		if field("record", p.record); len(p.values) > 0 {
			field("ttl", strconv.FormatUint(uint64(p.ttl), 10))
		}
		if f := p.failover; f != nil {
			probe := noProbe
			if f.Port != 0 {
				probe = fmt.Sprintf("%s:%d", f.Protocol, f.Port)
			}
			if field("probe", probe); f.Withdrawn != "" {
				field("withdrawn", string(f.Withdrawn))
			}
		}
		for _, value := range p.values {
			field("value", value)
		}
	}
	return string(b)
}

// parseMarker reads the values of a marker's TXT set. It skips fields that it does not know.
func parseMarker(values []string) (marker, error) {
	for _, value := range values {
		text, err := provider.UnquoteText(value)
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
		key, value, _ := strings.Cut(field, "=")
		value, err := url.PathUnescape(value)
		if err == nil {
			err = m.read(key, value)
		}
		if err != nil {
			return marker{}, fmt.Errorf("field %q: %w", field, err)
		}
	}
	if len(m.parts) == 0 {
		return marker{}, errors.New("the marker names no record")
	}
	return m, nil
}

func (m *marker) read(key, value string) (err error) {
	last := len(m.parts) - 1
	switch inPart := m.shared != "" && last >= 0; {
	case key == "name":
		m.key.Name = value
	case key == "type":
		m.key.Type = value
	case key == "id":
		m.key.SetID = value
	case key == "shared":
		m.shared = value
	case key == "keep":
		if m.kept == nil {
			m.kept = map[string]string{}
		}
		name, setting, _ := strings.Cut(value, "=")
		m.kept[name] = setting
	case key == "counter" && m.shared != "":
		m.stance.Counter, err = strconv.ParseUint(value, 10, 64)
	case (key == "suspect" || key == "dead") && m.shared != "":
		if m.stance.Charges == nil {
			m.stance.Charges = map[string]Charge{}
		}
		owner, at, _ := strings.Cut(value, "@")
		charge := Charge{Dead: key == "dead"}
		charge.At, err = strconv.ParseUint(at, 10, 64)
		m.stance.Charges[owner] = charge
	case key == "record":
		m.parts = append(m.parts, part{record: value})
	case key == "ttl" && inPart:
		ttl, err := strconv.ParseUint(value, 10, 32)
		m.parts[last].ttl = uint32(ttl)
		return err
	case key == "value" && inPart:
		m.parts[last].values = append(m.parts[last].values, value)
	case key == "probe" && inPart && value == noProbe:
		m.parts[last].failover = &v1alpha1.DNSFailover{}
	case key == "probe" && inPart:
		protocol, number, _ := strings.Cut(value, ":")
		port, err := strconv.ParseUint(number, 10, 16)
		m.parts[last].failover = &v1alpha1.DNSFailover{Protocol: v1alpha1.DNSProbeProtocol(protocol), Port: int32(port)}
		return err
	case key == "withdrawn" && inPart && m.parts[last].failsOver():
		m.parts[last].failover.Withdrawn = v1alpha1.DNSOwnerState(value)
	}
	return err
}
