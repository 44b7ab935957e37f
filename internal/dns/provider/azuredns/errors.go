package azuredns

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/skein-project/skein/provider"
)

var errIncomplete = errors.New("the answer from Azure is incomplete; if that lasts, check any proxy on the way, and " + provider.EnvEndpoint)

// explain turns a refusal into an error. It quotes Azure only about a record: other messages hold times and tracking IDs.
func (p *Provider) explain(resp *http.Response, zone string) error {
	type detail struct{ Code, Message string }
	var body struct {
		detail
		Error detail
	}
	_ = runtime.UnmarshalAsJSON(resp, &body) // the status alone says enough
	said := cmp.Or(body.Error, body.detail)
	code := cmp.Or(said.Code, fmt.Sprint("HTTP ", resp.StatusCode))
	write := resp.Request.Method != http.MethodGet

	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // with none, the engine backs off
		return &provider.ThrottledError{RetryAfter: time.Duration(seconds) * time.Second}
	case status == http.StatusConflict && strings.Contains(said.Message, "Another operation is pending"):
		return &provider.ThrottledError{RetryAfter: time.Second}
	case status == http.StatusPreconditionFailed:
		return fmt.Errorf("%w: Azure answered %s", provider.ErrConflict, code)
	case status == http.StatusConflict && strings.Contains(said.Message, "same name already exists"):
		return fmt.Errorf("%w: %s", provider.ErrConflict, said.Message)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("the token was refused by Azure (%s); check that %s is the subscription's tenant, and %s", code, envTenant, envCloud)
	case status == http.StatusForbidden:
		err := fmt.Errorf("access was denied by Azure (%s); give the identity the role %s on the zone %s", code, p.role, zone)
		if write { // a role may be given for single sets
			return fmt.Errorf("%w: %w", provider.ErrRejected, err)
		}
		return err
	case status == http.StatusNotFound:
		return fmt.Errorf("there is no %s zone %s in Azure (%s); create it, or correct spec.zones, %s, %s or %s", p.kind, zone, code, envZoneType, envGroup, envSubscription)
	case write && (status == http.StatusBadRequest || status == http.StatusConflict):
		return fmt.Errorf("%w: %s", provider.ErrRejected, cmp.Or(said.Message, code))
	}
	return fmt.Errorf("the call to Azure failed with %s", code)
}

// rootCause drops the ports and URLs that differ from one failed call to the next.
func rootCause(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot resolve %s", lookup.Name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
