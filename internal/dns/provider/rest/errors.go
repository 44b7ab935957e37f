package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/skein-project/skein/provider"
)

// Refusal is a reply that is neither a success nor a throttle.
type Refusal struct {
	Status int
	// Body is as it came, except that the token is blanked.
	Body []byte

	text string
}

func (r *Refusal) Error() string { return r.text }

// Status returns the HTTP status of the [Refusal] in err, or zero.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	}
	return 0
}

func (c *Client) refusal(status int, body []byte) error {
	body = []byte(strings.ReplaceAll(string(body), c.token, "(token)"))
	text := fmt.Sprintf("%s answered HTTP %d", c.service.Name, status)
	switch status / 100 {
	case 3:
		text += ", a redirect, which Skein does not follow; check " + provider.EnvEndpoint
	case 4:
		if why := Tidy(c.service.Explain(body)); why != "" {
			text += ": " + why
		}
	default: // the body of a failure tends to hold a request's ID
		text += "; the fault is the service's, and Skein will try again"
	}
	if status == http.StatusUnauthorized {
		text += "; put a valid token in " + c.service.TokenVariable
	}
	return &Refusal{Status: status, Body: body, text: text}
}

// Tidy makes a service's message one short line that more may follow.
func Tidy(message string) string {
	return strings.TrimSuffix(fmt.Sprintf("%.400s", strings.Join(strings.Fields(message), " ")), ".")
}

// Garbled returns the error for a success whose body is not what the API promises.
func (c *Client) Garbled() error {
	return fmt.Errorf("the reply from %s is not one of %s's API; check %s and any proxy", c.endpoint.Host, c.service.Name, provider.EnvEndpoint)
}

// unreachable words a transport's error anew, since those name ports, streams and the time.
func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cause := "the connection broke"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "the name does not resolve"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "its certificate is not trusted"
	} else if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		cause = "no answer came in time"
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = errno.Error()
	}
	return fmt.Errorf("cannot reach %s at %s: %s; check the pod's way out to it", c.service.Name, c.endpoint.Host, cause)
}
