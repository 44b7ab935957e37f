package plan

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// Digest stands for the name and contents of one order.
type Digest [16]byte

// DigestOf returns the digest of the order that has a namespace, name and spec.
// Empty and absent fields are the same to it, as they are to the API server.
func DigestOf[Spec any](namespace, name string, spec Spec) Digest {
	text, err := json.Marshal(spec)
	if err != nil {
		panic(err) // a spec is plain data
	}
	sum := sha256.Sum256(append(text, namespace+"/"+name...))
	return Digest(sum[:len(Digest{})])
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// With adds an order to a digest of several, or takes it out again.
func (d Digest) With(other Digest) Digest {
	subtle.XORBytes(d[:], d[:], other[:])
	return d
}

// Listing is the orders of one kind that a worker should have. A change to one does
// not read the others. Its zero value is empty.
type Listing struct {
	names   []string
	digests []Digest
	sum     Digest
}

// Put lists an order, in place of any of that name, and reports whether it was listed so already.
func (l *Listing) Put(name string, digest Digest) (unchanged bool) {
	i, found := slices.BinarySearch(l.names, name)
	if !found {
		l.names, l.digests = slices.Insert(l.names, i, name), slices.Insert(l.digests, i, Digest{})
	}
	old := l.digests[i]
	l.sum, l.digests[i] = l.sum.With(old).With(digest), digest
	return old == digest
}

// Drop removes an order, if it is listed.
func (l *Listing) Drop(name string) {
	if i, found := slices.BinarySearch(l.names, name); found {
		l.sum = l.sum.With(l.digests[i])
		l.names, l.digests = slices.Delete(l.names, i, i+1), slices.Delete(l.digests, i, i+1)
	}
}

// Names returns a sorted copy of the names.
func (l *Listing) Names() []string { return slices.Clone(l.names) }

// Digest depends on every listed order, and not on how the listing came to be.
func (l *Listing) Digest() Digest { return l.sum }
