package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

func openText(t *testing.T, text string) (*disk, error) {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "node.json"), []byte(text), 0o600))
	return openDisk(dir)
}

func TestKeysAreMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	d, err := openDisk(dir)
	testenv.Must(t, err)
	again, err := openDisk(dir)
	testenv.Must(t, err)
	info, err := os.Stat(d.path)
	testenv.Must(t, err)
	if keys := d.publicKeys(); keys[0] == keys[1] || keys != again.publicKeys() || info.Mode().Perm() != 0o600 {
		t.Errorf("got keys %v and then %v, with mode %v", keys, again.publicKeys(), info.Mode())
	}
}

func TestARotationReplacesOneLanesKeyOnce(t *testing.T) {
	dir := t.TempDir()
	var keys []laneKeys
	for _, rotation := range []string{"", "first", "first", "", "second"} {
		d, err := openDisk(dir)
		testenv.Must(t, err)
		testenv.Must(t, d.rotate([]v1alpha1.GatewayNode{{Lane: 0}, {Lane: 1, Rotation: rotation}}))
		testenv.Must(t, d.save())
		keys = append(keys, d.publicKeys())
	}
	if distinct := slices.Compact(slices.Clone(keys)); len(distinct) != 3 || keys[1] != keys[3] || keys[0][0] != keys[4][0] {
		t.Errorf("the keys were %v", keys)
	}
}

func TestFormatOneOpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/node-v1.json")
	testenv.Must(t, err)
	d, err := openText(t, string(text))
	testenv.Must(t, err)
	// The file has a key for lane 0 only, and gains one for lane 1.
	if strings.Replace(string(d.saved), fmt.Sprintf(",\n    \"1\": %q", d.Keys[1]), "", 1) != strings.TrimSpace(string(text)) {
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
