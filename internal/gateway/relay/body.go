package relay

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
)

// maxKept is the most of a body that is held for a retry or a mirror.
const maxKept = 256 << 10

var errNotKept = errors.New("the body is too large to keep")

// body is a request's. It streams, and yet keeps its start, so that it can be sent again.
//
// The source is read only on demand, and by a goroutine of its own, so that a silent client cannot hold up a deadline or a retry.
type body struct {
	source io.Reader
	// length is -1 if it is unknown.
	length int64

	mu sync.Mutex
	// kept is what has been read from the offset start on. It is dropped when it has passed keep, and more is wanted.
	kept  []byte
	start int64
	keep  int
	err   error
	// filled, while the source is being read, is closed when that is done.
	filled chan struct{}
}

func newBody(source io.Reader, length int64, keep int) *body {
	b := &body{source: source, length: length, keep: keep}
	if length == 0 {
		b.err = io.EOF
	}
	if length > int64(keep) {
		b.keep = 0
	}
	return b
}

func bodyOf(content []byte) *body {
	return &body{length: int64(len(content)), kept: content, err: io.EOF}
}

// fill waits for more of the source. The caller holds the lock, which is let go meanwhile.
func (b *body) fill(ctx context.Context) {
	if b.filled == nil {
		b.filled = make(chan struct{})
		go func() {
			chunk := chunks.Get().(*[chunkSize]byte)
			defer chunks.Put(chunk)
			n, err := b.source.Read(chunk[:])
			b.mu.Lock()
			defer b.mu.Unlock()
			close(b.filled)
			b.kept, b.err, b.filled = append(b.kept, chunk[:n]...), err, nil
		}()
	}
	filled := b.filled
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-filled:
	case <-ctx.Done():
	}
}

// whole returns all of the body, or errNotKept if that is more than limit.
func (b *body) whole(ctx context.Context, limit int) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		switch {
		case b.start > 0 || len(b.kept) > limit || b.length > int64(limit):
			return nil, errNotKept
		case errors.Is(b.err, io.EOF):
			return slices.Clone(b.kept), nil
		case b.err != nil:
			return nil, b.err
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		b.fill(ctx)
	}
}

// state returns nil while the source has more, io.EOF at its end, and otherwise how it failed.
func (b *body) state() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// rewind reports whether the body can be read again. If so, it calls stop, which must end the last reader's context.
func (b *body) rewind(stop func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.start > 0 || b.err != nil && !errors.Is(b.err, io.EOF) {
		return false
	}
	stop()
	return true
}

// open returns a reader from the start, which lasts until ctx ends. sending runs while its caller is busy with what it has read.
func (b *body) open(ctx context.Context, sending watchdog) io.ReadCloser {
	if b.length == 0 {
		return http.NoBody
	}
	ctx, cancel := context.WithCancel(ctx)
	return &bodyReader{body: b, ctx: ctx, cancel: cancel, sending: sending}
}

type bodyReader struct {
	*body
	ctx     context.Context
	cancel  context.CancelFunc
	sending watchdog
	offset  int64
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.sending.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.ctx.Err() == nil {
		switch unread := r.kept[r.offset-r.start:]; {
		case len(unread) > 0:
			n := copy(p, unread)
			r.offset += int64(n)
			r.sending.start()
			return n, nil
		case r.err != nil:
			return 0, r.err
		case len(r.kept) > r.keep:
			r.start, r.kept, r.keep = r.offset, r.kept[:0], 0
		}
		r.fill(r.ctx)
	}
	return 0, context.Cause(r.ctx)
}

func (r *bodyReader) Close() error {
	r.cancel()
	r.sending.stop()
	return nil
}
