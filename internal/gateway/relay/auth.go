package relay

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	authTimeout = 10 * time.Second
	// maxVerdict bounds the body of an authorizer's answer.
	maxVerdict = 256 << 10
)

// authorize returns nil only for a request that passes. An authorizer may edit it.
func (r *Relay) authorize(ctx context.Context, x *exchange, auth routing.Auth) *refusal {
	switch {
	case auth.Basic != nil:
		return r.checkBasic(ctx, x, auth.Basic)
	case auth.External != nil:
		no, err := r.checkExternal(ctx, x, auth.External)
		if err != nil {
			return r.failure(ctx, x, auth.External.Backend, err, http.StatusServiceUnavailable)
		}
		return no
	}
	return &refusal{status: http.StatusInternalServerError}
}

func (r *Relay) checkExternal(ctx context.Context, x *exchange, auth *routing.ExternalAuth) (*refusal, error) {
	// The authorizer, nginx and the backend might each resolve ".." in their own way.
	raw, _, _ := strings.Cut(x.URI, "?")
	if decoded, err := url.PathUnescape(raw); err != nil || !strings.HasPrefix(raw, "/") || slices.Contains(strings.Split(decoded, "/"), "..") {
		return &refusal{status: http.StatusBadRequest}, nil
	}
	var content []byte
	if auth.MaxBodyBytes > 0 {
		var err error
		if content, err = x.body.whole(ctx, auth.MaxBodyBytes); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, authTimeout, errTimeout)
	defer cancel()
	if auth.GRPC {
		return r.askOverGRPC(ctx, x, auth, content)
	}
	return r.askOverHTTP(ctx, x, auth, content)
}

func (r *Relay) askOverHTTP(ctx context.Context, x *exchange, auth *routing.ExternalAuth, content []byte) (*refusal, error) {
	header := only(x.header, append([]string{"Authorization"}, auth.RequestHeaders...))
	if len(content) == 0 && !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, x.method) {
		// The standard wants this header always. For these methods net/http leaves it out, unless it is spelled so.
		header["content-length"] = []string{"0"}
	}
	uri := strings.TrimSuffix(path.Clean("/"+auth.Path), "/") + x.URI
	resp, verdict, err := r.ask(ctx, call{backend: auth.Backend, method: x.method, host: x.Host, uri: uri, header: header, body: bodyOf(content)}) //nolint:bodyclose // ask has
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode != http.StatusOK:
		return denial(resp.StatusCode, resp.Header, verdict), nil
	}

	granted := endToEnd(resp.Header)
	if len(auth.ResponseHeaders) > 0 {
		granted = only(granted, auth.ResponseHeaders)
	} else {
		// These describe the verdict's body, and would garble the request's.
		granted.Del("Content-Type")
		granted.Del("Content-Encoding")
	}
	for _, name := range auth.ResponseHeaders {
		x.edit(name, nil) // a client must not supply what the authorizer left out
	}
	for name, values := range granted {
		x.edit(name, values)
	}
	return nil, nil
}

// ask makes a call, and reads all of its answer.
func (r *Relay) ask(ctx context.Context, c call) (*http.Response, []byte, error) {
	resp, _, err := r.send(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode < http.StatusOK {
		return nil, nil, fmt.Errorf("the authorizer answered %s", resp.Status)
	}
	verdict, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxVerdict))
	if err != nil {
		return nil, nil, fmt.Errorf("read the authorizer's answer: %w", err)
	}
	return resp, verdict, nil
}

// denial is an authorizer's own answer, such as a redirect to a sign-on page. It never looks like success.
func denial(status int, header http.Header, body []byte) *refusal {
	if status < http.StatusMultipleChoices || status > 599 {
		status = http.StatusForbidden
	}
	return &refusal{status, header, body}
}

// edit replaces a header of the request for an authorizer, unless it says where the request goes or how it is framed.
// A backend may not tell an underscore from a hyphen, so a client's other spellings go too.
func (x *exchange) edit(name string, values []string) {
	name = http.CanonicalHeaderKey(name)
	if strings.HasPrefix(name, ":") || name == "Host" || name == "Authority" || name == "Content-Length" || slices.Contains(ownHeaders, name) {
		return
	}
	for other := range x.header {
		if strings.EqualFold(strings.ReplaceAll(other, "_", "-"), strings.ReplaceAll(name, "_", "-")) {
			delete(x.header, other)
		}
	}
	if len(values) > 0 {
		x.header[name] = values
	}
}

func only(header http.Header, names []string) http.Header {
	some := http.Header{}
	for _, name := range names {
		if values := header.Values(name); len(values) > 0 {
			some[http.CanonicalHeaderKey(name)] = values
		}
	}
	return some
}
