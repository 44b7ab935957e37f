package arm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Class says how soon a failed call is worth trying again.
type Class int

// The classes, from the soonest.
const (
	// Retry is for what may clear by itself, or by a change in Azure.
	Retry Class = iota
	// Hourly is for what is probably wrong with the request, but has been seen to clear.
	Hourly
	// Fatal is for what only another request should mend.
	Fatal
)

// Error is a call that failed.
type Error struct {
	// Code is Azure's own where it gave one, and always fit to be a condition's reason.
	Code string
	// Message has the nested causes, and no time or trace ID: the same failure reads the same.
	Message string
	Class   Class
	// RetryAfter is set when throttled, or when a provider is being registered.
	RetryAfter time.Duration
	// Final says that the request was refused with nothing begun, or that the operation has ended in failure.
	// It is false for a 5xx, a lost reply, and a poll that merely did not get through.
	Final bool

	status int // of the reply, if there was one
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// knownCodes are classed as Azure Service Operator classes them, with Network's codes for a busy resource added.
var knownCodes = [...][]string{
	Retry: {
		"AllocationFailed", "AnotherOperationInProgress", "AuthorizationFailed", "Conflict", "FailedIdentityOperation",
		"InvalidResourceReference", "InvalidSubscriptionRegistrationState", "LinkedAuthorizationFailed",
		"MissingRegistrationForLocation", "MissingSubscriptionRegistration", "NoRegisteredProviderFound", "NotFound",
		"ParentResourceNotFound", "PrincipalNotFound", "ReferencedResourceNotProvisioned", "RequestDisallowedByPolicy",
		"ResourceGroupNotFound", "ResourceNotFound", "ResourceQuotaExceeded", "RetryableError", "SubscriptionNotRegistered",
	},
	Hourly: {
		"BadRequest", "BadRequestFormat", "InvalidParameter", "InvalidParameterValue", "InvalidResourceGroupLocation",
		"MethodNotAllowed", "RegionIsOfferRestricted", "ReservedResourceName", "ScopeLocked", "SkuNotAvailable",
		"SubscriptionNotFound",
	},
	Fatal: {
		"InvalidGatewaySize", "InvalidGatewaySkuProvidedForGatewayVpnType", "InvalidRequestContent", "InvalidResourceType",
		"InvalidTemplate", "InvalidValuesForRequestParameters", "LocationRequired", "MissingRequiredParameter",
		"PasswordTooLong", "PrivateIPAddressInReservedRange", "PrivateIPAddressNotInSubnet", "PropertyChangeNotAllowed",
		"PublicIpForGatewayIsRequired",
	},
}

// class lets the causes decide before what wraps them, and among causes the most hopeful.
func (f fault) class() (class Class, known bool) {
	class = Fatal
	for _, cause := range f.causes {
		if c, ok := cause.class(); ok {
			class, known = min(class, c), true
		}
	}
	if known {
		return class, true
	}
	for c, codes := range knownCodes {
		if slices.ContainsFunc(codes, func(code string) bool { return strings.EqualFold(code, f.code) }) {
			return Class(c), true
		}
	}
	return Retry, false
}

var notInReason = regexp.MustCompile(`^[^A-Za-z]+|[^A-Za-z0-9_]`)

// newError reads a refusal, or the successful reply that reports a failed operation.
func newError(resp *http.Response) *Error {
	f, status := readFault(resp), resp.StatusCode
	e := &Error{
		Code:       "UnknownError",
		Message:    strings.TrimSpace(fmt.Sprintf("Azure answered HTTP %d %s", status, http.StatusText(status))),
		RetryAfter: retryAfter(resp),
		Final:      status/100 == 4 && status != http.StatusRequestTimeout,
		status:     status,
	}
	if status/100 == 2 {
		e.Code, e.Message = "OperationFailed", "the operation failed or was cancelled, and Azure gave no reason; see the activity log"
	}
	e.Code = cmp.Or(clip(notInReason.ReplaceAllString(f.firstCode(), ""), 128), e.Code)
	e.Message = cmp.Or(clip(f.text(), 2048), e.Message)

	switch class, known := f.class(); {
	case status == http.StatusTooManyRequests:
		if isThrottling(resp) {
			e.RetryAfter = cmp.Or(e.RetryAfter, defaultPause)
		}
	case status >= 500: // an outage, whatever it calls itself
	case known:
		e.Class = class
	case status == http.StatusBadRequest:
		e.Class = Hourly
	}
	return e
}

// isMissing reports whether an error says that the resource does not exist, and not that the question could not be put.
func isMissing(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.status == http.StatusNotFound &&
		!slices.Contains([]string{"SubscriptionNotFound", "InvalidResourceType", "InvalidResourceNamespace"}, e.Code)
}

// refuse is for what is not worth sending.
func refuse(code, message string) *Error {
	return &Error{Code: code, Message: message, Class: Fatal, Final: true}
}

func badReply(what string) *Error {
	return &Error{Code: "BadReply", Message: "the reply from Azure " + what + "; if that lasts, check the account's cloud and any proxy on the way"}
}

// noReply explains an error of the pipeline, without the ports and URLs that differ from one call to the next.
func noReply(ctx context.Context, host string, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return badReply("is too long")
	}
	root := err
	for errors.Unwrap(root) != nil {
		root = errors.Unwrap(root)
	}
	cause, unsent := stable(root.Error()), false
	if op, ok := errors.AsType[*net.OpError](err); ok {
		unsent = op.Op == "dial" || op.Op == "proxyconnect"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "its name cannot be resolved"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, unsent = "its certificate is not trusted; check cloud.caBundle", true
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		cause = "it took too long"
	}
	return &Error{Code: "Unreachable", Message: fmt.Sprintf("no reply from %s: %s", host, cause), Final: unsent}
}
