package cloudflare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skein-project/skein/provider"
)

const (
	propertyProxied = "proxied"
	propertyComment = "comment"
	propertyTags    = "tags"

	// automaticTTL is the TTL of whatever is proxied.
	automaticTTL = 1
)

// settings are a set's properties, each in its one spelling.
type settings struct {
	proxied       bool
	comment, tags string
}

// Normalize spells the properties as List does, and gives a proxied set its TTL.
func (*Provider) Normalize(_ context.Context, _ string, set provider.RecordSet) (provider.RecordSet, error) {
	s, err := settingsOf(set)
	if err != nil {
		return provider.RecordSet{}, fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	if set.Properties = s.properties(); s.proxied {
		set.TTL = automaticTTL
	}
	return set, nil
}

func settingsOf(set provider.RecordSet) (settings, error) {
	s := settings{comment: strings.TrimSpace(set.Properties[propertyComment]), tags: tidyTags(set.Properties[propertyTags])}
	switch proxied := set.Properties[propertyProxied]; strings.ToLower(strings.TrimSpace(proxied)) {
	case "true":
		s.proxied = true
	case "false", "":
	default:
		return s, fmt.Errorf("the property proxied is %q; write true or false", proxied)
	}
	if s.proxied && set.Type != "A" && set.Type != "AAAA" && set.Type != "CNAME" {
		return s, fmt.Errorf("only A, AAAA and CNAME can be proxied, not %s; set the property proxied to false", set.Type)
	}
	if strings.ContainsAny(s.comment+s.tags, "\r\n") {
		return s, fmt.Errorf("the properties %s and %s cannot hold a line break; write each on one line", propertyComment, propertyTags)
	}
	return s, nil
}

// properties leaves out those at their default.
func (s settings) properties() map[string]string {
	if s == (settings{}) {
		return nil
	}
	properties := map[string]string{propertyComment: s.comment, propertyTags: s.tags}
	if s.proxied {
		properties[propertyProxied] = "true"
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties
}

// tidyTags sorts tags that semicolons separate. Each is a name, in which case does not count, and perhaps ":value".
func tidyTags(text string) string {
	var tags []string
	for tag := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(tag, ":")
		tag = strings.ToLower(strings.TrimSpace(name))
		if value = strings.TrimSpace(value); value != "" {
			tag += ":" + value
		}
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return strings.Join(slices.Compact(tags), ";")
}

// tagList is never nil, since only an empty list takes tags away.
func (s settings) tagList() []string {
	if s.tags == "" {
		return []string{}
	}
	return strings.Split(s.tags, ";")
}
