package provider

import (
	"errors"
	"time"
)

// Socket is where a custom image serves the engine, in a directory that their containers share.
const Socket = "/run/skein/provider.sock"

// The protocol is HTTP on a unix socket: a request is posted as JSON to a method's
// path, and answered with status 200 and a reply, whether or not the method failed.
// Images outlive releases, so within a version fields are only added.
const (
	pathLimits    = "/v1/limits"
	pathList      = "/v1/list"
	pathNormalize = "/v1/normalize"
	pathApply     = "/v1/apply"
)

type request struct {
	Zone    string    `json:"zone"`
	Set     RecordSet `json:"set,omitzero"`
	Changes []Change  `json:"changes,omitempty"`
}

// reply holds a method's result even where that is empty, so that a reply without one cannot pass for an empty zone.
type reply struct {
	Limits *Limits     `json:"limits,omitempty"`
	Sets   []RecordSet `json:"sets,omitzero"`
	Set    *RecordSet  `json:"set,omitempty"`
	// Staged has an entry for each change, in order. It comes with an error too.
	Staged []Staged   `json:"staged,omitzero"`
	Error  *wireError `json:"error,omitempty"`
}

// wireError is an error's text, and what it wraps of this package's errors.
type wireError struct {
	Message    string        `json:"message"`
	Rejected   bool          `json:"rejected,omitempty"`
	Conflict   bool          `json:"conflict,omitempty"`
	Throttled  bool          `json:"throttled,omitempty"`
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

func toWire(err error) *wireError {
	if err == nil {
		return nil
	}
	wire := &wireError{Message: err.Error(), Rejected: errors.Is(err, ErrRejected), Conflict: errors.Is(err, ErrConflict)}
	if throttled, ok := errors.AsType[*ThrottledError](err); ok {
		wire.Throttled, wire.RetryAfter = true, throttled.RetryAfter
	}
	return wire
}

func (e *wireError) Error() string { return e.Message }

func (e *wireError) Unwrap() (wrapped []error) {
	if e.Rejected {
		wrapped = append(wrapped, ErrRejected)
	}
	if e.Conflict {
		wrapped = append(wrapped, ErrConflict)
	}
	if e.Throttled {
		wrapped = append(wrapped, &ThrottledError{RetryAfter: e.RetryAfter})
	}
	return wrapped
}
