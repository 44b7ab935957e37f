package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skein-project/skein/provider"
)

const (
	// mediaType is compared as a string by many webhooks, so it has no space.
	mediaType = "application/external.dns.webhook+json;version=1"
	// timeout lets a webhook make a call to its service for each change of a batch.
	timeout = 5 * time.Minute
)

// refusal is a failure that the request's content may have caused, and after which the webhook has stopped working on it.
type refusal struct{ error }

type client struct {
	base *url.URL
	http *http.Client
	// mu keeps to one request at a time, as external-dns does.
	mu sync.Mutex
}

func newClient(base *url.URL) *client {
	return &client{base: base, http: &http.Client{
		Timeout: timeout,
		// A request on a connection that the webhook had just closed would pass for a refusal.
		Transport: &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment},
		// A redirected POST becomes a GET, whose success would pass for the write's.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// call sends in and decodes the reply into out. Either may be nil.
func (c *client) call(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), &body)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", mediaType)
	if in != nil {
		request.Header.Set("Content-Type", mediaType)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	what := method + " " + path
	response, err := c.http.Do(request)
	if err != nil {
		return c.networkError(what, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return statusError(what, response)
	}
	if out == nil {
		return nil
	}
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return c.networkError(what, err)
	}
	contentType := strings.ToLower(strings.ReplaceAll(response.Header.Get("Content-Type"), " ", ""))
	if path == "/" && !strings.HasPrefix(contentType+";", mediaType+";") {
		return fmt.Errorf("%s does not offer %s; check that it is an external-dns webhook provider, and %s", c.base.Host, mediaType, provider.EnvEndpoint)
	}
	if err := json.Unmarshal(reply, out); err != nil {
		return fmt.Errorf("the webhook's answer to %s cannot be read: %w", what, err)
	}
	return nil
}

// statusError leaves out the body, which is the DNS service's own error at best, with a request ID or a secret in it.
func statusError(what string, response *http.Response) error {
	err := fmt.Errorf("the webhook answered %s with %d %s", what, response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // without it, the engine backs off
		return &provider.ThrottledError{RetryAfter: time.Duration(seconds) * time.Second}
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusNotImplemented, http.StatusBadGateway:
		return &refusal{fmt.Errorf("%w; its log says why", err)}
	}
	if response.StatusCode < http.StatusInternalServerError {
		return fmt.Errorf("%w; check its credentials, and %s", err, provider.EnvEndpoint)
	}
	return fmt.Errorf("%w; its log says why", err)
}

// networkError leaves out local ports, which would make each attempt's text differ.
func (c *client) networkError(what string, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // as when its handler panics
		return &refusal{fmt.Errorf("the webhook hung up on %s; its log may say why", what)}
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return fmt.Errorf("the webhook at %s did not answer %s in time; its log may say why", c.base.Host, what)
	}
	return fmt.Errorf("cannot reach the webhook at %s; check that it runs and listens there, or set %s", c.base.Host, provider.EnvEndpoint)
}
