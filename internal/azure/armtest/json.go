package armtest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type object = map[string]any

func decode(text []byte) (object, error) {
	if !json.Valid(text) {
		return nil, errors.New("it is not JSON")
	}
	var o object
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&o) != nil || o == nil {
		return nil, errors.New("it is not an object")
	}
	return o, nil
}

func clone(o object) object {
	text, _ := json.Marshal(o)
	o, _ = decode(text)
	return o
}

// merge applies a JSON merge patch (RFC 7386) to o, and returns o.
func merge(o, patch object) object {
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(o, name)
		case object:
			merge(child(o, name), value)
		default:
			o[name] = value
		}
	}
	return o
}

// child returns the object under a name, which it makes if there is none.
func child(o object, name string) object {
	c, ok := o[name].(object)
	if !ok {
		c = object{}
		o[name] = c
	}
	return c
}

func text(o object, name string) string {
	s, _ := o[name].(string)
	return s
}

// walk visits every field at any depth. The visitor may change or delete that field.
func walk(value any, visit func(o object, name string)) {
	switch value := value.(type) {
	case object:
		for name := range value {
			visit(value, name)
			walk(value[name], visit)
		}
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	}
}

// forget drops what Azure never returns: nulls, empty lists, passwords and createMode.
func forget(o object, name string) {
	list, isList := o[name].([]any)
	if o[name] == nil || isList && len(list) == 0 || name == "createMode" || strings.HasSuffix(key(name), "password") {
		delete(o, name)
	}
}

func newGUID() string {
	b := make([]byte, 16)
	rand.Read(b)
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
