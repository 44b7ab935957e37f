package provider

import (
	"fmt"
	"strconv"
	"strings"
)

// maxString is the most bytes in one of a TXT record's strings (RFC 1035, section 3.3).
const maxString = 255

// QuoteText returns the zone-file form of a TXT record that holds exactly text.
func QuoteText(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for i := range len(text) {
		if i > 0 && i%maxString == 0 {
			b.WriteString(`" "`)
		}
		switch c := text[i]; {
		case c == '"', c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c < ' ', c > '~':
			fmt.Fprintf(&b, `\%03d`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// UnquoteText returns the text of a TXT record in zone-file form: its strings, joined with nothing between.
func UnquoteText(value string) (string, error) {
	if n := len(value); n >= 2 && value[0] == '"' && value[n-1] == '"' && !strings.ContainsAny(value[1:n-1], `"\`) {
		return value[1 : n-1], nil // most text, and every marker, needs no copy
	}
	var text []byte
	quoted := false
	for i := 0; i < len(value); i++ {
		switch c, rest := value[i], value[i+1:]; {
		case c == '"':
			quoted = !quoted
		case c == ' ' && !quoted:
		case c != '\\':
			text = append(text, c)
		case rest != "" && (rest[0] < '0' || rest[0] > '9'):
			text = append(text, rest[0])
			i++
		default:
			n, err := strconv.ParseUint(rest[:min(3, len(rest))], 10, 8)
			if err != nil || len(rest) < 3 {
				return "", fmt.Errorf("bad escape in %s", value)
			}
			text = append(text, byte(n))
			i += 3
		}
	}
	if quoted {
		return "", fmt.Errorf("unclosed quote in %s", value)
	}
	return string(text), nil
}
