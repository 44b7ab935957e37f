// Package htpasswd reads the password files of Apache's htpasswd, and checks passwords against them.
package htpasswd

import (
	"crypto/sha1"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
)

var (
	// htpasswd writes no cost above 17, at which one check takes many seconds.
	bcryptHash = regexp.MustCompile(`^\$2[aby]\$(0[4-9]|1[0-7])\$[./A-Za-z0-9]{53}$`)
	apr1Hash   = regexp.MustCompile(`^\$apr1\$([!-#%-~]{0,8})\$[./A-Za-z0-9]{22}$`)
	shaHash    = regexp.MustCompile(`^\{SHA\}[+/A-Za-z0-9]{27}=$`)
)

// Parse returns the hashes by user. As in nginx, a user's first line counts, and a third field is a comment.
// Errors quote nothing of the file.
func Parse(text []byte) (map[string]string, error) {
	users := map[string]string{}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		user, rest, ok := strings.Cut(line, ":")
		hash, _, _ := strings.Cut(rest, ":")
		user, hash = strings.TrimSpace(user), strings.TrimSpace(hash)
		switch {
		case !ok || user == "" || !utf8.ValidString(user):
			return nil, fmt.Errorf("line %d is not USER:HASH in UTF-8; write it with htpasswd -B", i+1)
		case !bcryptHash.MatchString(hash) && !apr1Hash.MatchString(hash) && !shaHash.MatchString(hash):
			return nil, fmt.Errorf("line %d has a hash that is not bcrypt of cost 4 to 17, apr1 or {SHA}; write it with htpasswd -B", i+1)
		case users[user] == "":
			users[user] = hash
		}
	}
	if len(users) == 0 {
		return nil, errors.New("there is no user; add one with htpasswd -B")
	}
	return users, nil
}

// Verify reports whether a password fits a hash. The time that it takes does not depend on how close the password is.
func Verify(hash, password string) bool {
	var computed string
	switch apr := apr1Hash.FindStringSubmatch(hash); {
	case bcryptHash.MatchString(hash):
		return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
	case apr != nil:
		computed = apr1(password, apr[1])
	case shaHash.MatchString(hash):
		sum := sha1.Sum([]byte(password))
		computed = "{SHA}" + base64.StdEncoding.EncodeToString(sum[:])
	default:
		return false
	}
	return subtle.ConstantTimeCompare([]byte(computed), []byte(hash)) == 1
}
