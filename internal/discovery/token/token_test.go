package token

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var tokens = rapid.Custom(func(t *rapid.T) Token {
	bytes := rapid.SliceOfN(rapid.Byte(), 32, 32)
	return Token{
		Project: rapid.StringMatching(`[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`).Draw(t, "project"),
		Key:     ed25519.NewKeyFromSeed(bytes.Draw(t, "seed")),
		HubKey:  KeyID(bytes.Draw(t, "hub")),
	}
})

// Tokens and IDs are stored, so what they are made of must not change.
func TestTheFormatIsFixed(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	token := Token{Project: "demo", Key: key, HubKey: KeyID(key.Public().(ed25519.PublicKey))}
	for got, want := range map[string]string{
		token.Text():            "skein1.demo.copdsqhgjnkjc4rardm2bv2bmkh4qjxa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.dq6zj4s2",
		token.PublicKey():       "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=",
		Name(token.PublicKey()): "token-r234zixmvo37wexj",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATokenSurvivesCopying(t *testing.T) {
	oneWord := regexp.MustCompile(`^[a-z0-9.-]+$`)
	rapid.Check(t, func(t *rapid.T) {
		want := tokens.Draw(t, "token")
		text := want.Text()
		if !oneWord.MatchString(text) {
			t.Fatalf("%s needs quotes", text)
		}
		for _, copied := range []string{text, strings.ToUpper(text), "\ufeff" + text + "\r\n", " \t" + text + " \n"} {
			got, err := Parse(copied)
			if err != nil || got.Project != want.Project || got.HubKey != want.HubKey || !got.Key.Equal(want.Key) {
				t.Fatalf("Parse(%q) = %v, %v", copied, got, err)
			}
		}
	})
}

func TestDamageIsRefusedAndNotQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := tokens.Draw(t, "token").Text()
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		typo := rapid.StringMatching(`[a-z0-9.-]`).Filter(func(s string) bool { return s[0] != text[at] }).Draw(t, "typo")
		for _, damaged := range []string{text[:at], text[:at] + text[at+1:], text[:at] + typo + text[at+1:], text + typo} {
			if _, err := Parse(damaged); err != errDamaged && err != errNotAToken { //nolint:errorlint // a wrapped error could quote the text
				t.Fatalf("Parse(%q) fails with %v", damaged, err)
			}
		}
	})
}

func TestNewTokensDifferAndSign(t *testing.T) {
	token := New("demo")
	if Name(token.PublicKey()) == Name(New("demo").PublicKey()) {
		t.Error("two tokens have one name")
	}
	public, err := base64.StdEncoding.DecodeString(token.PublicKey())
	if err != nil || !ed25519.Verify(public, nil, ed25519.Sign(token.Key, nil)) {
		t.Errorf("the public key does not check a signature (%v)", err)
	}
}

func TestTheSecretIsNotPrinted(t *testing.T) {
	one, other := New("demo"), New("demo")
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%x", "%d"} {
		if a, b := fmt.Sprintf(verb, one), fmt.Sprintf(verb, &other); a != b {
			t.Errorf("%s shows the key: %s", verb, a)
		}
	}
	if text, err := json.Marshal(one); err != nil || string(text) != `{"Project":"demo","HubKey":""}` {
		t.Errorf("as JSON it is %s, %v", text, err)
	}
}

func TestRedact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := tokens.Draw(t, "token").Text()
		got := Redact(fmt.Sprintf("%q, a=%s,b at skein1.example.com", text, strings.ToUpper(text[:len(text)-20])))
		if want := `"<join token>", a=<join token>,b at skein1.example.com`; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
