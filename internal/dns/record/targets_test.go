package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestParseTargets(t *testing.T) {
	two := []string{"192.0.2.1", "192.0.2.2"}
	for _, tc := range []struct {
		name, recordType, text string
		want                   []string
		fault                  string
	}{
		{"lines, however saved", "a", "\ufeff 192.0.2.1\r\n\r\n192.0.2.2 \r\n", two, ""},
		{"a list", "A", ` ["192.0.2.1", "192.0.2.2"]` + "\n", two, ""},
		{"spaces split nothing", "MX", "10 mail.example.test", []string{"10 mail.example.test"}, ""},
		{"text is not split", "txt", " a\n\"b\" \r\n", []string{" a\n\"b\" "}, ""},
		{"text is not parsed", "TXT", `["a"]`, []string{`["a"]`}, ""},
		{"blank text is no target", "TXT", " \n", nil, ""},
		{"an empty list is no target", "A", `[]`, nil, ""},
		{"a list of numbers", "A", `[1]`, nil, "JSON list of strings"},
		{"one bad line", "A", "192.0.2.1\nsoon", nil, `"soon" is not an IPv4 address`},
		{"an alias of itself", "CNAME", "WWW.example.test", nil, "itself"},
		{"bytes", "TXT", "\xff", nil, "UTF-8"},
		{"long text", "TXT", strings.Repeat("a", maxTargetLength+1), nil, "4096"},
	} {
		got, err := ParseTargets(&v1alpha1.DNSRecordSpec{Name: "www.example.test", RecordType: tc.recordType}, tc.text)
		if !slices.Equal(got, tc.want) || (err != nil) != (tc.fault != "") || err != nil && !strings.Contains(err.Error(), tc.fault) {
			t.Errorf("%s: got %q, %v; want %q, %q", tc.name, got, err, tc.want, tc.fault)
		}
	}
}
