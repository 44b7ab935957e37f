package node

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
)

func openText(t *testing.T, text string) (*disk, error) {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "node.json"), []byte(text), 0o600))
	d, _, err := openDisk(dir)
	return d, err
}

func TestKeysAreMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	d, first, err := openDisk(dir)
	testenv.Must(t, err)
	_, second, err := openDisk(dir)
	testenv.Must(t, err)
	info, err := os.Stat(d.path)
	testenv.Must(t, err)
	if len(first) == 0 || !maps.Equal(first, second) || info.Mode().Perm() != 0o600 {
		t.Errorf("%d keys, equal %v, mode %v", len(first), maps.Equal(first, second), info.Mode())
	}
}

func TestFormatOneOpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/node-v1.json")
	testenv.Must(t, err)
	d, err := openText(t, string(text))
	testenv.Must(t, err)
	if want := strings.TrimSpace(string(text)); string(d.saved) != want {
		t.Errorf("it was saved again as\n%s", d.saved)
	}
}

func TestAFileThatCannotBeReadIsNotReplaced(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 1, "keys": {"0": "sec`:      "damaged",
		`{"version": 1, "keys": {"0": "short"}}`: "no valid key",
		`{"version": 2, "keys": {}}`:             "format 2",
	} {
		if _, err := openText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
