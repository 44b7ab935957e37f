package route53

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/smithy-go"

	"github.com/skein-project/skein/provider"
)

// shortPause is the least wait after a throttled call: Route 53's buckets are refilled each second.
const shortPause = time.Second

var errIncomplete = errors.New("the answer from Route 53 is incomplete; if that lasts, check any proxy on the way, and " + provider.EnvEndpoint)

// A refused batch has one code and says the rest in prose.
var (
	conflictPattern = regexp.MustCompile(`but it already exists|but it was not found|values provided do not match|conflicts with other records|a conflicting RRSet`)
	setPattern      = regexp.MustCompile(`RRSet of type (\w+) with DNS name (\S+)`)
	valuePattern    = regexp.MustCompile(`encountered with '(.*?)'+]?$`)
)

// writeError tells the engine how to go on after a batch of some size failed.
func (p *Provider) writeError(zone string, changes []provider.Change, size int, err error) error {
	switch errorCode(err) {
	case "Throttling":
		now := time.Now()
		p.budget.exhaust(now)
		return &provider.ThrottledError{RetryAfter: max(shortPause, p.budget.wait(size, now))}
	case "AccessDenied": // a policy may allow some names and types and deny others
		return fmt.Errorf("%w: AWS denied it; allow route53:ChangeResourceRecordSets for this name and for TXT records under _skein.%s", provider.ErrRejected, zone)
	case "InvalidChangeBatch", "InvalidInput":
		messages := refusals(err)
		if i := slices.IndexFunc(messages, conflictPattern.MatchString); i >= 0 {
			return fmt.Errorf("%w: %s", provider.ErrConflict, messages[i])
		}
		for _, message := range messages {
			blame(changes, message)
		}
		return fmt.Errorf("%w: %s", provider.ErrRejected, strings.Join(messages[:min(3, len(messages))], "; "))
	}
	return p.zoneError(zone, "ChangeResourceRecordSets", err)
}

func refusals(err error) []string {
	if batch, ok := errors.AsType[*types.InvalidChangeBatch](err); ok && len(batch.Messages) > 0 {
		return batch.Messages
	}
	api, _ := errors.AsType[smithy.APIError](err)
	return []string{api.ErrorMessage()}
}

// blame stages a message as the rejection of the change that it is about, if only one fits.
func blame(changes []provider.Change, message string) {
	set, value := setPattern.FindStringSubmatch(message), valuePattern.FindStringSubmatch(message)
	suspects := slices.DeleteFunc(slices.Clone(changes), func(c provider.Change) bool {
		named := set != nil && c.Set().Type == set[1] && c.Set().Name == decodeName(set[2])
		quoted := value != nil && slices.Contains(c.Set().Values, toDecimal(value[1]))
		return !named && !quoted
	})
	if len(suspects) == 1 {
		suspects[0].StageRejection(message)
	}
}

// zoneError explains a failed call on a zone. A zone that is gone is looked for anew, since it may have been made again.
func (p *Provider) zoneError(zone, action string, err error) error {
	if errorCode(err) == "NoSuchHostedZone" {
		p.found.Delete(zone)
		return fmt.Errorf("the hosted zone %s has been deleted; create it, or correct spec.zones or %s", zone, envZoneID)
	}
	return explain(action, err)
}

// explain replaces the SDK's error, whose text holds a request ID and so is new each time.
func explain(action string, err error) error {
	if creds, ok := errors.AsType[credentialsError](err); ok {
		return creds
	}
	switch code := errorCode(err); code {
	case "Throttling", "PriorRequestNotComplete":
		return &provider.ThrottledError{RetryAfter: shortPause}
	case "AccessDenied":
		return fmt.Errorf("AWS denied route53:%s; allow it in the policy of the provider's user or role", action)
	case "InvalidClientTokenId", "SignatureDoesNotMatch", "IncompleteSignature", "ExpiredToken", "RequestExpired":
		return fmt.Errorf("AWS refused the credentials (%s); check %s, %s and %s or the role, and the node's clock", code, envKeyID, envSecret, envSessionToken)
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return fmt.Errorf("the call of route53:%s failed: %s", action, cause(err))
}

// errorCode returns the code of an error from Route 53 itself, or "".
func errorCode(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// cause returns the part of an error that is the same each time.
func cause(err error) string {
	if code := errorCode(err); code != "" && code != "UnknownError" {
		return "AWS answered " + code
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Error()
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot resolve " + lookup.Name
	}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.HTTPStatusCode() >= 300 {
		return fmt.Sprintf("AWS answered HTTP %d", response.HTTPStatusCode())
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// credentialsError hides its cause from [errors.As], so that an answer from STS is not taken for Route 53's.
type credentialsError struct{ err error }

func (e credentialsError) Error() string {
	return fmt.Sprintf("cannot get AWS credentials: %s; set %s and %s, or give the provider's ServiceAccount a role that trusts it", cause(e.err), envKeyID, envSecret)
}
