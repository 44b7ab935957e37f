package body

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDifferences(t *testing.T) {
	for _, tc := range []struct{ name, want, have, paths string }{
		{"defaults are added", `{"sku":{"name":"A"}}`, `{"sku":{"name":"A","tier":"B"},"etag":"1"}`, ""},
		{"nulls and empties vanish", `{"a":null,"b":[],"c":{},"d":"","e":{"f":[]}}`, `{}`, ""},
		{"keys, enums and IDs change case", `{"ttl":"Static","id":"/subscriptions/S/resourceGroups/G (1)"}`, `{"TTL":"static","id":"/subscriptions/s/resourcegroups/g (1)/"}`, ""},
		{"IDs change case as keys", `{"m":{"/subscriptions/S":{}}}`, `{"m":{"/subscriptions/s":{"clientId":"c"}}}`, ""},
		{"locations are spelled out anywhere", `{"a":["westus2","australiasoutheast","usgovvirginia","Germany West Central"]}`, `{"a":["West US 2","Australia Southeast","USGov Virginia","germanywestcentral"]}`, ""},
		{"a child's name gains its parent's", `{"name":"b"}`, `{"name":"a/B"}`, ""},
		{"scalars change type", `{"a":80,"b":1.0,"c":"True"}`, `{"a":"80","b":1,"c":true}`, ""},
		{"lists grow and change order", `{"a":[1,2],"b":[{"name":"x","v":1}]}`, `{"a":[3,2,1],"b":[{"name":"y"},{"name":"X","v":1}]}`, ""},
		{"a general item leaves the special one its match", `{"a":[{"p":1},{"p":1,"q":2}]}`, `{"a":[{"p":1,"q":2},{"p":1}]}`, ""},
		{"one item does not serve two", `{"a":[{"p":1},{"p":1,"q":2}]}`, `{"a":[{"p":1,"q":2}]}`, "a"},
		{"scalars change", `{"a":1,"b":false,"c":"x","d":9007199254740993,"e":""}`, `{"a":2,"b":true,"c":"y","d":9007199254740992,"e":"x"}`, "a b c d e"},
		{"case counts in prose", `{"a":"Keep out"}`, `{"a":"keep out"}`, "a"},
		{"a tag's value is verbatim", `{"tags":{"a":"Prod","b":"westus","C":"x"}}`, `{"tags":{"a":"prod","b":"West US","c":"x"}}`, "tags.a tags.b"},
		{"an empty tag is removed", `{"tags":{"a.b":""}}`, `{"tags":{}}`, `tags["a.b"]`},
		{"an identity is removed", `{"m":{"/subscriptions/S":{}}}`, `{}`, `m["/subscriptions/S"]`},
		{"items are lost", `{"a":[1,2],"b":[{"name":"x"},{"name":"y"}]}`, `{"a":[1],"b":[{"name":"y"}]}`, "a b[name=x]"},
		{"named items swap values", `{"a":[{"name":"x","v":1},{"name":"y","v":2}]}`, `{"a":[{"name":"x","v":2},{"name":"y","v":1}]}`, "a[name=x] a[name=y]"},
		{"a value changes shape", `{"a":{"b":1},"c":[1],"d":1}`, `{"a":[1],"c":{},"d":{}}`, "a.b c d"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want, have := doc(t, tc.want), doc(t, tc.have)
			if got := strings.Join(Differences(want, have), " "); got != tc.paths {
				t.Errorf("Differences = %q, want %q", got, tc.paths)
			}
			if got := strings.Join(Drift(Baseline(want, want, "salt"), want, have, "salt"), " "); got != tc.paths {
				t.Errorf("Drift = %q, want %q", got, tc.paths)
			}
		})
	}
}

func TestDriftIsJudgedAgainstTheReadAfterTheWrite(t *testing.T) {
	const users = `{"a":[{"user":"u","password":"p","role":"r"}]}`
	for _, tc := range []struct{ name, want, after, now, paths string }{
		{"a password never returns", `{"password":"p"}`, `{}`, `{}`, ""},
		{"Azure keeps another value", `{"a":false}`, `{"a":true}`, `{"a":true}`, ""},
		{"Azure comes round", `{"a":false}`, `{"a":true}`, `{"a":false}`, ""},
		{"Azure's own value is changed", `{"a":1}`, `{"a":2}`, `{"a":3}`, "a"},
		{"an item without its password gains a neighbour", users, `{"a":[{"user":"u","role":"r"}]}`, `{"a":[{"user":"v","role":"r"},{"user":"u","role":"R","etag":2}]}`, ""},
		{"an item without its password is changed", users, `{"a":[{"user":"u","role":"r"}]}`, `{"a":[{"user":"u","role":"w"}]}`, "a"},
		{"an item without its password is lost", users, `{"a":[{"user":"u","role":"r"}]}`, `{"a":[]}`, "a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want := doc(t, tc.want)
			if got := strings.Join(Drift(Baseline(want, doc(t, tc.after), "salt"), want, doc(t, tc.now), "salt"), " "); got != tc.paths {
				t.Errorf("Drift = %q, want %q", got, tc.paths)
			}
		})
	}
}

func TestBaselineIsSmallAndShowsNoValue(t *testing.T) {
	want := doc(t, `{"password":"hunter2","a":["hunter2"],"b":[{"id":"hunter2"}],"c":[{"name":"n","value":"hunter2"}]}`)
	for i := range 500 {
		for _, path := range []string{"properties.wide.k%d", "properties.a.b.c.d.k%d.e", "properties.list[%d].v"} {
			if err := want.Set(fmt.Sprintf(path, i), i); err != nil {
				t.Fatal(err)
			}
		}
	}
	baseline := Baseline(want, want, "salt")
	if text := string(encode(baseline)); len(text) > 300 || strings.Contains(text, "hunter2") {
		t.Errorf("baseline = %s", text)
	}
	if maps.Equal(baseline, Baseline(want, want, "pepper")) {
		t.Error("the salt makes no difference")
	}
}

// A comparison that visits an item twice at each level would never finish this.
func TestDeeplyNestedLists(t *testing.T) {
	rule := func(leaf string) Document {
		return doc(t, strings.Repeat(`{"allOf":[`, 60)+leaf+strings.Repeat(`]}`, 60))
	}
	if got := Drift(Baseline(rule("1"), rule("1"), "salt"), rule("1"), rule("2"), "salt"); !slices.Equal(got, []string{"allOf"}) {
		t.Errorf("Drift = %v", got)
	}
}

func anyObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c.d", "name", "id", "password"}), 1, 4).Draw(t, "keys") {
		object[key] = anyValue(t, depth)
	}
	return object
}

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 1)*2).Draw(t, "kind") {
	case 1:
		return anyObject(t, depth-1)
	case 2:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 1, 3).Draw(t, "list")
	}
	return rapid.SampledFrom([]any{"x", "y", "westus2", "/subscriptions/s/resourceGroups/g", true}).Draw(t, "scalar")
}

// echo answers as Azure may, and gives each scalar to edit.
func echo(t *rapid.T, value any, edit func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{"etag": rapid.String().Draw(t, "etag")}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			object[strings.ToUpper(key)] = echo(t, value[key], edit)
		}
		return object
	case []any:
		list := []any{"added"}
		for _, item := range value {
			list = append(list, echo(t, item, edit))
		}
		return rapid.Permutation(list).Draw(t, "order")
	case string:
		if rapid.Bool().Draw(t, "shout") {
			return edit(strings.ToUpper(value))
		}
	}
	return edit(value)
}

func TestAnEchoIsNotDriftButAnyChangeIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, scalars := anyObject(t, 4), 0
		after := echo(t, want, func(v any) any { scalars++; return v }).(map[string]any)
		if got := Differences(want, after); got != nil {
			t.Fatalf("%s differs from %s in %v", encode(after), encode(want), got)
		}
		victim := rapid.IntRange(1, scalars).Draw(t, "victim")
		changed := echo(t, want, func(v any) any {
			if victim--; victim == 0 {
				return "changed"
			}
			return v
		}).(map[string]any)
		if Drift(Baseline(want, after, "salt"), want, changed, "salt") == nil {
			t.Fatalf("%s passes for %s", encode(changed), encode(want))
		}
	})
}

func TestWhateverAzureKeptIsNotDrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, kept := anyObject(t, 3), anyObject(t, 3)
		if got := Drift(Baseline(want, kept, "salt"), want, Document(kept).Clone(), "salt"); got != nil {
			t.Fatalf("drift in %v", got)
		}
	})
}
