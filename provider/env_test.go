package provider

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnEmptyVariableFallsBackToItsFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "TOKEN"), []byte("\ufefffrom the file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, value := range map[string]string{"set": " set\n", "from the file": ""} {
		t.Setenv("TOKEN", value)
		if got := lookup(dir, "TOKEN"); got != want {
			t.Errorf("with TOKEN=%q, got %q, want %q", value, got, want)
		}
	}
}
