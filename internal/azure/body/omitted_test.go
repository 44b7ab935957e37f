package body

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOmitted(t *testing.T) {
	for _, tc := range []struct{ name, kind, want, have, omitted string }{
		{name: "what the body sets is not omitted, even if it differs", want: `{"Properties":{"a":1}}`, have: `{"properties":{"A":2}}`},
		{
			name: "what was set by hand is, and tags and zones come first", kind: "Microsoft.Network/publicIPAddresses", want: `{"tags":{"a":"1"}}`,
			have:    `{"zones":["1"],"tags":{"a":"1","etag":""},"properties":{"ipAddress":"x","dnsSettings":{"domainNameLabel":"l","fqdn":"f"}}}`,
			omitted: "tags.etag zones properties.dnsSettings.domainNameLabel",
		},
		{name: "read-only fields are not", want: `{}`, have: `{"id":"i","name":"n","etag":"e","systemData":{"a":1},"properties":{"provisioningState":"s"}}`},
		{name: "nor empty ones", want: `{}`, have: `{"tags":{},"properties":{"a":[],"b":"","c":null,"d":{}}}`},
		{name: "null omits", want: `{"properties":{"a":null}}`, have: `{"properties":{"a":false}}`, omitted: "properties.a"},
		{name: "children that are carried along are not", kind: network, want: `{}`, have: `{"properties":{"subnets":[{"name":"a","properties":{"x":1}}]}}`},
		{
			name: "other items are, and the fields of listed ones", want: `{"properties":{"rules":[{"name":"a"}]}}`,
			have:    `{"properties":{"rules":[{"name":"p/A","id":"i","type":"t","port":1},{"name":"b"}]}}`,
			omitted: "properties.rules[name=a].port properties.rules[name=b]",
		},
		{name: "an item with no name shows as its list", want: `{"a":["x"],"b":["y","x"]}`, have: `{"a":["x","y","z"],"b":["x","y"]}`, omitted: "a"},
		{name: "a reference is no read-only ID", want: `{}`, have: `{"properties":{"routeTable":{"id":"i"}}}`, omitted: "properties.routeTable.id"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want, _ := Parse([]byte(tc.want))
			have, _ := Parse([]byte(tc.have))
			if got := Omitted(tc.kind, ForPut(tc.kind, want, have, nil, nil), have); !slices.Equal(got, strings.Fields(tc.omitted)) {
				t.Errorf("got %q, want %s", got, tc.omitted)
			}
		})
	}
}

func TestOmittedIsBounded(t *testing.T) {
	have := Document{}
	for i := range maxOmitted + 7 {
		have[fmt.Sprint(i, strings.Repeat("x", 1000))] = true
	}
	if got := Omitted("", Document{}, have); len(got) != maxOmitted+1 || got[maxOmitted] != "and 7 more" || len(got[0]) != maxPathLength {
		t.Errorf("got %q", got)
	}
}
