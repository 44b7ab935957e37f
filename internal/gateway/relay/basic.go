package relay

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"unicode"

	"k8s.io/utils/lru"

	"github.com/skein-project/skein/internal/gateway/htpasswd"
	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	rememberedPasswords = 1024
	// maxHashing bounds the cores that guessers can keep busy.
	maxHashing = 2
)

// passwords remembers the last good ones, since bcrypt is slow by design. It holds only salted digests.
type passwords struct {
	salt    string
	good    *lru.Cache
	hashing chan struct{}
}

func newPasswords() *passwords {
	return &passwords{salt: rand.Text(), good: lru.New(rememberedPasswords), hashing: make(chan struct{}, maxHashing)}
}

func (r *Relay) checkBasic(ctx context.Context, x *exchange, basic *routing.BasicAuth) *refusal {
	secret := r.table.secret(basic.Users)
	if secret == nil || len(secret.Users) == 0 {
		return &refusal{status: http.StatusInternalServerError}
	}
	if user, password, ok := (&http.Request{Header: x.header}).BasicAuth(); ok {
		good, err := r.passwords.check(ctx, secret.Users, user, password)
		if err != nil {
			return &refusal{status: http.StatusGatewayTimeout}
		} else if good {
			return nil
		}
	}
	return &refusal{status: http.StatusUnauthorized, header: http.Header{"Www-Authenticate": {"Basic realm=" + quoted(basic.Realm)}}}
}

// check fails only if ctx ends first.
func (p *passwords) check(ctx context.Context, users map[string]string, user, password string) (bool, error) {
	hash, known := users[user]
	// The digest covers the hash, so a changed password is not remembered.
	digest := sha256.Sum256([]byte(p.salt + hash + ":" + password))
	if _, ok := p.good.Get(digest); ok {
		return true, nil
	}
	if !known {
		// Another user's hash takes as long, so the time does not tell which names exist.
		for _, hash = range users {
			break
		}
	}
	select {
	case p.hashing <- struct{}{}:
		defer func() { <-p.hashing }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	good := htpasswd.Verify(hash, password) && known
	if good {
		p.good.Add(digest, nil)
	}
	return good, nil
}

// quoted makes a quoted-string of RFC 9110, in which a control character cannot stand.
func quoted(text string) string {
	var b strings.Builder
	for _, c := range text {
		if c == '"' || c == '\\' {
			b.WriteByte('\\')
		} else if unicode.IsControl(c) {
			c = ' '
		}
		b.WriteRune(c)
	}
	return `"` + b.String() + `"`
}
