package provider

import (
	"os"
	"path/filepath"
	"strings"
)

// EnvEndpoint is the variable that replaces the address of a service's HTTP API.
const EnvEndpoint = "SKEIN_PROVIDER_ENDPOINT"

// settingsDir is where a secret store's injector may put a file for each variable.
const settingsDir = "/var/run/configs/provider"

// Getenv returns one of an integration's variables, without the space around it.
// If that is empty, it returns the file of that name in /var/run/configs/provider.
func Getenv(name string) string { return lookup(settingsDir, name) }

func lookup(dir, name string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value
	}
	text, _ := os.ReadFile(filepath.Join(dir, name)) // the caller reports a missing setting
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
}
