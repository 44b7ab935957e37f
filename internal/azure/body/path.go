package body

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Get returns the value at a path such as properties.subnets[0].id or tags["a.b"]. Keys match
// without case if none matches exactly. A null is not found. The only error is a bad path.
func (d Document) Get(path string) (value any, found bool, err error) {
	steps, err := parsePath(path)
	if err != nil {
		return nil, false, err
	}
	value = map[string]any(d)
	for _, step := range steps {
		if step.index < 0 {
			value = member(value, step.key)
		} else if list, _ := value.([]any); step.index < len(list) {
			value = list[step.index]
		} else {
			value = nil
		}
	}
	return value, value != nil, nil
}

// Text returns a string as it is, anything else as JSON, and "" for what is absent.
func (d Document) Text(path string) string {
	value, found, _ := d.Get(path)
	if text, ok := value.(string); ok || !found {
		return text
	}
	return string(encode(value))
}

// Set puts a copy of value at path. It makes objects on the way, and a list's next item.
// After an error, d is as it was.
func (d Document) Set(path string, value any) error {
	steps, err := parsePath(path)
	if err != nil {
		return err
	}
	text, err := json.Marshal(value)
	if err == nil {
		value, err = decode(text)
	}
	if err == nil {
		_, err = set(map[string]any(d), steps, value)
	}
	if err != nil {
		return fmt.Errorf("cannot set %s: %w", path, err)
	}
	return nil
}

func set(node any, steps []step, value any) (any, error) {
	if len(steps) == 0 {
		return value, nil
	}
	if index := steps[0].index; index >= 0 {
		list, ok := node.([]any)
		switch {
		case !ok && node != nil:
			return nil, fmt.Errorf("what comes before [%d] is not a list", index)
		case index > len(list):
			return nil, fmt.Errorf("the list's next item is [%d]; set that one first", len(list))
		case index == len(list):
			list = append(list, nil)
		}
		item, err := set(list[index], steps[1:], value)
		if err == nil {
			list[index] = item
		}
		return list, err
	}
	object, ok := node.(map[string]any)
	if node == nil {
		object = map[string]any{}
	} else if !ok || object == nil {
		return nil, fmt.Errorf("what comes before %q is not an object", steps[0].key)
	}
	key := spelling(object, steps[0].key)
	child, err := set(object[key], steps[1:], value)
	if err == nil {
		object[key] = child
	}
	return object, err
}

// A step is a list's index, or, if that is negative, an object's key.
type step struct {
	key   string
	index int
}

var (
	stepSyntax = regexp.MustCompile(`^(?:\.([^.\[\]"]+)|\[(\d{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\])`)
	plainKey   = regexp.MustCompile(`^[\w$@-]+$`)
)

// parsePath also returns the steps that came before an error.
func parsePath(path string) (steps []step, err error) {
	rest := strings.TrimSpace(path)
	if !strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	for rest != "" {
		match := stepSyntax.FindStringSubmatch(rest)
		next := step{index: -1}
		switch {
		case match == nil:
			err = errors.ErrUnsupported
		case match[2] != "":
			next.index, err = strconv.Atoi(match[2])
		case match[3] != "":
			err = json.Unmarshal([]byte(match[3]), &next.key)
		default:
			next.key = match[1] + match[4]
		}
		if err != nil {
			return steps, fmt.Errorf(`%q is not a path; write one like properties.subnets[0].id or tags["a.b"]`, path)
		}
		steps, rest = append(steps, next), rest[len(match[0]):]
	}
	return steps, nil
}

func join(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return path + "[" + string(encode(key)) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}
