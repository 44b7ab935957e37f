package routing

import (
	"slices"
	"testing"
)

func TestSortForStore(t *testing.T) {
	narrow, wild, wide := Site{80, AnyHost, "a.test"}, Site{80, AnyHost, "*.shop.test"}, Site{80, AnyHost, AnyHost}
	own := Site{80, "*.test", "*.test"}
	want := []string{
		SecretKey("users", "Secret", "shop", "staff"), BackendKey("Service", "shop", "web", 80, false),
		own.StreamKey(TLS), own.PrefixKey("/"), own.Key(), ListenerKey(80, "*.test"),
		narrow.PrefixKey("/"), narrow.Key(),
		wild.PrefixKey("/"), wild.Key(),
		wide.ExactKey("/"), wide.RegexKey(), wide.PrefixKey("/admin/a b"), wide.PrefixKey("/admin"), wide.PrefixKey("/"), wide.Key(),
		ListenerKey(80, AnyHost), GatewayKey,
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	if SortForStore(got); !slices.Equal(got, want) {
		t.Errorf("the order is\n%q, want\n%q", got, want)
	}
}
