// Package provider is the contract between Skein and a DNS service.
//
// A provider is thin: it lists a zone, applies a batch of changes, and states
// its limits. Skein's engine does the rest: canonical form, ownership,
// batching, finding the one bad record in a batch, retries, the write budget,
// drift repair and status. A provider therefore keeps no state about records
// and never repeats a write.
//
// To write one, implement [Provider], pass it to [Main], and check it with
// package providertest. examples/powerdns is a whole one.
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
	"time"
)

// Provider reads and writes the zones of one DNS service. The engine never
// makes two calls for one zone at once, but may for different zones.
//
// Names, of zones and of sets, are full, in lower-case ASCII and have no trailing dot.
type Provider interface {
	// List returns every record set of the zone, whoever made it. If it cannot
	// read all of them, it returns an error: a part must never pass for the whole.
	List(ctx context.Context, zone string) ([]RecordSet, error)

	// Apply makes the changes, in order and atomically. A service that has no
	// atomic batch sets [Limits.MaxChanges] to 1. No set appears twice in one call.
	// After any error but [ErrRejected] or a [ThrottledError], the engine assumes
	// nothing about the zone and lists it again.
	Apply(ctx context.Context, zone string, changes []Change) error

	// Limits states what the service allows in the zone. It is asked before each List.
	Limits(ctx context.Context, zone string) (Limits, error)
}

// Normalizer is a [Provider] whose service does not keep every set as it is given.
type Normalizer interface {
	// Normalize returns a wanted set as List would once it is written, so that
	// the two can be compared: with the TTL that the service forces, say, or with
	// properties in one spelling and without those at their default. It must not
	// modify its argument, nor change the name, type or ID. If the service can
	// never take the set, it wraps [ErrRejected].
	Normalize(ctx context.Context, zone string, set RecordSet) (RecordSet, error)
}

// RecordSet is all the records of one type at one name.
type RecordSet struct {
	// Name is the full name, such as "www.example.com" or "*.example.com".
	Name string `json:"name"`
	// Type is the mnemonic in upper case, such as "A".
	Type string `json:"type"`
	// SetID tells apart sets of one name and type, where [Limits.SetIDs] allows them.
	SetID string `json:"setID,omitempty"`
	// TTL is in seconds.
	TTL uint32 `json:"ttl"`
	// Values are in zone-file form (RFC 1035, section 5.1), in any order: host
	// names end in a dot, and TXT is quoted strings of at most 255 bytes each.
	Values []string `json:"values"`
	// Properties are the service's own settings. A set whose properties are not those wanted is written again.
	Properties map[string]string `json:"properties,omitempty"`
	// RemoteInfo is what the provider needs to find the set again, such as an ID.
	// The engine never compares it, shows it in the DNSRecord's status, and hands
	// it back in [Change.Old]: as last staged or listed.
	RemoteInfo map[string]string `json:"remoteInfo,omitempty"`
}

// Limits are a service's bounds. In each number, zero means that there is none.
type Limits struct {
	// MaxChanges is how many changes go into one call of Apply. If it is 1, that is
	// strict. Otherwise the few changes of a single record always stay together.
	MaxChanges int `json:"maxChanges,omitempty"`
	// MaxBatchValues and MaxBatchBytes bound the number and the total length of
	// the values in one call of Apply, old and new.
	MaxBatchValues int `json:"maxBatchValues,omitempty"`
	MaxBatchBytes  int `json:"maxBatchBytes,omitempty"`
	// Writes are the rates at which Apply may be called. Where there are any, the
	// engine also lets a burst of changes gather, to send it in few batches.
	Writes []Rate `json:"writes,omitempty"`
	// ListInterval is the least time between routine listings.
	ListInterval time.Duration `json:"listInterval,omitempty"`
	// Conditional says that Apply fails with [ErrConflict] rather than create a set
	// that exists. Without it, or without batches, the engine lists the zone before it creates any.
	Conditional bool `json:"conditional,omitempty"`

	// MinTTL and MaxTTL bound TTLs. The engine moves others into the range.
	MinTTL uint32 `json:"minTTL,omitempty"`
	MaxTTL uint32 `json:"maxTTL,omitempty"`
	// OptionalTTL says that the service may keep no TTL, and then lists 0. The engine
	// leaves that as it is, unless the record names a TTL.
	OptionalTTL bool `json:"optionalTTL,omitempty"`
	// MaxValues is how many values a set may have.
	MaxValues int `json:"maxValues,omitempty"`
	// MaxSets and MaxRecords are the zone's quota, of sets or of values. Only plans use them.
	MaxSets    int `json:"maxSets,omitempty"`
	MaxRecords int `json:"maxRecords,omitempty"`

	// Types are the record types that the service takes. If empty, it takes all.
	Types []string `json:"types,omitempty"`
	// Properties names those that the provider reads, or is [AnyProperty] alone. The engine
	// gives it these, in this spelling, and says in a record's status which it left out.
	Properties []string `json:"properties,omitempty"`
	// SetIDs says that several sets may share a name and a type.
	SetIDs bool `json:"setIDs,omitempty"`
}

// Rate is so many calls in any period.
type Rate struct {
	Calls int           `json:"calls"`
	Per   time.Duration `json:"per"`
}

// Names of properties that mean something to the engine.
const (
	// AnyProperty, in [Limits.Properties], asks for all of a record's properties.
	AnyProperty = "*"
	// PropertyAlias ("true") and PropertyAliasZone (the target's hosted zone) each
	// make an A or AAAA set an alias, whose one value is a host name.
	PropertyAlias     = "alias"
	PropertyAliasZone = "AliasHostedZoneID"
)

// A provider wraps these errors to tell the engine how to go on.
var (
	// ErrRejected says that the service refused the batch for something in it,
	// or for its size, and changed nothing. The engine tries smaller batches.
	ErrRejected = errors.New("the DNS service rejected the change")

	// ErrConflict says that the zone is not as the changes expect.
	// The engine lists it and decides again.
	ErrConflict = errors.New("the zone was changed by someone else")
)

// ThrottledError says that the service changed nothing, and wants no call for a while.
type ThrottledError struct {
	// RetryAfter is how long. If it is zero, the engine backs off by itself.
	RetryAfter time.Duration
}

func (*ThrottledError) Error() string { return "the DNS service is throttling requests" }
