package body

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A pair is a value of the user's and its counterpart in Azure, which is nil if there is none.
type pair struct {
	want, have any
	verbatim   bool // the user's own text, in which case and spaces count
	required   bool // it says something by being there, even if it is empty
}

// satisfied reports whether have holds all that want asks for. It may hold more.
func (p pair) satisfied() bool {
	if p.want == nil {
		return true
	}
	if p.required && p.have == nil {
		return false
	}
	switch want := p.want.(type) {
	case map[string]any:
		for key := range want {
			if !p.member(key).satisfied() {
				return false
			}
		}
		return true
	case []any:
		return p.itemsSatisfied(want)
	}
	return p.want == p.have || p.canonical(p.want) == p.canonical(p.have)
}

// seen spells the part of have that want speaks of, in the same way however Azure spells and orders it.
func (p pair) seen() string {
	var parts []string
	switch want := p.want.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(want)) {
			parts = append(parts, p.member(key).seen())
		}
	case []any:
		parts = p.itemsSeen(want)
	default:
		parts = append(parts, p.canonical(p.have))
	}
	return digest(append(parts, strconv.FormatBool(p.required && p.have == nil))...)
}

func (p pair) member(key string) pair {
	m := pair{
		want:     member(p.want, key),
		have:     member(p.have, key),
		verbatim: p.verbatim || isUserMap(key),
		required: p.verbatim || isID(key), // a tag with no value; an identity, which is "ID": {}
	}
	if key == "name" && !m.verbatim {
		want, _ := m.want.(string)
		have, _ := m.have.(string)
		if strings.HasSuffix("/"+strings.ToLower(have), "/"+strings.ToLower(want)) && have != "" {
			m.have = m.want // a child's name may come back as parent/child
		}
	}
	return m
}

func isUserMap(key string) bool {
	return strings.EqualFold(key, "tags") || strings.EqualFold(key, "metadata")
}

var (
	// word is an enum or a comma-separated set of them, a GUID, a host name or an IPv6 address.
	word = regexp.MustCompile(`^([\w./-]+(, ?[\w./-]+)*|[[:xdigit:]:./]+)$`)
	// region is a location's display name. Each has a point of the compass, but for those of the US government.
	region = regexp.MustCompile(`(?i)^([a-z]+ ){0,2}((north|south)?(east|west)|north|south|central|us ?gov)( [a-z0-9]+){0,3}$`)
)

// canonical spells a scalar. Azure may answer 80 with "80", and "" with nothing.
func (p pair) canonical(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(string(value), ".eE") {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	case string:
		switch {
		case p.verbatim:
		case isID(value):
			return foldID(value)
		case word.MatchString(value), region.MatchString(value):
			return strings.ToLower(strings.ReplaceAll(value, " ", ""))
		}
		return value
	}
	return string(encode(value))
}

func isID(text string) bool {
	first, _, ok := strings.Cut(strings.TrimLeft(text, " /"), "/")
	return ok && (strings.EqualFold(first, "subscriptions") || strings.EqualFold(first, "providers"))
}

func foldID(id string) string { return "/" + strings.ToLower(strings.Trim(id, "/ \t\r\n")) }
