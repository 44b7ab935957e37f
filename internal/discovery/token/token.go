// Package token makes and reads join tokens, and names keys. It calls no cluster.
//
// A token's text is five words joined by dots, in lower case:
//
//	skein1.PROJECT.HUBKEY.SEED.CHECKSUM
//
// Only the seed is secret. The hub keeps the public key that it gives, and nothing else.
package token

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// prefix names the format, and lets a secret scanner find a token.
const prefix = "skein1"

// encoding is safe in a shell, in Helm's --set and in a DNS label.
var encoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

var (
	errNotAToken = errors.New("not a join token, which begins with \"" + prefix + ".\"; make one on the hub with `skein token create`")
	errDamaged   = errors.New("the join token is cut short or mistyped; copy it again, whole")
)

// Token lets a worker join one project of one hub.
type Token struct {
	Project string
	// Key signs the worker's proof. It is the secret.
	Key ed25519.PrivateKey `json:"-"`
	// HubKey is the [KeyID] of the only hub that the worker will talk to.
	HubKey string
}

// New returns a token with a fresh key. The caller sets HubKey, from the JoinToken's status.
func New(project string) Token {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return Token{Project: project, Key: ed25519.NewKeyFromSeed(seed)}
}

// Parse reads what [Token.Text] wrote, whatever its letter case and the space or byte order mark around it.
// Its errors never quote the text.
func Parse(text string) (Token, error) {
	text = strings.ToLower(strings.TrimSpace(strings.ReplaceAll(text, "\ufeff", "")))
	words := strings.Split(text, ".")
	if words[0] != prefix {
		return Token{}, errNotAToken
	}
	if len(words) != 5 {
		return Token{}, errDamaged
	}
	seed, err := encoding.DecodeString(words[3])
	if err != nil || len(seed) != ed25519.SeedSize {
		return Token{}, errDamaged
	}
	t := Token{Project: words[1], HubKey: words[2], Key: ed25519.NewKeyFromSeed(seed)}
	if t.Project == "" || t.HubKey == "" || t.Text() != text {
		return Token{}, errDamaged
	}
	return t, nil
}

// Text returns the token as one word, with its secret.
func (t Token) Text() string {
	body := strings.Join([]string{prefix, t.Project, t.HubKey, encoding.EncodeToString(t.Key.Seed())}, ".")
	return body + "." + digest([]byte(body), 5)
}

// Format leaves out the secret under every verb, so that it cannot slip into a log.
func (t Token) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "join token for project %s", t.Project)
}

var inText = regexp.MustCompile(`(?i)` + prefix + `\.[a-z0-9-]+\.[a-z0-9.]{40,}`)

// Redact hides the tokens in a message that may quote what a user typed.
func Redact(message string) string { return inText.ReplaceAllString(message, "<join token>") }

// PublicKey returns the key that checks the token's signatures, as a JoinToken's spec has it.
func (t Token) PublicKey() string {
	return base64.StdEncoding.EncodeToString(t.Key.Public().(ed25519.PublicKey))
}

// Name returns the name of the JoinToken for a [Token.PublicKey].
func Name(publicKey string) string {
	return "token-" + digest([]byte(publicKey), 10)
}

// KeyID returns the ID of the cluster that has this key: 160 bits, as 32 lower-case letters and digits.
func KeyID(key ed25519.PublicKey) string {
	return digest(key, 20)
}

// digest encodes the first size bytes of data's SHA-256.
func digest(data []byte, size int) string {
	sum := sha256.Sum256(data)
	return encoding.EncodeToString(sum[:size])
}
