package azure_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/azure"
	"github.com/skein-project/skein/internal/testenv"
)

// A write that stayed in status would get its baseline from the next read, which would hide the drift until then.
func TestAConflictDoesNotLoseTheRecordOfAWrite(t *testing.T) {
	cluster := testenv.NewCluster(t)
	var refused atomic.Bool
	cluster.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return conflictOnce{&refused, next} })
	runWithChartRole(t, cluster, azure.Options{Interval: 10_000 * time.Hour, Pace: 100})
	s := newStory(t, cluster, "conflict")
	rg := s.makeGroup()
	s.ready(rg)
	if !refused.Load() || rg.Status.Operation != nil || rg.Status.Signature == "" || s.azure.Count(http.MethodPut, s.group) != 1 {
		t.Errorf("after a conflict (%v) and %d PUTs, the status is %+v", refused.Load(), s.azure.Count(http.MethodPut, s.group), rg.Status)
	}
}

// conflictOnce refuses the first update of a status that has a signature and no operation.
type conflictOnce struct {
	refused *atomic.Bool
	next    http.RoundTripper
}

func (c conflictOnce) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodPut {
		return c.next.RoundTrip(req)
	}
	sent, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	text, _ := io.ReadAll(sent) // from memory
	if bytes.Contains(text, []byte(`"signature":`)) && !bytes.Contains(text, []byte(`"operation":{`)) && !c.refused.Swap(true) {
		return &http.Response{StatusCode: http.StatusConflict, Body: io.NopCloser(strings.NewReader("")), Request: req}, nil
	}
	return c.next.RoundTrip(req)
}
