package relay

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"time"
)

const (
	// maxMirrors is how many copies may be on their way at once. Any more are dropped.
	maxMirrors    = 128
	mirrorTimeout = 10 * time.Second
)

var errMirrorsBusy = errors.New("too many copies are waiting for an answer")

// mirror sends copies of a request in the background, once its body has come whole. It reads that only while ctx lasts.
func (r *Relay) mirror(ctx context.Context, x *exchange) {
	for _, m := range x.Mirrors {
		if rand.Float64() >= m.Share {
			continue
		}
		c := call{backend: m.Backend, grpc: x.GRPC, method: x.method, host: x.host, uri: x.uri, header: x.header}
		go func() {
			content, err := x.body.whole(ctx, maxKept)
			if err == nil {
				c.body = bodyOf(content)
				err = r.sendCopy(c)
			}
			if err != nil {
				r.warn(err, "A request was not mirrored", "backend", m.Backend)
			}
		}()
	}
}

func (r *Relay) sendCopy(c call) error {
	select {
	case r.mirrors <- struct{}{}:
		defer func() { <-r.mirrors }()
	default:
		return errMirrorsBusy
	}
	ctx, cancel := context.WithTimeout(r.ctx, mirrorTimeout)
	defer cancel()
	resp, _, err := r.send(ctx, c)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, maxKept) // only so that the connection can be used again
	return nil
}
