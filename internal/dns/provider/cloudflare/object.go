package cloudflare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// infoIDs is the key of a set's remote info: its objects' IDs, with commas,
// in the order of their canonical values. That order tells which holds which.
const infoIDs = "recordID"

// object is one value of a set. In a patch, a field that is left out stays as it is.
type object struct {
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Content  string          `json:"content,omitempty"`
	Priority *uint16         `json:"priority,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"` // its fields' types vary with Type
	TTL      uint32          `json:"ttl"`
	Proxied  bool            `json:"proxied"`
	Comment  *string         `json:"comment,omitempty"`
	Tags     []string        `json:"tags,omitzero"`
}

type srvData struct {
	Priority uint16 `json:"priority"`
	Weight   uint16 `json:"weight"`
	Port     uint16 `json:"port"`
	Target   string `json:"target"`
}

type caaData struct {
	Flags uint8  `json:"flags"`
	Tag   string `json:"tag"`
	Value string `json:"value"`
}

type svcbData struct {
	Priority uint16 `json:"priority"`
	Target   string `json:"target"`
	Value    string `json:"value"`
}

// setValue fills in a value that is in canonical form.
func (o *object) setValue(value string) (err error) {
	var data any
	switch o.Type {
	case "CNAME", "NS", "PTR":
		o.Content = undotted(value)
	case "MX":
		o.Priority = new(uint16)
		_, err = fmt.Sscan(value, o.Priority, &o.Content)
		o.Content = undotted(o.Content)
	case "SRV":
		var d srvData
		_, err = fmt.Sscan(value, &d.Priority, &d.Weight, &d.Port, &d.Target)
		d.Target = undotted(d.Target)
		data = d
	case "CAA":
		var d caaData
		_, err = fmt.Sscanf(value, "%d %s %q", &d.Flags, &d.Tag, &d.Value)
		data = d
	case "HTTPS", "SVCB":
		var d svcbData
		_, err = fmt.Sscan(value, &d.Priority, &d.Target)
		if fields := strings.SplitN(value, " ", 3); len(fields) == 3 {
			d.Value = fields[2]
		}
		data = d
	default:
		o.Content = value
	}
	if err != nil {
		return fmt.Errorf("%q is not the value of a record of type %s", value, o.Type)
	}
	if data != nil {
		o.Data, err = json.Marshal(data)
	}
	return err
}

// value returns the object's value in canonical form, or as Cloudflare shows it if Skein has no such type.
func (o *object) value() string {
	value := o.Content
	switch o.Type {
	case "CNAME", "NS", "PTR":
		value = dotted(value)
	case "MX":
		value = fmt.Sprint(*cmp.Or(o.Priority, new(uint16)), " ", dotted(value))
	case "TXT":
		// Older records, and those of many tools, are bare text.
		if _, err := provider.UnquoteText(value); err != nil || !strings.HasPrefix(value, `"`) || !strings.HasSuffix(value, `"`) {
			value = provider.QuoteText(value)
		}
	case "SRV":
		if d := (srvData{}); json.Unmarshal(o.Data, &d) == nil {
			value = fmt.Sprintf("%d %d %d %s", d.Priority, d.Weight, d.Port, dotted(d.Target))
		}
	case "CAA":
		if d := (caaData{}); json.Unmarshal(o.Data, &d) == nil {
			value = fmt.Sprintf("%d %s %q", d.Flags, d.Tag, d.Value)
		}
	case "HTTPS", "SVCB":
		if d := (svcbData{}); json.Unmarshal(o.Data, &d) == nil {
			value = fmt.Sprintf("%d %s %s", d.Priority, dotted(d.Target), d.Value)
		}
	}
	return record.Values(provider.RecordSet{Type: o.Type, Values: []string{value}})[0]
}

func (o *object) settings() settings {
	return settings{
		proxied: o.Proxied,
		comment: strings.TrimSpace(*cmp.Or(o.Comment, new(string))),
		tags:    tidyTags(strings.Join(o.Tags, ";")),
	}
}

func dotted(host string) string { return strings.TrimSuffix(host, ".") + "." }

// undotted leaves the root as it is.
func undotted(host string) string { return cmp.Or(strings.TrimSuffix(host, "."), ".") }

// gather makes sets of objects.
func gather(objects []object) []provider.RecordSet {
	type member struct {
		*object
		name, value string
	}
	members := make([]member, len(objects))
	for i := range objects {
		members[i] = member{&objects[i], strings.ToLower(objects[i].Name), objects[i].value()}
	}
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.Type, b.Type), cmp.Compare(a.value, b.value), cmp.Compare(a.ID, b.ID))
	})
	var sets []provider.RecordSet
	for len(members) > 0 {
		set := provider.RecordSet{Name: members[0].name, Type: members[0].Type, TTL: members[0].TTL}
		common := members[0].settings()
		var ids []string
		for ; len(members) > 0 && members[0].name == set.Name && members[0].Type == set.Type; members = members[1:] {
			m := members[0]
			set.Values, ids = append(set.Values, m.value), append(ids, m.ID)
			if m.TTL != set.TTL {
				set.TTL = 0 // which no record wants, so that one that owns the set evens it out
			}
			common = common.meet(m.settings())
		}
		set.Properties, set.RemoteInfo = common.properties(), map[string]string{infoIDs: strings.Join(ids, ",")}
		sets = append(sets, set)
	}
	return sets
}

// meet returns the settings of a set that has two values. Cloudflare proxies all
// if it proxies one. A comment or tags that differ are the values' own: the set
// shows none, and so an update that asks for none leaves them alone.
func (s settings) meet(other settings) settings {
	s.proxied = s.proxied || other.proxied
	if s.comment != other.comment {
		s.comment = ""
	}
	if s.tags != other.tags {
		s.tags = ""
	}
	return s
}
