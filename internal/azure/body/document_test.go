package body

import (
	"testing"

	"pgregory.net/rapid"
)

func doc(t rapid.TB, text string) Document {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	return d
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" \r\n":                             `{}`,
		"\uFEFF{\"a\":1.0}":                 `{"a":1.0}`,
		`{"b":"<&>", "a":9007199254740993}`: `{"a":9007199254740993,"b":"<&>"}`,
	} {
		if got := string(doc(t, text).Clone().JSON()); got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{`[]`, `null`, `"a"`, `{`, `{} {}`, `{}}`} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("Parse(%q) succeeds", text)
		}
	}
}

func TestPaths(t *testing.T) {
	d := doc(t, `{"tags":{"a.b":"dot","K":"upper","k":"lower"},"list":[{"id":"x"},null],"n":7}`)
	for path, want := range map[string]string{
		`tags["a.b"]`: "dot", `tags['a.b']`: "dot", `tags.K`: "upper", `tags.k`: "lower", `LIST[0].ID`: "x",
		`list[0]`: `{"id":"x"}`, `n`: "7", `list[1]`: "", `list[2]`: "", `n.x`: "", `tags[0]`: "",
	} {
		if _, found, err := d.Get(path); d.Text(path) != want || found != (want != "") || err != nil {
			t.Errorf("%s = %q, %v, %v, want %q", path, d.Text(path), found, err, want)
		}
	}
	for _, path := range []string{``, `a.`, `a..b`, `a[`, `a[-1]`, `a[x]`, `a[0]b`, `a["b]`, `a["\q"]`, `a[99999999999999999999]`} {
		if _, _, err := d.Get(path); err == nil || d.Set(path, 1) == nil {
			t.Errorf("%q passes for a path", path)
		}
	}
}

func TestSet(t *testing.T) {
	const before = `{"List":[1],"n":7}`
	for path, want := range map[string]string{
		`a["b.c"][0].d`: `{"List":[1],"a":{"b.c":[{"d":2}]},"n":7}`,
		`list[0]`:       `{"List":[2],"n":7}`,
		`list[1]`:       `{"List":[1,2],"n":7}`,
		`list[2]`:       before, `list.a`: before, `n.a`: before, `n[0]`: before, `[0]`: before, `a.b[1]`: before, `list[1][1]`: before,
	} {
		d := doc(t, before)
		if err := d.Set(path, 2); string(d.JSON()) != want || (err != nil) != (want == before) {
			t.Errorf("Set(%s) gives %s, %v, want %s", path, d.JSON(), err, want)
		}
	}
}

// Replay a failure of any property in this package with -rapid.seed.
func TestAnyKeyHasAPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, path := Document{}, join(join("", rapid.String().Draw(t, "outer")), rapid.String().Draw(t, "inner"))
		if err := d.Set(path, "v"); err != nil || d.Text(path) != "v" || Differences(d, nil)[0] != path {
			t.Fatalf("Set(%s) gives %s, %v", path, d.JSON(), err)
		}
	})
}
