package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Digest returns ten hexadecimal digits that depend on every part and on where the parts divide.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// UniqueName joins parts into a DNS label that ends in their digest, so that
// ("a-b", "c") and ("a", "b-c") differ and long names still fit.
func UniqueName(parts ...string) string {
	const maxLabel = 63
	digest := Digest(parts...)
	name := strings.ReplaceAll(strings.Join(parts, "-"), ".", "-")
	name = name[:min(len(name), maxLabel-len(digest)-1)]
	return strings.TrimRight(name, "-") + "-" + digest
}
