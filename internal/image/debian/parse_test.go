package debian

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestVersionsSortAsPolicySays(t *testing.T) {
	ascending := []string{
		"1.0~~", "1.0~~a", "1.0~", "1.0", "1.0-1~deb13u1", "1.0-1", "1.0-1+b1", "1.0-1+deb13u9", "1.0-1+deb13u10",
		"1.0a", "1.0+dfsg", "1.0.1", "1.9", "1.010", "1.99999999999999999999999", "1:0.1",
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got, want := compareVersions(a, b), cmp.Compare(i, j); got != want {
				t.Errorf("compareVersions(%q, %q) = %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestVersionOrderIsTotal(t *testing.T) {
	version := rapid.StringMatching(`([01]:)?[01][01a~.+]{0,4}(-[01a~]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := version.Draw(t, "a"), version.Draw(t, "b"), version.Draw(t, "c")
		if compareVersions(a, b) != -compareVersions(b, a) {
			t.Fatal("not antisymmetric")
		}
		if compareVersions(a, b) <= 0 && compareVersions(b, c) <= 0 && compareVersions(a, c) > 0 {
			t.Fatal("not transitive")
		}
	})
}

func TestParagraphsRoundTrip(t *testing.T) {
	fields := rapid.MapOfN(rapid.StringMatching(`[A-Z][-a-z]{0,6}`), rapid.StringMatching(`([a-z:]+( [a-z]+)?)?(\n[a-z:.]+){0,2}`), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(fields, 1, 4).Draw(t, "paragraphs")
		var text strings.Builder
		for _, p := range want {
			text.WriteString("\n")
			for name, value := range p {
				fmt.Fprintf(&text, "%s: %s\n", name, strings.ReplaceAll(value, "\n", "\n "))
			}
		}
		var got []map[string]string
		if err := readParagraphs(strings.NewReader(text.String()), func(p paragraph) { got = append(got, p) }); err != nil {
			t.Fatal(err)
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestACutPackageIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 2, 2).Draw(t, "data")
		deb := ar(member{"control.tar", rapid.SliceOf(rapid.Byte()).Draw(t, "control")}, member{"data.tar", data})
		if _, got, err := dataMember(deb); err != nil || string(got) != string(data) {
			t.Fatalf("whole: got %q, %v", got, err)
		}
		if _, _, err := dataMember(deb[:rapid.IntRange(0, len(deb)-1).Draw(t, "length")]); err == nil {
			t.Fatal("cut: got no error")
		}
	})
}

func TestResolve(t *testing.T) {
	const packages = `
Package: app
Pre-Depends: libc (>= 2)
Depends: mail-agent | postfix, debconf | debconf-2.0, lib:any

Package: libc
Depends: lib

Package: lib
Depends: libc

Package: postfix

Package: exim
Provides: mail-agent (= 1), smtp

Package: debconf

Package: client
Depends: smtp

Package: broken
Depends: ghost
`
	x := newIndex()
	if err := x.read(strings.NewReader(packages), "debian"); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ name, want, without, result string }{
		{"a cycle ends", "lib", "", "lib libc"},
		{"a real package beats a virtual one", "app", "", "app debconf lib libc postfix"},
		{"a choice that is already met adds nothing", "app exim", "", "app debconf exim lib libc"},
		{"any choice that is left out meets the need", "app", "debconf-2.0 postfix", "app lib libc"},
		{"what is asked for is never left out", "debconf", "debconf", "debconf"},
		{"a virtual package finds its provider", "client", "", "client exim"},
		{"a missing package is named", "ghost", "", "no package ghost in Debian trixie"},
		{"a missing dependency is named", "broken", "", "broken needs ghost, which Debian trixie does not have"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pkgs, err := x.resolve(strings.Fields(tc.want), strings.Fields(tc.without))
			var got []string
			for _, p := range pkgs {
				got = append(got, p.Name)
			}
			if err != nil {
				got = []string{err.Error()}
			}
			if strings.Join(got, " ") != tc.result {
				t.Errorf("got %q, want %q", got, tc.result)
			}
		})
	}
}
