package azuredns

import (
	"testing"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
)

func TestCloudsAreFoundByNameOrAuthority(t *testing.T) {
	for _, tc := range []struct{ name, authority, want string }{
		{"", "", "public"},
		{"AzureCloud", "", "public"},
		{"azurepubliccloud", "", "public"},
		{"AzureGovernment", "", "government"},
		{" AzureUSGovernmentCloud\n", "", "government"},
		{"AzureChinaCloud", "", "china"},
		{"", "https://login.microsoftonline.us/", "government"},
	} {
		got, err := settings(faketest.Env(map[string]string{envCloud: tc.name, envAuthority: tc.authority})).cloud()
		if err != nil || got != clouds[tc.want] {
			t.Errorf("%+v: got %v, %v", tc, got, err)
		}
	}
}

func TestAManagedIdentityIsUsedOnlyWhenAskedFor(t *testing.T) {
	for _, tc := range []struct{ secret, file, managed, want string }{
		{"", "", "", ""},
		{"", "", "false", ""},
		{"", "", "True", envManaged},
		{"", "token", "true", envManaged},
		{"", "token", "", envTokenFile},
		{"secret", "token", "", envSecret},
		{"secret", "", "true", ""},
	} {
		env := map[string]string{envTenant: "t", envClient: "c", envSecret: tc.secret, envTokenFile: tc.file, envManaged: tc.managed}
		if got, err := settings(faketest.Env(env)).identity(); got != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("%+v: got %q, %v", tc, got, err)
		}
	}
}
