package body

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// Differences returns the sorted paths of the fields that want sets and have
// does not satisfy. Write-only fields, which have lacks, are among them.
func Differences(want, have Document) []string { return Drift(nil, want, have, "") }

// Baseline returns a short digest of what have holds for each field that want
// sets. Take it from the read that follows a write: it then records which
// values Azure never shows, and which it accepted and replaced with its own.
func Baseline(want, have Document, salt string) map[string]string {
	baseline := map[string]string{}
	for _, f := range fields(want, have) {
		baseline[f.path] = digest(salt, f.path, f.seen())
	}
	return baseline
}

// Drift returns the sorted paths of the fields that do not satisfy want and have changed since the baseline.
func Drift(baseline map[string]string, want, have Document, salt string) []string {
	var paths []string
	for _, f := range fields(want, have) {
		if !f.satisfied() && baseline[f.path] != digest(salt, f.path, f.seen()) {
			paths = append(paths, f.path)
		}
	}
	slices.Sort(paths)
	return paths
}

// A field is the unit of drift: a scalar, a list's item that has a label, or a whole list of other items.
type field struct {
	path string
	pair
}

// An object that lies deeper or has more keys is one field, so that a template or a policy does not fill the status.
const (
	maxDepth = 5
	maxKeys  = 64
)

func fields(want, have Document) []field {
	return appendFields(nil, "", 0, pair{want: map[string]any(want), have: map[string]any(have)})
}

func appendFields(all []field, path string, depth int, p pair) []field {
	switch want := p.want.(type) {
	case nil:
		return all
	case map[string]any:
		// The top and its properties are always opened: ForPut looks for children there.
		if depth == 0 || len(want) > 0 && depth < maxDepth && (depth == 1 || len(want) <= maxKeys) {
			for key := range want {
				all = appendFields(all, join(path, key), depth+1, p.member(key))
			}
			return all
		}
	case []any:
		if items := p.labelled(); len(items) > 0 {
			for label, item := range items {
				all = append(all, field{path + label, item})
			}
			return all
		}
	}
	return append(all, field{path, p})
}

func digest(parts ...string) string {
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:5])
}
