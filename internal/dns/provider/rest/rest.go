// Package rest is the JSON client of the providers that need no SDK.
//
// It keeps within a service's rates (budget.go), repeats a throttled read and
// never a write, and gives errors whose text is fit for a status (errors.go).
// The token goes to the configured endpoint alone: a request names only a path,
// and no redirect is followed.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/provider"
)

const (
	// deadline bounds one request. A bulk write of thousands of sets is slow.
	deadline = 2 * time.Minute
	// maxReply is twice a page of the largest sets that any of the services holds.
	maxReply = 64 << 20
	// patience is the longest that a read waits for its turn, and readTries is how often it is sent.
	patience  = time.Minute
	readTries = 3
)

// Service describes an API.
type Service struct {
	// Name is for messages, and Endpoint is the URL that paths are added to.
	Name, Endpoint string
	// TokenVariable holds the token, which follows Scheme in the Authorization header.
	TokenVariable, Scheme string
	// Calls bound all requests, and Reads the GETs among them.
	Calls, Reads []provider.Rate
	// Explain returns what the body of a refusal says, or "".
	Explain func(body []byte) string
	// Pause, if set, returns how long after a reply no request may be sent.
	Pause func(status int, header http.Header) time.Duration
}

// Client calls one service with one token. [New] makes one.
type Client struct {
	service  Service
	endpoint *url.URL
	token    string
	http     http.Client
	budget   budget
}

// New returns a client with the token, and any other endpoint, that the variables give.
func New(service Service, getenv func(string) string, clock Clock) (*Client, error) {
	token := strings.TrimSpace(getenv(service.TokenVariable))
	if token == "" {
		return nil, fmt.Errorf("set %s in spec.env or in the Secret of spec.secretRef", service.TokenVariable)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("%s holds a space or a character that no token has; give the token alone, without %q", service.TokenVariable, service.Scheme)
	}
	endpoint, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(getenv(provider.EnvEndpoint)), service.Endpoint), "/"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "" || endpoint.User != nil || strings.ContainsAny(endpoint.String(), "?#") {
		return nil, fmt.Errorf("%s is not a plain URL; write it like %s", provider.EnvEndpoint, service.Endpoint)
	}
	return &Client{
		service:  service,
		endpoint: endpoint,
		token:    token,
		// Besides moving the token, a redirect can turn a write into a GET that succeeds.
		http:   http.Client{Timeout: deadline, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		budget: budget{clock: clock, calls: window{rates: service.Calls}, reads: window{rates: service.Reads}},
	}, nil
}

// Path is a path below the endpoint. Its segments are plain text.
type Path []string

// Get decodes a resource, and returns the reply's header. It waits out a short throttle.
func (c *Client) Get(ctx context.Context, path Path, query url.Values, into any) (http.Header, error) {
	for try := 1; ; try++ {
		header, err := c.call(ctx, http.MethodGet, path, query, nil, into)
		throttled, ok := errors.AsType[*provider.ThrottledError](err)
		if !ok || throttled.RetryAfter > patience || try == readTries {
			return header, err
		}
		if err := c.budget.clock.Sleep(ctx, max(throttled.RetryAfter, time.Second)); err != nil {
			return nil, err
		}
	}
}

// Write sends a request once, or not at all if that would be over a rate. Body and into may be nil.
func (c *Client) Write(ctx context.Context, method string, path Path, body, into any) error {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return fmt.Errorf("encode a request to %s: %w", c.service.Name, err)
		}
	}
	_, err := c.call(ctx, method, path, nil, payload, into)
	return err
}

func (c *Client) call(ctx context.Context, method string, path Path, query url.Values, payload []byte, into any) (http.Header, error) {
	request, err := c.newRequest(ctx, method, path, query, payload)
	if err != nil {
		return nil, err
	}
	if wait := c.budget.take(method == http.MethodGet); wait > 0 {
		return nil, &provider.ThrottledError{RetryAfter: wait}
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	defer reply.Body.Close()
	if c.service.Pause != nil {
		c.budget.pause(c.service.Pause(reply.StatusCode, reply.Header))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, c.unreachable(ctx, err)
	case len(body) > maxReply:
		return nil, c.Garbled()
	case reply.StatusCode == http.StatusTooManyRequests:
		return nil, &provider.ThrottledError{RetryAfter: RetryAfter(reply.Header)}
	case reply.StatusCode/100 != 2:
		return nil, c.refusal(reply.StatusCode, body)
	case into != nil && json.Unmarshal(body, into) != nil:
		return nil, c.Garbled()
	}
	return reply.Header, nil
}

func (c *Client) newRequest(ctx context.Context, method string, path Path, query url.Values, payload []byte) (*http.Request, error) {
	if slices.Contains(path, ".") || slices.Contains(path, "..") {
		return nil, errors.New("a name of only dots cannot be part of a URL")
	}
	parts := []string{c.endpoint.String()}
	for _, segment := range path {
		parts = append(parts, url.PathEscape(segment))
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.Join(parts, "/"), bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("make a request to %s: %w", c.service.Name, err)
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", c.service.Scheme+" "+c.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "skein")
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}
