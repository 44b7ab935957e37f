// Package body compares what a user asks of Azure Resource Manager with what it
// answers, and makes the body of a PUT. It knows no schema and does no I/O.
//
// A GET never repeats the PUT, so the question is always whether Azure's
// document satisfies the user's, and never whether they are equal. Read
// drift.go first, then compare.go.
package body

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Document is a JSON object. Its numbers are json.Numbers, and keep their digits.
type Document map[string]any

// Parse reads a JSON object. Empty text is an empty document.
func Parse(text []byte) (Document, error) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if len(text) == 0 {
		return Document{}, nil
	}
	value, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("not JSON: %w", err)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	return object, nil
}

func decode(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the value")
	}
	return value, nil
}

// JSON returns the same bytes for the same content.
func (d Document) JSON() []byte {
	if d == nil {
		return []byte("{}")
	}
	return encode(d)
}

func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Parse and Set let in nothing but JSON
	return bytes.TrimSpace(text.Bytes())
}

// Clone returns a copy that shares nothing with d, and is never nil.
func (d Document) Clone() Document { return clone(map[string]any(d)).(map[string]any) }

func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = clone(member)
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = clone(item)
		}
		return list
	}
	return value
}

// spelling returns key as object spells it, or as it is if object lacks it. ARM ignores the case of keys.
func spelling(object map[string]any, key string) string {
	if _, ok := object[key]; ok {
		return key
	}
	best := ""
	for other := range object {
		if other > best && (strings.EqualFold(other, key) || isID(key) && foldID(other) == foldID(key)) {
			best = other
		}
	}
	if best == "" {
		return key
	}
	return best
}

// member returns nil unless value is an object that has key.
func member(value any, key string) any {
	object, _ := value.(map[string]any)
	return object[spelling(object, key)]
}

func memberText(value any, key string) string {
	text, _ := member(value, key).(string)
	return text
}
