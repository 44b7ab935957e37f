package cloudflare

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/skein-project/skein/internal/dns/provider/rest"
	"github.com/skein-project/skein/provider"
)

// The codes of Cloudflare's errors that need more than their message.
const (
	codeBadHeaders = 6003
	codeNoRoute    = 7003
	codeAuth       = 10000
	codeNoRecord   = 81044
	codeQuota      = 81045
	codeExists     = 81057
	codeIdentical  = 81058
)

type apiError struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Chain   []apiError `json:"error_chain"`
}

// firstError returns the first error in a reply. A batch has no more.
func firstError(body []byte) apiError {
	var reply struct {
		Errors []apiError `json:"errors"`
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Errors) == 0 {
		return apiError{}
	}
	return reply.Errors[0]
}

// explain includes the chain, without which most errors say only "DNS Validation Error".
func explain(body []byte) string {
	first := firstError(body)
	if first.Code == 0 {
		return ""
	}
	var parts []string
	for _, e := range append([]apiError{first}, first.Chain...) {
		parts = append(parts, fmt.Sprintf("%s (%d)", rest.Tidy(e.Message), e.Code))
	}
	return strings.Join(parts, ": ")
}

// batchError tells the engine what a failed batch means.
func batchError(zone string, err error) error {
	refusal, ok := errors.AsType[*rest.Refusal](err)
	if !ok {
		return err
	}
	switch code := firstError(refusal.Body).Code; {
	case code == codeNoRecord, code == codeExists, code == codeIdentical:
		return fmt.Errorf("%w: %w", provider.ErrConflict, err)
	case code == codeQuota:
		return fmt.Errorf("%w: %w; delete records or choose a larger plan (each DNSRecord also needs one for its marker)", provider.ErrRejected, err)
	case refusal.Status == http.StatusUnauthorized:
		return err
	case refusal.Status == http.StatusForbidden, code == codeBadHeaders, code == codeNoRoute, code == codeAuth:
		return fmt.Errorf("%w; check that the token in %s has the permission DNS Edit for %s", err, envToken, zone)
	case refusal.Status == http.StatusBadRequest, refusal.Status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	return err
}
