package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// callTimeout is long, since a listing may have many pages and be throttled.
const callTimeout = 5 * time.Minute

var (
	errCutOff   = errors.New("the custom provider stopped before it had answered in full; its container's log may say why")
	errTooSlow  = errors.New("the custom provider did not answer in time; check that it can reach its DNS service")
	errProtocol = errors.New("the custom provider does not speak version 1 of Skein's protocol; build its image with this release's provider package")
)

// Dial returns the provider that is served on a unix socket. It is also a
// [Normalizer]. Each call connects anew, so the server may start later or restart.
func Dial(socket string) Provider {
	return &client{socket: socket, transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
}

type client struct {
	socket    string
	transport *http.Transport
}

func (c *client) Limits(ctx context.Context, zone string) (Limits, error) {
	out, err := c.call(ctx, pathLimits, request{Zone: zone}, func(r reply) bool { return r.Limits != nil })
	if err != nil {
		return Limits{}, err
	}
	return *out.Limits, nil
}

func (c *client) List(ctx context.Context, zone string) ([]RecordSet, error) {
	out, err := c.call(ctx, pathList, request{Zone: zone}, func(r reply) bool { return r.Sets != nil })
	if err != nil {
		return nil, err
	}
	return out.Sets, nil
}

func (c *client) Normalize(ctx context.Context, zone string, set RecordSet) (RecordSet, error) {
	out, err := c.call(ctx, pathNormalize, request{Zone: zone, Set: set}, func(r reply) bool { return r.Set != nil })
	if err != nil {
		return RecordSet{}, err
	}
	return *out.Set, nil
}

func (c *client) Apply(ctx context.Context, zone string, changes []Change) error {
	whole := func(r reply) bool { return len(r.Staged) == len(changes) }
	out, err := c.call(ctx, pathApply, request{Zone: zone, Changes: changes}, whole)
	for i, change := range changes {
		if change.Staged != nil && whole(out) {
			*change.Staged = out.Staged[i]
		}
	}
	return err
}

// call makes one request. Unless it returns an error, the reply is whole.
func (c *client) call(ctx context.Context, path string, in request, whole func(reply) bool) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := json.Marshal(in)
	if err != nil {
		return reply{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://provider"+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(post)
	if err != nil {
		return reply{}, c.explain(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply{}, errProtocol
	}
	var out reply
	switch err := json.NewDecoder(response.Body).Decode(&out); {
	case err != nil:
		return reply{}, c.explain(ctx, err)
	case out.Error != nil:
		return out, out.Error
	case !whole(out):
		return reply{}, errProtocol
	}
	return out, nil
}

// explain says why there was no reply, in words that are the same each time.
func (c *client) explain(ctx context.Context, err error) error {
	network, _ := errors.AsType[*net.OpError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, otherJSON := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errTooSlow
	case ctx.Err() != nil:
		return ctx.Err()
	case network != nil && network.Op == "dial":
		return fmt.Errorf("the custom provider is not serving on %s; if this lasts, check that its container runs and that its program calls provider.Main", c.socket)
	case notJSON, otherJSON:
		return errProtocol
	}
	return errCutOff
}
