package gcore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// content is a value's fields: numbers, strings and, for each parameter of an HTTPS or SVCB record, a list.
type content []any

// parameterPattern takes one parameter of a canonical HTTPS or SVCB value.
var parameterPattern = regexp.MustCompile(`([\w-]+)(?:="([^"]*)")?`)

// newContent returns the fields of a value that is in canonical form.
func newContent(recordType, value string) (c content, err error) {
	var priority, weight, port uint16
	var host string
	switch recordType {
	case "TXT":
		text, err := provider.UnquoteText(value)
		if err == nil && !utf8.ValidString(text) {
			err = errors.New("a TXT value at Gcore must be UTF-8")
		}
		return content{text}, err
	case "MX":
		_, err = fmt.Sscan(value, &priority, &host)
		c = content{priority, host}
	case "SRV":
		_, err = fmt.Sscan(value, &priority, &weight, &port, &host)
		c = content{priority, weight, port, host}
	case "CAA":
		var flags uint8
		var tag, text string
		_, err = fmt.Sscanf(value, "%d %s %q", &flags, &tag, &text)
		c = content{flags, tag, text}
	case "HTTPS", "SVCB":
		if strings.Contains(value, `\`) {
			return nil, fmt.Errorf("%q has an escape in a parameter, which Skein cannot write to Gcore", value)
		}
		_, err = fmt.Sscan(value, &priority, &host)
		c = content{priority, host}
		if fields := strings.SplitN(value, " ", 3); len(fields) == 3 {
			for _, match := range parameterPattern.FindAllStringSubmatch(fields[2], -1) {
				c = append(c, newParameter(match[1], match[2]))
			}
		}
	default:
		c = content{value}
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not the value of a record of type %s", value, recordType)
	}
	return c, nil
}

func newParameter(key, text string) []any {
	parameter := []any{key}
	if port, err := strconv.ParseUint(text, 10, 16); key == "port" && err == nil {
		return append(parameter, port)
	}
	for item := range strings.SplitSeq(text, ",") {
		if text != "" {
			parameter = append(parameter, item)
		}
	}
	return parameter
}

// split returns a content for each value. Only addresses come several to an entry.
func (c content) split(recordType string) []content {
	if recordType == "A" || recordType == "AAAA" {
		return slices.Collect(slices.Chunk(c, 1))
	}
	return []content{c}
}

// value returns a listed value in canonical form, or its fields with spaces if Skein cannot read it.
func (c content) value(recordType string) string {
	fields := c.fields()
	dot := func(i int) {
		if i < len(fields) {
			fields[i] = strings.TrimSuffix(fields[i], ".") + "."
		}
	}
	switch recordType {
	case "TXT":
		return provider.QuoteText(strings.Join(fields, ""))
	case "CNAME", "NS", "PTR":
		dot(0)
	case "MX", "HTTPS", "SVCB":
		dot(1)
	case "SRV":
		dot(3)
	case "CAA":
		if len(fields) == 3 {
			fields[2] = `"` + strings.Trim(fields[2], `"`) + `"`
		}
	}
	return record.Values(provider.RecordSet{Type: recordType, Values: []string{strings.Join(fields, " ")}})[0]
}

func (c content) fields() []string {
	fields := make([]string, len(c))
	for i, field := range c {
		switch field := field.(type) {
		case float64:
			fields[i] = strconv.FormatFloat(field, 'f', -1, 64)
		case []any:
			if parameter := content(field).fields(); len(parameter) > 1 {
				fields[i] = parameter[0] + `="` + strings.Join(parameter[1:], ",") + `"`
			} else {
				fields[i] = strings.Join(parameter, "")
			}
		default:
			fields[i] = fmt.Sprint(field)
		}
	}
	return fields
}
