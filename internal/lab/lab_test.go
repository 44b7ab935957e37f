//go:build linux

package lab

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/lab/toolbox"
)

func TestParseTopology(t *testing.T) {
	for _, tc := range []struct{ name, in, want string }{
		{"the default", DefaultClusters, DefaultClusters},
		{"one node unless told", "a, us-east:3", "a:1,us-east:3"},
		{"an empty name", "east,", `"" cannot name a cluster`},
		{"a name too long for an interface", "northnortheast", "up to 12"},
		{"no nodes", "east:0", "from 1 to 32"},
		{"not a number", "east:two", `cannot have "two" nodes`},
		{"a cluster twice", "east,east", "would be used twice"},
		{"a cluster named as a node", "east:1,east-1", "east-1 would be used twice"},
		{"a cluster named as the name server", "dns", "dns would be used twice"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			top, err := parseTopology(tc.in)
			if got := fmt.Sprint(top, err); !strings.Contains(got, tc.want) {
				t.Errorf("parseTopology(%q) = %s, want %s", tc.in, got, tc.want)
			}
		})
	}
}

func TestOnlyTheLastOfThreeOrMoreLacksNRI(t *testing.T) {
	for in, want := range map[string]string{"a": "[true]", "a,b": "[true true]", "a,b,c": "[true true false]"} {
		top, _ := parseTopology(in)
		var got []bool
		for _, c := range top {
			got = append(got, c.NRI)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s has NRI %v, want %s", in, got, want)
		}
	}
}

func TestEveryTopologyFitsTheNetwork(t *testing.T) {
	names := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-c][a-z0-9]{0,11}`), 1, maxClusters, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var items []string
		for _, name := range names.Draw(t, "names") {
			items = append(items, fmt.Sprintf("%s:%d", name, rapid.IntRange(1, maxNodes).Draw(t, "nodes")))
		}
		text := strings.Join(items, ",")
		top, err := parseTopology(text)
		if err != nil || top.String() != text {
			t.Fatalf("got %s, %v", top, err)
		}
		taken := map[netip.Addr]bool{router.Addr(): true}
		for name, m := range (&Lab{name: "test"}).newBlueprint(top, &toolbox.Box{}, nil).Machines {
			if addr := m.Address.Addr(); len(name) > 15 || taken[addr] || !router.Contains(addr) {
				t.Fatalf("machine %s at %s", name, addr)
			}
			taken[m.Address.Addr()] = true
		}
	})
}

func TestCheckCapacity(t *testing.T) {
	top, _ := parseTopology(DefaultClusters)
	for _, tc := range []struct {
		name string
		have capacity
		want string
	}{
		{"a stock 8 GB machine will do", capacity{7000, 20000, 128}, "<nil>"},
		{"what is not known is not held against it", capacity{}, "<nil>"},
		{"little memory", capacity{memoryMB: 2000}, "MB of memory and 2000 MB is free"},
		{"a full disk", capacity{diskMB: 1}, "in /var/lib"},
		{"a low inotify limit", capacity{inotifyInstances: 64}, "sysctl fs.inotify.max_user_instances=1024"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := fmt.Sprint(checkCapacity(top, tc.have)); !strings.Contains(got, tc.want) {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestBridgeFor(t *testing.T) {
	west := newCluster("west", 2, 2)
	for _, tc := range []struct {
		name string
		cut  map[string]bool
		want string
	}{
		{"another's cut changes nothing", map[string]bool{"west-2": true, "east": true}, Bridge},
		{"a node that is cut is alone", map[string]bool{"west-1": true}, ""},
		{"a cluster that is cut keeps together", map[string]bool{"west": true}, "island2"},
		{"a node's cut holds inside its cluster's", map[string]bool{"west": true, "west-1": true}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := bridgeFor(west, "west-1", tc.cut); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestEveryTemplateRenders(t *testing.T) {
	c := newCluster("east", 1, 2)
	files, _ := configFiles.ReadDir("config")
	for _, f := range files {
		if _, err := new(blueprint).facts(c, c.Nodes[0]).render(f.Name()); err != nil {
			t.Error(err)
		}
	}
}
