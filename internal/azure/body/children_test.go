package body

import (
	"slices"
	"testing"
)

func TestUndeclared(t *testing.T) {
	const (
		a      = `{"properties":{"Subnets":[{"name":"A"}]}}`
		shared = `{"type":"Microsoft.Network/virtualNetworks","properties":{
			"subnets":[{"id":"/n/subnets/a","name":"a"}],"virtualNetworkPeerings":[{"id":"/n/virtualNetworkPeerings/a","name":"a"}]}}`
	)
	for _, tc := range []struct {
		name, written, want, have string
		ids                       []string
	}{
		{name: "children made apart", have: shared, ids: []string{"/n/subnets/a", "/n/virtualNetworkPeerings/a"}},
		{name: "the body declares one, in any case", want: a, have: shared, ids: []string{"/n/virtualNetworkPeerings/a"}},
		{name: "the last write declared one", written: a, have: shared, ids: []string{"/n/virtualNetworkPeerings/a"}},
		{name: "Azure's own rules", have: `{"type":"Microsoft.Network/networkSecurityGroups","properties":{"defaultSecurityRules":[{"id":"/g/defaultSecurityRules/a","name":"a"}]}}`},
		{name: "access policies", have: `{"type":"Microsoft.KeyVault/vaults","properties":{"accessPolicies":[{"objectId":"1"}]}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want, have := doc(t, tc.want), doc(t, tc.have)
			if got := Undeclared(want, have, Baseline(doc(t, tc.written), have, "")); !slices.Equal(got, tc.ids) {
				t.Errorf("got %q, want %q", got, tc.ids)
			}
		})
	}
}
