// Package wire streams a keyed table from one process to others over HTTP.
//
// A stream is one JSON [Update] a line. The first holds the whole table; later
// ones hold only what changed, so a change costs the same at any table size.
// A slow reader gets the latest value of each key and never a backlog. Empty
// updates keep a quiet stream provably alive. Who may read is the caller's
// business: it authenticates the request, then calls [Table.Serve].
//
// Read table.go first, then follow.go. Addresses that strangers name are dialled through dial.go.
package wire

import "time"

// Update is one message of a stream.
type Update[V any] struct {
	// Full means that Put is the whole table, and any other key is gone.
	Full bool `json:"full,omitempty"`
	// Revision is the table's revision after this update. It counts within one process.
	Revision uint64       `json:"revision"`
	Put      map[string]V `json:"put,omitempty"`
	Delete   []string     `json:"delete,omitempty"`
}

func (u Update[V]) empty() bool { return !u.Full && len(u.Put) == 0 && len(u.Delete) == 0 }

const (
	heartbeat = 5 * time.Second
	// silence is how long either end waits on the other before it gives a stream up.
	silence = 3 * heartbeat
)
