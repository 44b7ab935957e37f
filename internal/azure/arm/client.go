// Package arm talks to Azure Resource Manager about resources of any type.
//
// A call never waits for an operation and never repeats a write: it says what
// happened, and the caller decides when to come back. It sleeps only for its
// turn in the subscription's budget. A token goes to the account's endpoint and
// nowhere else. Every failure but [ErrLost] and a cancelled context is an [*Error].
//
// Read client.go first, then operation.go for writes.
package arm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// The bounds of one List.
const (
	maxPages     = 1000
	maxListBytes = 64 << 20
)

// Client acts as one AzureAccount. It is safe for concurrent use, and worth keeping: it holds the token.
type Client struct {
	endpoint      *url.URL
	subscription  string
	pipeline      runtime.Pipeline
	signer        *signer
	budgets       *Budgets
	registrations registrations
}

// NewClient uses no network. The secret is that of the account's secretRef, if
// it has one, and tokenFile holds the token that a workload identity trades.
func NewClient(account *v1alpha1.AzureAccount, secret *corev1.Secret, tokenFile string, budgets *Budgets) (*Client, error) {
	where, err := newCloud(account.Spec.Cloud)
	if err != nil {
		return nil, refuse("InvalidAccount", err.Error())
	}
	signer, err := newSigner(&account.Spec, secret, tokenFile, where)
	if err != nil {
		return nil, refuse("InvalidCredential", err.Error())
	}
	c := &Client{endpoint: where.endpoint, subscription: guid(account.Spec.SubscriptionID), signer: signer, budgets: budgets}
	bearer := runtime.NewBearerTokenPolicy(signer, []string{where.scope}, nil)
	c.pipeline = runtime.NewPipeline("skein", "v1",
		runtime.PipelineOptions{PerCall: []policy.Policy{policyFunc(c.guard), bearer, policyFunc(c.pace)}},
		&policy.ClientOptions{Transport: where.httpClient(http.ProxyFromEnvironment), Retry: noRetries})
	return c, nil
}

// Check signs in and reads the subscription.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.read(ctx, http.MethodGet, "/subscriptions/"+c.subscription, "2022-12-01")
	return err
}

// Get returns a resource's JSON, or nil if there is no such resource.
func (c *Client) Get(ctx context.Context, id, apiVersion string) ([]byte, error) {
	text, err := c.read(ctx, http.MethodGet, id, apiVersion)
	if isMissing(err) {
		return nil, nil
	}
	return text, err
}

// Action posts to something that answers at once, such as listKeys.
func (c *Client) Action(ctx context.Context, id, action, apiVersion string) ([]byte, error) {
	if action == "" || strings.Contains(action, "/") {
		return nil, refuse("InvalidAction", fmt.Sprintf("the action %q is not one word, such as listKeys", action))
	}
	return c.read(ctx, http.MethodPost, strings.TrimSuffix(id, "/")+"/"+action, apiVersion)
}

// List returns every item of a collection, or nil if there is no such collection. It never returns a part.
func (c *Client) List(ctx context.Context, path, apiVersion string) ([][]byte, error) {
	address, err := c.address(path, apiVersion)
	if err != nil {
		return nil, err
	}
	var items [][]byte
	for seen, size := map[string]bool{}, 0; !seen[address] && len(seen) < maxPages && size < maxListBytes; {
		seen[address] = true
		resp, err := c.send(ctx, http.MethodGet, address, nil, "") //nolint:bodyclose // the pipeline has read and closed it
		if isMissing(err) && len(seen) == 1 {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		var page struct {
			Value    []json.RawMessage
			NextLink string
		}
		if json.Unmarshal(payload(resp), &page) != nil || page.Value == nil {
			return nil, badReply("is not a list")
		}
		for _, item := range page.Value {
			items, size = append(items, item), size+len(item)
		}
		if page.NextLink == "" {
			return items, nil
		}
		next, err := resp.Request.URL.Parse(page.NextLink)
		if err != nil || !c.isEndpoint(next) {
			return nil, badReply("continues at an address outside the account's endpoint")
		}
		next.RawQuery = strings.ReplaceAll(next.RawQuery, " ", "%20") // some services leave a filter unescaped
		address = next.String()
	}
	return nil, badReply("is a list that does not end")
}

// read returns the JSON that a request is answered with.
func (c *Client) read(ctx context.Context, method, path, apiVersion string) ([]byte, error) {
	resp, err := c.call(ctx, method, path, apiVersion, nil, "") //nolint:bodyclose // the pipeline has read and closed it
	if err != nil {
		return nil, err
	}
	if !json.Valid(payload(resp)) {
		return nil, badReply("is not JSON")
	}
	return payload(resp), nil
}

// call sends a request about an ID.
func (c *Client) call(ctx context.Context, method, path, apiVersion string, body []byte, etag string) (*http.Response, error) {
	address, err := c.address(path, apiVersion)
	if err != nil {
		return nil, err
	}
	resp, err := c.send(ctx, method, address, body, etag)
	if refused, ok := errors.AsType[*Error](err); ok {
		c.registerIfNeeded(ctx, refused, path)
	}
	return resp, err
}

// send returns a successful reply, whose body has been read.
func (c *Client) send(ctx context.Context, method, address string, body []byte, etag string) (*http.Response, error) {
	req, err := runtime.NewRequest(ctx, method, address)
	if err == nil && body != nil {
		err = req.SetBody(streaming.NopCloser(bytes.NewReader(body)), "application/json")
	}
	if err != nil {
		return nil, refuse("InvalidRequest", err.Error())
	}
	req.Raw().Header.Set("Accept", "application/json")
	if etag != "" {
		req.Raw().Header.Set("If-Match", etag)
	}
	resp, err := c.pipeline.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, newError(resp)
	}
	return resp, nil
}

// address is the URL of an ID. The ID is plain text: a %, ? or # in it is part of a name.
func (c *Client) address(id, apiVersion string) (string, error) {
	segments := strings.Split(strings.TrimSuffix(strings.TrimPrefix(id, "/"), "/"), "/")
	for i, s := range segments {
		// No escaping keeps these from being read as a way to another resource.
		if s == "" || s == "." || s == ".." || strings.Contains(s, `\`) || strings.ContainsFunc(s, unicode.IsControl) {
			return "", refuse("InvalidResourceID", fmt.Sprintf("%q cannot be a part of an ID; correct the name in %q", s, id))
		}
		segments[i] = url.PathEscape(s)
	}
	return c.endpoint.String() + "/" + strings.Join(segments, "/") + "?api-version=" + url.QueryEscape(strings.TrimSpace(apiVersion)), nil
}

// subscriptionOf returns the subscription that a path lies in, or else the account's.
func (c *Client) subscriptionOf(path string) string {
	if below, ok := strings.CutPrefix(strings.ToLower(path), "/subscriptions/"); ok {
		subscription, _, _ := strings.Cut(below, "/")
		return subscription
	}
	return c.subscription
}

func guid[S ~string](s S) string { return strings.ToLower(strings.TrimSpace(string(s))) }
