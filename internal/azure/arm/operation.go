package arm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// ErrLost means that an operation cannot be followed, and may have ended either way or not at all.
// Drop its token and read the resource. It comes wrapped, with the cause.
var ErrLost = errors.New("the operation cannot be followed")

// Progress is the state of an operation that has not failed.
type Progress struct {
	// Token is for Poll. It is empty once the operation has succeeded.
	Token string
	// RetryAfter is how long Azure asks to wait before the next poll, or zero.
	RetryAfter time.Duration
}

// pollingHeaders are in the order that the poller prefers them.
var pollingHeaders = []string{"Azure-AsyncOperation", "Operation-Location", "Location"}

// operation is the poller's result, which nobody reads. Saved tokens hold this type's name, so keep it.
type operation struct{}

// Put begins to create or replace a resource. With an etag, it does so only if the resource still has it.
func (c *Client) Put(ctx context.Context, id, apiVersion string, body []byte, etag string) (Progress, error) {
	return c.begin(ctx, http.MethodPut, id, apiVersion, body, etag)
}

// Delete begins to delete a resource. To find it missing is success.
func (c *Client) Delete(ctx context.Context, id, apiVersion string) (Progress, error) {
	progress, err := c.begin(ctx, http.MethodDelete, id, apiVersion, nil, "")
	if isMissing(err) {
		return Progress{}, nil
	}
	return progress, err
}

// Post begins a long action, such as purge.
func (c *Client) Post(ctx context.Context, path, apiVersion string) (Progress, error) {
	return c.begin(ctx, http.MethodPost, path, apiVersion, nil, "")
}

func (c *Client) begin(ctx context.Context, method, path, apiVersion string, body []byte, etag string) (Progress, error) {
	resp, err := c.call(ctx, method, path, apiVersion, body, etag) //nolint:bodyclose // the pipeline has read and closed it
	if err != nil {
		return Progress{}, err
	}
	accepted := resp.StatusCode == http.StatusAccepted
	if accepted || method != http.MethodPut {
		resp.Body = http.NoBody // a provisioningState here may be that of the operation before
	}
	if !accepted && !strings.Contains(resp.Header.Get("Location"), "?") {
		resp.Header.Del("Location") // with no api-version, it only names the resource
	}
	if resp.StatusCode == http.StatusCreated {
		resp.StatusCode = http.StatusOK // or the poller would wait on a type that has no provisioningState
	}
	poller, err := runtime.NewPoller[operation](resp, c.pipeline, nil)
	if err != nil {
		return Progress{}, fmt.Errorf("%w: the reply does not say how", ErrLost)
	}
	return c.progress(ctx, poller, resp)
}

// Poll asks once how an operation is doing.
func (c *Client) Poll(ctx context.Context, token string) (Progress, error) {
	poller, err := runtime.NewPollerFromResumeToken[operation](token, c.pipeline, nil)
	if err != nil || poller.Done() {
		return Progress{}, errBadToken
	}
	var resp *http.Response
	_, err = poller.Poll(policy.WithCaptureResponse(ctx, &resp)) //nolint:bodyclose // the pipeline has read and closed it
	if resp == nil {
		if failure, ok := errors.AsType[*Error](err); ok {
			failure.Final = false // it is only the poll that was refused
		} else if !errors.Is(err, context.Canceled) && !errors.Is(err, ErrLost) {
			err = errBadToken
		}
		return Progress{}, err
	}
	switch status := resp.StatusCode; {
	case status >= http.StatusMultipleChoices:
		return Progress{}, refusedPoll(resp, poller.Done())
	case status == http.StatusAccepted && err != nil: // a status poll may say no more than that
		return Progress{Token: token, RetryAfter: retryAfter(resp)}, nil //nolint:nilerr // the poller only missed a body
	case err != nil:
		return Progress{}, fmt.Errorf("%w: the reply holds no status", ErrLost)
	}
	return c.progress(ctx, poller, resp)
}

var errBadToken = fmt.Errorf("%w: its token is not valid", ErrLost)

// refusedPoll tells an operation's failure from the poll's own. A Location
// reports failure by the HTTP status, and the poller then takes it as ended.
func refusedPoll(resp *http.Response, ended bool) error {
	failure := newError(resp)
	switch status := resp.StatusCode; {
	case reportsFailure(resp):
		failure.Final, failure.RetryAfter = true, 0
	case status >= 500, status == http.StatusUnauthorized, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		failure.Final = false
	// An identity with a role on one group may not read operations, which lie in the subscription.
	case !ended, status < 400, status == http.StatusNotFound, status == http.StatusGone, failure.Code == "AuthorizationFailed":
		return fmt.Errorf("%w: Azure answered %s", ErrLost, failure.Code)
	}
	return failure
}

// progress reads a poller that has seen a successful reply.
func (c *Client) progress(ctx context.Context, poller *runtime.Poller[operation], resp *http.Response) (Progress, error) {
	if !poller.Done() {
		if !c.canFollow(resp) {
			return Progress{}, errForeign
		}
		token, err := poller.ResumeToken()
		if err != nil {
			return Progress{}, errBadToken
		}
		return Progress{Token: token, RetryAfter: retryAfter(resp)}, nil
	}
	// Only Result tells failure from success. After a success it would fetch the resource,
	// which the caller does anyway, so it gets a context in which no request is sent.
	stopped, stop := context.WithCancel(ctx)
	stop()
	_, err := poller.Result(stopped)
	if _, failed := errors.AsType[*azcore.ResponseError](err); !failed && !reportsFailure(resp) {
		return Progress{}, nil
	}
	failure := newError(resp)
	failure.Final, failure.RetryAfter = true, 0
	return Progress{}, failure
}

// canFollow reports whether the address that a reply gives for polling, if any, is at the endpoint.
func (c *Client) canFollow(resp *http.Response) bool {
	for _, name := range pollingHeaders {
		if value := resp.Header.Get(name); value != "" {
			u, err := url.Parse(value)
			return err == nil && c.isEndpoint(u)
		}
	}
	return true
}
