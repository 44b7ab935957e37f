package body

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// IDs returns every ARM ID in d's values and keys, sorted: bare, padded, escaped, or
// inside a URL, a sentence or JSON text. What cannot be read in only one way, such
// as an ID with "..", is returned with its flaw, for the caller to refuse.
func IDs(d Document) []string {
	ids := appendJSON(nil, string(d.JSON()))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// appendJSON reads tokens, and so sees both values of a key that is given twice.
func appendJSON(ids []string, text string) []string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return ids
		}
		text, ok := token.(string)
		if !ok {
			continue
		}
		if json.Valid([]byte(text)) {
			ids = appendJSON(ids, text)
			continue
		}
		text = unescape(text)
		found := scan(text)
		ids = append(ids, found...)
		if plain := strings.Map(unmask, text); plain != text {
			if hidden := scan(plain); len(hidden) > len(found) {
				for _, id := range hidden {
					ids = append(ids, id+string(unicode.ReplacementChar))
				}
			}
		}
	}
}

var escape = regexp.MustCompile(`%[[:xdigit:]]{2}|[%\\]u[[:xdigit:]]{4}`)

// unescape undoes more layers of URL and JSON escapes than any chain of services would.
func unescape(text string) string {
	for range 8 {
		text = escape.ReplaceAllStringFunc(text, func(code string) string {
			n, _ := strconv.ParseUint(strings.TrimLeft(code, `%\u`), 16, 16)
			if code[1] != 'u' {
				return string([]byte{byte(n)})
			}
			return string(rune(n))
		})
	}
	return text
}

// unmask maps a character to what a lenient reader might take it for.
func unmask(r rune) rune {
	switch {
	case unicode.In(r, unicode.Cc, unicode.Cf):
		return -1
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case strings.ContainsRune("∕⁄⧸∖", r):
		return '/'
	case r > unicode.MaxASCII:
		return unicode.ToLower(unicode.ToUpper(r)) // the dotless i and the long s
	}
	return r
}

const maxID = 2048

var (
	slashes = regexp.MustCompile(`[/\\]+`)
	root    = regexp.MustCompile(`(?i)(subscriptions|providers)\s*/`)
	// opening tells an ID from a path such as https://example.com/subscriptions/new.
	opening = regexp.MustCompile(`(?i)^(subscriptions\s*/\s*([{(]?[[:xdigit:]-]{32}|([^/]*/\s*)?(resourcegroups|providers|\.+\s*/))|providers\s*/\s*(\w+\.\w+[\w.]*\s*(/|$)|([^/]*/)?\.+/))`)
	// unfinished is an ID so far, with nothing in it that would end one.
	unfinished = regexp.MustCompile(`^[^:?#";<>\n]*[^\s,|'=:?#";<>]/$`)
	// subscriber is a resource whose children are also called subscriptions, followed by one.
	subscriber = regexp.MustCompile(`(?i)/(topics|service)/[^/]+/$`)
	ownsGroups = regexp.MustCompile(`(?i)^[^/]*/[^/]*/\s*resourcegroups`)
	// action is a permission, such as Microsoft.Web/sites/providers/Microsoft.Insights/metrics/read.
	action     = regexp.MustCompile(`(?i)^microsoft\.\w+(/\w+)+/$`)
	dotSegment = regexp.MustCompile(`/\s*\.+\s*(/|$)`)
	separator  = regexp.MustCompile(`(?i)[\s,|/]*(https?:/[^/]*/)?$`)
)

// scan finds the IDs in a text. Names may hold spaces, so an ID runs on until something ends it.
func scan(text string) (ids []string) {
	text = strings.TrimSpace(slashes.ReplaceAllString(text, "/"))
	var starts []int
	for _, match := range root.FindAllStringIndex(text, -1) {
		at := match[0]
		rest := text[at:min(len(text), at+maxID)]
		isProvider := rest[0] == 'p' || rest[0] == 'P'
		if !opening.MatchString(rest) || isProvider && at < maxID && action.MatchString(text[:at]) {
			continue
		}
		if len(starts) > 0 {
			before := text[starts[len(starts)-1]:at]
			if len(before) < maxID && unfinished.MatchString(before) && (isProvider || subscriber.MatchString(before) && !ownsGroups.MatchString(rest)) {
				continue
			}
		}
		starts = append(starts, at)
	}
	for i, start := range starts {
		id := text[start:]
		if i+1 < len(starts) {
			id = text[start:starts[i+1]]
		}
		if starts[0] > 1 { // in a script or a query, and not a value of its own
			id, _, _ = strings.Cut(id, "\n")
		}
		ends := `?#";<>`
		if strings.HasSuffix(strings.TrimSuffix(text[:start], "/"), "'") {
			ends += "'"
		}
		if end := strings.IndexAny(id, ends); end >= 0 && !dotSegment.MatchString(id) {
			id = id[:end]
		}
		ids = append(ids, "/"+separator.ReplaceAllString(id, ""))
	}
	return ids
}
