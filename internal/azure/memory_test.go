package azure

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/internal/azure/arm"
)

func TestReadsAreSpreadOverTheInterval(t *testing.T) {
	const interval, objects = 10 * time.Minute, 2000
	now := time.Unix(1_800_000_123, 0)
	perMinute := make([]int, 10)
	for i := range objects {
		uid := types.UID(fmt.Sprintf("%08x-0000-4000-8000-000000000000", i))
		first := nextRead(uid, interval, now)
		perMinute[(first.Sub(now)-1)/time.Minute]++
		if second := nextRead(uid, interval, first); second.Sub(first) != interval {
			t.Fatalf("reads at %v and %v", first, second)
		}
	}
	if slices.Max(perMinute) > 3*objects/20 {
		t.Errorf("the minutes have %v reads", perMinute)
	}
}

func TestAMessageShowsNoSecret(t *testing.T) {
	refusal := &arm.Error{Code: "Bad", Message: `neither 'hunter2 swordfish' nor "tab\there" will do`}
	got := explain(refusal, []string{"hunter2\r\n  swordfish\n", "tab\there", ""}, 0).Message
	if want := `Bad: neither '[secret] [secret]' nor "[secret]" will do`; got != want {
		t.Errorf("got %s", got)
	}
}
