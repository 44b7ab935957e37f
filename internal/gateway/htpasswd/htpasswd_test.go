package htpasswd

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// OpenSSL and libxcrypt made these hashes of the password.
const (
	password   = "open sesame"
	withAPR1   = "$apr1$r31.abcd$nU/L.Eh3a1UHSvXN1GB.x0"
	withSHA    = "{SHA}W8r/fyL/UzygmbNAjq2HbA67qac="
	withBcrypt = "$2y$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy"
)

func TestVerify(t *testing.T) {
	for hash, right := range map[string]string{
		withAPR1: password, withSHA: password, withBcrypt: password,
		"$apr1$x$Dy9yhPkf7CH8dp2x2zXQn1": "a password of more than sixteen bytes: é",
	} {
		if !Verify(hash, right) {
			t.Errorf("%s refuses its password", hash)
		}
		for _, wrong := range []string{"", right + " ", strings.ToUpper(right), hash} {
			if Verify(hash, wrong) {
				t.Errorf("%s takes %q", hash, wrong)
			}
		}
	}
	if Verify("", "") || Verify(password, password) {
		t.Error("a hash of no known form takes a password")
	}
}

func TestParseRefuses(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"no users", "# hush\n\n", "no user"},
		{"plain text", "ann:" + withSHA + "\n\nbob:hush", "line 3 "},
		{"no colon", "hush", "line 1 "},
		{"no name", ":" + withSHA, "line 1 "},
		{"a hash cut short", "hush:" + withBcrypt[:40], "line 1 "},
		{"a cost that would take days", "hush:" + strings.Replace(withBcrypt, "04", "31", 1), "line 1 "},
	} {
		if _, err := Parse([]byte(tc.text)); err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: the error is %v, want one with %q that quotes nothing", tc.name, err, tc.want)
		}
	}
}

func TestParseIgnoresNoise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(of ...string) *rapid.Generator[string] { return rapid.SampledFrom(of) }
		want := rapid.MapOfN(rapid.StringMatching("[a-zA-Zé@.]{1,8}"), one(withAPR1, withSHA, withBcrypt), 1, 5).Draw(t, "users")
		text := one("", "\ufeff").Draw(t, "start")
		end := one("\n", "\r\n", " \n\n", ":a comment\n", "\n# a:comment\r\n").Draw(t, "end")
		for user, hash := range want {
			text += user + ":" + hash + end + user + ":" + withSHA + end
		}
		if got, err := Parse([]byte(text)); err != nil || !maps.Equal(got, want) {
			t.Fatalf("Parse(%q) = %v, %v", text, got, err)
		}
	})
}
