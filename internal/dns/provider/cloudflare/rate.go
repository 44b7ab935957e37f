package cloudflare

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/rest"
)

// A user has 1,200 requests in five minutes, and one more blocks all of theirs,
// the dashboard's too, for five minutes. So a provider takes no more than half,
// and stops sooner if Cloudflare says that others have left only the reserve.
const (
	ratePeriod = 5 * time.Minute
	ownCalls   = 600
	reserve    = 30
)

// pause reads a header such as `Ratelimit: "default";r=50;t=30`: 50 requests remain for the next 30 seconds.
func pause(status int, header http.Header) (wait time.Duration) {
	if status == http.StatusTooManyRequests {
		return cmp.Or(rest.RetryAfter(header), ratePeriod)
	}
	for limit := range strings.SplitSeq(strings.Join(header.Values("Ratelimit"), ","), ",") {
		numbers := map[string]uint64{}
		for parameter := range strings.SplitSeq(limit, ";") {
			name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
			if n, err := strconv.ParseUint(value, 10, 32); err == nil {
				numbers[name] = n
			}
		}
		if remaining, ok := numbers["r"]; ok && remaining <= reserve {
			wait = max(wait, time.Duration(numbers["t"])*time.Second)
		}
	}
	return min(wait, ratePeriod)
}
