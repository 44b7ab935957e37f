package search

import (
	"fmt"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// Together these keep a status under the 1.5 MiB that etcd takes, whatever DNS says.
const (
	maxLines   = 1200
	maxName    = 253
	maxMessage = 400
)

// report puts verdicts in a status, and sums them up.
func report(status *v1alpha1.SearchDomainStatus, verdicts []verdict, dnsErr error) (summary string, err error) {
	status.Targets, status.Found, status.Joined, status.Waiting = nil, 0, 0, 0
	var troubled, vanished int
	for _, v := range verdicts {
		status.Targets = append(status.Targets, v.SearchTarget)
		switch v.State {
		case stateVanished:
			vanished++
			continue
		case v1alpha1.TargetAwaitingApproval:
			status.Waiting++
		case v1alpha1.TargetJoined, stateAsking, v1alpha1.TargetJoining, stateLeaving:
		default:
			troubled++
		}
		status.Found++
		if v.member {
			status.Joined++
		}
	}
	if dnsErr != nil {
		return "", kube.Waitf("DNSFailed", "%s; joined clusters stay, and the search goes on", printable(dnsErr.Error(), maxMessage))
	}
	summary = fmt.Sprintf("%d found, %d joined, %d awaiting approval", status.Found, status.Joined, status.Waiting)
	if status.Found == 0 {
		summary = "the domain has no PTR records"
	}
	if troubled > 0 {
		summary += fmt.Sprintf("; %d with a problem, which status.targets names", troubled)
	}
	if vanished > 0 {
		summary += fmt.Sprintf("; %d no longer in DNS, and still joined", vanished)
	}
	return summary, nil
}

// printable makes text from DNS safe for a terminal or a page, and no longer than limit even as JSON.
func printable(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case r < ' ' || r > '~' || strings.ContainsRune(`<>&\`, r):
			return '?'
		}
		return r
	}, text)
	if len(text) > limit {
		return text[:limit-len("...")] + "..."
	}
	return text
}
