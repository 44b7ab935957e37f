package solver

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func TestVerdict(t *testing.T) {
	for _, tc := range []struct {
		name          string
		ready         metav1.Condition
		deleted       bool
		final, failed bool
	}{
		{name: "silence is waited for, and then is success"},
		{name: "so is a second integration", ready: kube.ReadyCondition(2, "", kube.Waitf("Pending", ""))},
		{name: "an earlier config's problem does not count", ready: kube.ReadyCondition(1, "", kube.Waitf("NoIntegration", ""))},
		{name: "a problem is told at once", ready: kube.ReadyCondition(2, "", kube.Waitf("Held", "")), final: true, failed: true},
		{name: "so is success", ready: kube.ReadyCondition(2, "", nil), final: true},
		{name: "a record on its way out is waited for, and then is failure", ready: kube.ReadyCondition(2, "", nil), deleted: true, failed: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			rec := &v1alpha1.DNSRecord{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: v1alpha1.DNSRecordStatus{Conditions: []metav1.Condition{tc.ready}}}
			if tc.deleted {
				rec.DeletionTimestamp = new(metav1.Now())
			}
			if final, err := verdict(rec); final != tc.final || (err != nil) != tc.failed {
				t.Errorf("verdict = %v, %v", final, err)
			}
		})
	}
}

func TestACallerIsReadFromThePublishedHeaders(t *testing.T) {
	proxy := frontProxy{userHeaders: []string{"x-absent", "x-user"}, uidHeaders: []string{"X-Uid"}, groupHeaders: []string{"X-Group"}, extraPrefixes: []string{"X-Extra-"}}
	got := proxy.caller(http.Header{
		"X-User": {"ada"}, "X-Uid": {"7"}, "X-Group": {"a", "b,c"}, "X-Extra-Example.test%2fscopes": {"read", "write"}, "X-Remote-Group": {"unpublished"},
	})
	want := caller{name: "ada", uid: "7", groups: []string{"a", "b,c"}, extra: map[string]authorizationv1.ExtraValue{"example.test/scopes": {"read", "write"}}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(caller{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWithNoAggregationLayerNobodyIsTrusted(t *testing.T) {
	if _, err := parseFrontProxy(nil); err == nil || !strings.Contains(err.Error(), "aggregation layer") {
		t.Errorf("the error is %v", err)
	}
}
