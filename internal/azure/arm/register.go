package arm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	// registrationPoll is how soon a refused request is worth sending again. Its reply tells whether registration is over.
	registrationPoll = 15 * time.Second
	// How long one call to register stands for all who need it, after it succeeded and after it failed.
	registrationHold  = 5 * time.Minute
	registrationRetry = 10 * time.Second
)

var (
	providerInMessage = regexp.MustCompile(`(?i)namespace '(\w+(?:\.\w+)+)'`)
	providerInID      = regexp.MustCompile(`(?i).*/providers/(\w+(?:\.\w+)+)(?:/|$)`) // the last one
)

// registerIfNeeded asks Azure to register the provider that a request lacked, does not wait, and adds to the refusal what it did.
func (c *Client) registerIfNeeded(ctx context.Context, refused *Error, id string) {
	if !strings.EqualFold(refused.Code, "MissingSubscriptionRegistration") {
		return
	}
	match := providerInMessage.FindStringSubmatch(refused.Message) // it may be one that the resource only depends on
	if match == nil {
		match = providerInID.FindStringSubmatch(id)
	}
	if match == nil {
		return
	}
	provider := match[1]
	path := "/subscriptions/" + c.subscriptionOf(id) + "/providers/" + provider + "/register"
	err := c.registrations.once(strings.ToLower(path), func() error {
		address, err := c.address(path, "2019-05-01")
		if err == nil {
			_, err = c.send(ctx, http.MethodPost, address, nil, "") //nolint:bodyclose // the pipeline has read and closed it
		}
		return err
	})
	if err != nil {
		refused.Message += fmt.Sprintf("; registering it failed (%s); run: az provider register --namespace %s", err, provider)
		return
	}
	refused.Message += "; " + provider + " is being registered"
	refused.RetryAfter = cmp.Or(refused.RetryAfter, registrationPoll)
}

// registrations are the last call to register each provider.
type registrations struct {
	mu   sync.Mutex
	last map[string]registration
}

type registration struct {
	until time.Time
	err   error
}

// once calls register unless a recent call, or one under way, stands for it.
func (r *registrations) once(key string, register func() error) error {
	r.mu.Lock()
	last := r.last[key]
	if time.Now().Before(last.until) {
		r.mu.Unlock()
		return last.err
	}
	if r.last == nil {
		r.last = map[string]registration{}
	}
	r.last[key] = registration{time.Now().Add(registrationHold), last.err}
	r.mu.Unlock()

	err := register()

	r.mu.Lock()
	defer r.mu.Unlock()
	hold := registrationHold
	if err != nil {
		hold = registrationRetry
	}
	r.last[key] = registration{time.Now().Add(hold), err}
	return err
}
