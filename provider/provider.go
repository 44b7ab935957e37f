// Package provider is the contract between Skein and a DNS service.
//
// A provider is thin: it lists a zone, applies a batch of changes, and states
// its limits. Skein's engine does the rest: canonical form, ownership,
// batching, finding the one bad record in a batch, retries, drift repair and
// status. A provider therefore keeps no state about zones and never retries.
//
// The text of an error is shown to users in a status. It should name the cause
// and the fix, hold no secret, and be the same each time the cause is the same.
//
// The structs here may gain fields whose zero value keeps today's meaning, so
// write their literals with field names. [Provider] will gain no methods.
package provider

import (
	"context"
	"errors"
)

// Provider reads and writes the zones of one DNS service. The engine never
// makes two calls for one zone at once, but may for different zones.
//
// Names, of zones and of sets, are full, in lower case and have no trailing dot.
type Provider interface {
	// List returns every record set of the zone, whoever made it. If it cannot
	// read all of them, it returns an error: a part must never pass for the whole.
	List(ctx context.Context, zone string) ([]RecordSet, error)

	// Apply makes the changes, in order, and atomically where the service can.
	// No set appears twice in one call. After any error but [ErrRejected], the
	// engine assumes nothing about the zone and lists it again.
	Apply(ctx context.Context, zone string, changes []Change) error

	// Limits states what the service allows in the zone. It is asked before each List.
	Limits(ctx context.Context, zone string) (Limits, error)
}

// RecordSet is all the records of one type at one name.
type RecordSet struct {
	// Name is the full name, such as "www.example.com" or "*.example.com".
	Name string
	// Type is the mnemonic in upper case, such as "A".
	Type string
	// TTL is in seconds.
	TTL uint32
	// Values are in zone-file form (RFC 1035, section 5.1), in any order: host
	// names end in a dot, and TXT is quoted strings of at most 255 bytes each.
	Values []string
}

// Change creates, replaces or deletes one set. A provider must not modify it.
type Change struct {
	// Old is the set as it was last listed or written, or nil if there was none.
	// A service with conditional writes should make it the change's condition.
	Old *RecordSet
	// New is the set as it should be, or nil to delete it.
	New *RecordSet
}

// Limits are a service's bounds. In each field, zero means that there is none.
type Limits struct {
	// MaxChanges is how many changes the engine gathers into one call of Apply.
	// It exceeds this only to keep together the few changes of a single record.
	MaxChanges int
	// MinTTL is the lowest TTL. The engine raises lower ones to it.
	MinTTL uint32
}

// Apply wraps these errors to tell the engine how to go on.
var (
	// ErrRejected says that the service refused the batch for something in it,
	// or for its size, and changed nothing. The engine tries smaller batches.
	ErrRejected = errors.New("the DNS service rejected the change")

	// ErrConflict says that the zone is not as the changes expect.
	// The engine lists it and decides again.
	ErrConflict = errors.New("the zone was changed by someone else")
)
