package relay

import (
	"context"
	"io"
	"net"
	"sync"
)

// halfCloser is a connection that can end one direction alone.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// readFrom is a connection whose first bytes have been read already, and come again from a reader.
type readFrom struct {
	halfCloser
	reader io.Reader
}

func (c readFrom) Read(p []byte) (int, error) { return c.reader.Read(p) }

// splice copies both ways until both have ended, either fails or ctx ends. It closes both.
func splice(ctx context.Context, client, server io.ReadWriteCloser) (received, sent int64) {
	closeBoth := func() {
		_ = client.Close()
		_ = server.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from io.ReadWriteCloser) int64 {
		n, err := copyAll(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
		return n
	}
	var wg sync.WaitGroup
	wg.Go(func() { received = pass(server, client) })
	sent = pass(client, server)
	wg.Wait()
	return received, sent
}

const chunkSize = 16 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// copyAll is io.Copy without its shortcuts, which cost an idle connection two pipes or larger buffers.
func copyAll(to io.Writer, from io.Reader) (int64, error) {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	return io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, chunk[:])
}
