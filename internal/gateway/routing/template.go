package routing

import (
	"fmt"
	"regexp"
	"strings"
)

// Template is text made from a request: its pieces, joined.
type Template []Piece

// Piece is the value of one of nginx's variables, or else some text.
type Piece struct {
	// Variable has no dollar sign, and is one of a few that only describe the request.
	Variable string `json:"variable,omitempty"`
	Text     string `json:"text,omitempty"`
}

var (
	variable      = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)\})`)
	knownVariable = regexp.MustCompile(`^(remote_addr|host|uri|request_uri|request_method|args|(http|cookie|arg)_\w+)$`)
	// synonyms tell requests apart as well as the variables that they stand for.
	synonyms = map[string]string{"binary_remote_addr": "remote_addr", "server_name": "host"}
)

// ParseTemplate reads text with variables in it, written as in nginx's configuration.
func ParseTemplate(text string) (template Template, err error) {
	for text != "" {
		at := variable.FindStringIndex(text)
		if at == nil {
			return append(template, Piece{Text: text}), nil
		}
		if at[0] > 0 {
			template = append(template, Piece{Text: text[:at[0]]})
		}
		name := strings.ToLower(strings.Trim(text[at[0]:at[1]], "${}"))
		if synonym, ok := synonyms[name]; ok {
			name = synonym
		} else if !knownVariable.MatchString(name) {
			return nil, fmt.Errorf("$%s is not supported; use $remote_addr, $host, $uri, $request_uri, $request_method, $args, $http_NAME, $cookie_NAME or $arg_NAME", name)
		}
		template, text = append(template, Piece{Variable: name}), text[at[1]:]
	}
	return template, nil
}
