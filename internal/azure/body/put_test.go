package body

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const network = "Microsoft.Network/virtualNetworks"

func TestForPut(t *testing.T) {
	const (
		a, b, ab = `{"properties":{"subnets":[{"name":"a"}]}}`, `{"properties":{"subnets":[{"name":"b"}]}}`, `{"properties":{"subnets":[{"name":"a"},{"name":"b"}]}}`
		policies = `{"properties":{"accessPolicies":[{"objectId":"1"},{"objectId":"2"}]}}`
		things   = `{"id":"/p","properties":{"things":[{"id":"/P/things/a","name":"a"},{"id":"/p/things/b","name":"b"}],"links":[{"id":"/q/a","name":"a"}]}}`
		settings = `{"location":"l","identity":{"type":"SystemAssigned"},"properties":{"description":"d","https":true,"list":[1],"ref":{"id":"i"}},"tags":{"a":"1"}}`
	)
	for _, tc := range []struct {
		name, kind, before, want, have, put string
		apart                               []string
	}{
		{name: "a create sends the body", kind: network, before: ab, want: a, put: a},
		{name: "adoption keeps children", kind: network, want: `{}`, have: ab, put: ab},
		{name: "unlisted children follow listed ones", kind: " microsoft.network/VIRTUALNETWORKS", before: a, want: a, have: ab, put: ab},
		{name: "a listed child is the user's", kind: network, want: a, have: `{"properties":{"Subnets":[{"name":"net/A","v":1}]}}`, put: a, apart: []string{"a"}},
		{name: "a child taken off the list goes", kind: network, before: ab, want: a, have: ab, put: a},
		{name: "the last child goes", kind: network, before: a, want: `{}`, have: a, put: `{"properties":{"subnets":[]}}`},
		{name: "a removed list keeps the children of others", kind: network, before: a, want: `{}`, have: ab, put: b},
		{name: "a child that moved to its own object stays", kind: network, before: ab, want: a, have: ab, put: ab, apart: []string{"B"}},
		{name: "an access policy is revoked, and another's stays", kind: "Microsoft.KeyVault/vaults", before: `{"properties":{"accessPolicies":[{"objectId":"1"}]}}`, want: `{}`, have: policies, put: `{"properties":{"accessPolicies":[{"objectId":"2"}]}}`},
		{name: "any type keeps children with objects", kind: "A.B/c", want: `{}`, have: things, put: `{"properties":{"things":[{"id":"/P/things/a","name":"a"}]}}`, apart: []string{"a"}},
		{name: "removed fields are emptied", before: settings, want: `{"tags":null}`, have: settings, put: `{"identity":{"type":"None"},"properties":{"description":"","https":null,"list":[],"ref":null},"tags":{}}`},
		{name: "a tag goes by omission", before: `{"tags":{"a":"1","b":"2"}}`, want: `{"tags":{"a":"1"}}`, have: `{"tags":{"a":"1","b":"2"}}`, put: `{"tags":{"a":"1"}}`},
		{name: "a removed password is not emptied", before: `{"properties":{"password":"p"}}`, want: a, have: a, put: a},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want, have := doc(t, tc.want), doc(t, tc.have)
			if tc.have == "" {
				have = nil
			}
			put := ForPut(tc.kind, want, have, Baseline(doc(t, tc.before), have, "salt"), tc.apart)
			if string(put.JSON()) != tc.put {
				t.Errorf("ForPut = %s, want %s", put.JSON(), tc.put)
			}
			if string(want.JSON()) != tc.want {
				t.Errorf("want became %s", want.JSON())
			}
		})
	}
}

func TestOnlyTheUserRemovesAChild(t *testing.T) {
	all := []string{"a", "B", "c.d", "e f", `g"]`}
	some := rapid.SliceOfDistinct(rapid.SampledFrom(all), rapid.ID)
	parent := func(names []string) Document {
		var list []any
		for _, name := range names {
			list = append(list, map[string]any{"name": name})
		}
		return Document{"properties": map[string]any{"subnets": list}}
	}
	rapid.Check(t, func(t *rapid.T) {
		before, want, have, apart := some.Draw(t, "before"), some.Draw(t, "want"), some.Draw(t, "have"), some.Draw(t, "apart")
		put := ForPut(network, parent(want), parent(have), Baseline(parent(before), parent(before), "salt"), apart)
		model := slices.Clone(want)
		for _, name := range have {
			if !slices.Contains(want, name) && (slices.Contains(apart, name) || !slices.Contains(before, name)) {
				model = append(model, name)
			}
		}
		if got, want := string(put.JSON()), string(parent(model).Clone().JSON()); got != want {
			t.Fatalf("ForPut = %s, want %s", got, want)
		}
	})
}
