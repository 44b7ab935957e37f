package body

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	subscription = "/subscriptions/00000000-0000-0000-0000-000000000000"
	group        = subscription + "/resourceGroups/g"
	zone         = group + "/providers/Microsoft.Network/dnsZones/z"
	role         = "/providers/Microsoft.Authorization/roleDefinitions/r"
)

func TestIDs(t *testing.T) {
	const topic = group + "/providers/Microsoft.ServiceBus/namespaces/n/topics/t"
	for _, tc := range []struct {
		text string
		want []string
	}{
		{" \t" + zone + "/\r\n", []string{zone}},
		{subscription, []string{subscription}},
		{role, []string{role}},
		{zone[1:], []string{zone}},
		{zone + role, []string{zone + role}},
		{zone + "/A/* (all)", []string{zone + "/A/* (all)"}},
		{topic + subscription, []string{topic + subscription}},
		{topic + group, []string{group, topic}},
		{zone + group, []string{group, zone}},
		{"https://arm.example" + zone + "?api-version=1", []string{zone}},
		{"https://arm.example" + role + "#x", []string{role}},
		{zone + ", " + role + " https://arm.example" + group, []string{role, group, zone}},
		{"ResourceId=" + zone + ";Key=hunter2", []string{zone}},
		{"where id == '" + zone + "' | count", []string{zone}},
		{"az lock list --resource " + zone + "\ncd ../..", []string{zone}},
		{`{"a":"` + zone + `","a":"` + role + `"}`, []string{role, zone}},
		{`x = {\"a\":\"` + strings.ReplaceAll(zone, "/", `\/`) + `\"}`, []string{zone}},
		{strings.ReplaceAll(zone, "/", `\`), []string{zone}},
		{strings.ReplaceAll(zone, "/", `//`), []string{zone}},
		{strings.ReplaceAll(zone, "s", `\u0073`), []string{zone}},
		{group + "/%2e%2e/h", []string{group + "/../h"}},
		{group + "?/../h", []string{group + "?/../h"}},
		{group + "\nh", []string{group + "\nh"}},
		{"/subscriptions/./s", []string{"/subscriptions/./s"}},
		{strings.ReplaceAll(group, "/", "／"), []string{group + "\uFFFD"}},
		{strings.Replace(group, "sub", "sub\u200b", 1), []string{group + "\uFFFD"}},
		{"https://example.com/subscriptions/new", nil},
		{"https://example.com/auth/providers/github/callback", nil},
		{"Microsoft.Web/sites/providers/Microsoft.Insights/metrics/read", nil},
	} {
		for _, d := range []Document{{"a": []any{tc.text}}, {"a": map[string]any{tc.text: nil}}} {
			if got := IDs(d); !slices.Equal(got, tc.want) {
				t.Errorf("IDs(%s) = %q, want %q", d.JSON(), got, tc.want)
			}
		}
	}
}

func TestNoWrappingHidesAnID(t *testing.T) {
	wrappers := []func(string) string{
		url.PathEscape,
		func(s string) string { return "  " + s + " " },
		func(s string) string { return string(encode([]string{s})) },
		func(s string) string { return string(encode(map[string]int{s: 1})) },
		func(s string) string { return "https://example.com/?id=" + url.PathEscape(s) },
	}
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.SampledFrom([]string{subscription, group, zone, role}).Draw(t, "id")
		text := id
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(wrappers)-1), 0, 5).Draw(t, "wrappers") {
			text = wrappers[i](text)
		}
		if got := IDs(Document{"a": text}); !slices.Equal(got, []string{id}) {
			t.Fatalf("IDs(%s) = %q", text, got)
		}
	})
}
