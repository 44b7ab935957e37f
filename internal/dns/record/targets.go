package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/provider"
)

// These are admission's bounds on spec.targets, which it cannot apply to a ConfigMap.
const (
	maxTargets      = 100
	maxTargetLength = 4096
)

// ParseTargets returns the targets in a ConfigMap's value, or none if that is empty. They are lines,
// or a JSON list of strings. For TXT the value is one target, less the line break that ends a file.
func ParseTargets(spec *v1alpha1.DNSRecordSpec, text string) ([]string, error) {
	set := emptySet(spec)
	text = strings.TrimPrefix(text, "\ufeff")
	var targets []string
	switch trimmed := strings.TrimSpace(text); {
	case !utf8.ValidString(text):
		return nil, errors.New("it is not UTF-8 text")
	case set.Type == "TXT":
		targets = []string{strings.TrimRight(text, "\r\n")}
	case strings.HasPrefix(trimmed, "["):
		if json.Unmarshal([]byte(trimmed), &targets) != nil {
			return nil, errors.New("it begins with [ and is not a JSON list of strings")
		}
	default:
		targets = strings.Split(text, "\n")
	}
	targets = slices.DeleteFunc(targets, func(target string) bool { return strings.TrimSpace(target) == "" })
	for i, target := range targets {
		if utf8.RuneCountInString(target) > maxTargetLength {
			return nil, fmt.Errorf("a target has more than %d characters", maxTargetLength)
		}
		if _, err := valueOf(set, target); err != nil {
			return nil, err
		}
		if set.Type != "TXT" {
			targets[i] = strings.TrimSpace(target)
		}
	}
	return targets, nil
}

// CheckCount says why a record cannot have some more targets beside its own.
func CheckCount(spec *v1alpha1.DNSRecordSpec, more []string) error {
	switch n := len(spec.Targets) + len(more); {
	case n > 1 && valueType(emptySet(spec)) == "CNAME":
		return fmt.Errorf("a CNAME or an alias has one target, and there are %d; remove the others", n)
	case n > maxTargets:
		return fmt.Errorf("a record has at most %d targets, and there are %d; remove some", maxTargets, n)
	}
	return nil
}

// valueOf returns a target as a value of a set.
func valueOf(set provider.RecordSet, target string) (string, error) {
	if set.Type == "TXT" {
		target = provider.QuoteText(target)
	}
	value, err := canonical(valueType(set), target)
	if err == nil && valueType(set) == "CNAME" && value == set.Name+"." {
		return "", fmt.Errorf("%s would point at itself; name another host", set.Name)
	}
	return value, err
}
