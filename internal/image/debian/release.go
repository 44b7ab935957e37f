package debian

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
)

// The public keys that sign Debian 13 and its security updates, from the
// debian-archive-keyring package. A test pins their fingerprints.
//
//go:embed archive-keys.asc
var armoredKeys string

func archiveKeys() (openpgp.EntityList, error) {
	return openpgp.ReadArmoredKeyRing(strings.NewReader(armoredKeys))
}

// verifyRelease checks that an InRelease file is signed by one of keys, is for
// the named suite and is still valid. It returns the SHA-256 of each file listed.
func verifyRelease(signed []byte, keys openpgp.EntityList, suite string, now time.Time) (map[string]string, error) {
	block, _ := clearsign.Decode(signed)
	if block == nil {
		return nil, errors.New("InRelease is not a signed message")
	}
	if _, err := block.VerifySignature(keys, nil); err != nil {
		return nil, fmt.Errorf("InRelease is not signed by Debian's archive key: %w", err)
	}

	var release paragraph
	if err := readParagraphs(bytes.NewReader(block.Plaintext), func(p paragraph) { release = p }); err != nil {
		return nil, err
	}
	if got := release["Codename"]; got != suite {
		return nil, fmt.Errorf("the mirror answered with the InRelease of %q", got)
	}
	if text := release["Valid-Until"]; text != "" {
		until, err := time.Parse(time.RFC1123, text)
		if err != nil {
			return nil, fmt.Errorf("InRelease: %w", err)
		}
		if now.After(until) {
			return nil, fmt.Errorf("InRelease expired on %s; check this machine's clock, or set %s to a mirror that is up to date", text, mirrorVar)
		}
	}

	hashes := map[string]string{}
	for line := range strings.Lines(release["SHA256"]) {
		if f := strings.Fields(line); len(f) == 3 { // hash, size, name
			hashes[f[2]] = f[0]
		}
	}
	return hashes, nil
}
