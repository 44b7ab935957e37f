package debian

import (
	"cmp"
	"strings"
)

// compareVersions orders two versions by Debian Policy 5.6.12.
func compareVersions(a, b string) int {
	x, y := splitVersion(a), splitVersion(b)
	return cmp.Or(comparePart(x[0], y[0]), comparePart(x[1], y[1]), comparePart(x[2], y[2]))
}

// splitVersion returns the epoch, the upstream version and the revision.
func splitVersion(v string) [3]string {
	var epoch, revision string
	if before, after, ok := strings.Cut(v, ":"); ok {
		epoch, v = before, after
	}
	if i := strings.LastIndexByte(v, '-'); i >= 0 {
		v, revision = v[:i], v[i+1:]
	}
	return [3]string{epoch, v, revision}
}

// comparePart compares alternating runs of text and digits.
func comparePart(a, b string) int {
	for a != "" || b != "" {
		var textA, textB, numberA, numberB string
		textA, numberA, a = nextRuns(a)
		textB, numberB, b = nextRuns(b)
		for i := range max(len(textA), len(textB)) {
			if c := cmp.Compare(weight(textA, i), weight(textB, i)); c != 0 {
				return c
			}
		}
		if c := cmp.Or(cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB)); c != 0 {
			return c
		}
	}
	return 0
}

// nextRuns cuts the leading text from s, and the number after it, without its
// leading zeros.
func nextRuns(s string) (text, number, rest string) {
	const digits = "0123456789"
	i := strings.IndexAny(s, digits)
	if i < 0 {
		return s, "", ""
	}
	rest = strings.TrimLeft(s[i:], digits)
	return s[:i], strings.TrimLeft(s[i:len(s)-len(rest)], "0"), rest
}

// weight orders a tilde before the end of the text, then letters, then the rest.
func weight(text string, i int) int {
	if i >= len(text) {
		return 0
	}
	switch c := text[i]; {
	case c == '~':
		return -1
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		return int(c)
	default:
		return int(c) + 256
	}
}
