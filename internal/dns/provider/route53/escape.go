package route53

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Where a zone file writes a byte as \DDD in decimal, Route 53 writes it in octal.
var escapePattern = regexp.MustCompile(`\\(\d{3}|.)`)

func toDecimal(text string) string { return rebase(text, 8, `\%03d`) }
func toOctal(text string) string   { return rebase(text, 10, `\%03o`) }

// rebase rewrites numeric escapes and nothing else, so a TXT value keeps its strings as they are split.
func rebase(text string, from int, format string) string {
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		if n, err := strconv.ParseUint(escape[1:], from, 8); err == nil && len(escape) == 4 {
			return fmt.Sprintf(format, n)
		}
		return escape
	})
}

// decodeName returns a name as Skein spells it. Route 53 escapes all but letters,
// digits, "-" and "_"; only what would be ambiguous or unprintable stays escaped.
func decodeName(name string) string {
	name = escapePattern.ReplaceAllStringFunc(name, func(escape string) string {
		if n, err := strconv.ParseUint(escape[1:], 8, 8); err == nil && n > ' ' && n <= '~' && n != '.' && n != '\\' {
			return string(rune(n))
		}
		return toDecimal(escape)
	})
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// encodeName relies on Route 53 taking printable characters unescaped.
func encodeName(name string) *string {
	return new(toOctal(strings.TrimSuffix(name, ".")) + ".")
}
