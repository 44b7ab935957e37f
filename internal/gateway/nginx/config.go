package nginx

import (
	"bytes"
	"embed"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"text/template"
)

const (
	configFile  = "nginx.conf"
	adminSocket = "admin.sock"
)

var (
	//go:embed lua
	luaFiles embed.FS
	//go:embed nginx.conf.tmpl
	configText     string
	configTemplate = template.Must(template.New(configFile).Parse(configText))
)

// Config is everything that nginx.conf depends on, besides the ports. None of it comes from a Gateway or a route.
type Config struct {
	// Binary is the nginx program, and Modules the directory of its dynamic modules.
	Binary, Modules string
	// Dir is where nginx's files go. No other process may use it.
	Dir string
	// Address is the IPv4 address to listen on.
	Address netip.Addr
	Workers int
	// MemoryMiB is the room for the routing table. Only what is used takes memory.
	MemoryMiB int
}

// ImageConfig returns the configuration for Skein's image, with its files in dir.
func ImageConfig(dir string) Config {
	// A node's cores are not the pod's, and each worker takes memory.
	const maxWorkers = 4
	return Config{
		Binary:    "/usr/sbin/nginx",
		Modules:   "/usr/lib/nginx/modules",
		Dir:       dir,
		Address:   netip.IPv4Unspecified(),
		Workers:   min(runtime.GOMAXPROCS(0), maxWorkers),
		MemoryMiB: 64,
	}
}

func (c Config) render(ports []int32) ([]byte, error) {
	var text bytes.Buffer
	err := configTemplate.Execute(&text, struct {
		Config
		Socket string
		Ports  []int32
	}{c, adminSocket, ports})
	return text.Bytes(), err
}

func (c Config) write(ports []int32) error {
	text, err := c.render(ports)
	if err != nil {
		return fmt.Errorf("render %s: %w", configFile, err)
	}
	return os.WriteFile(filepath.Join(c.Dir, configFile), text, 0o644)
}

// prepare replaces what an earlier nginx left in the directory.
func (c Config) prepare() error {
	for _, name := range []string{adminSocket, "lua"} {
		if err := os.RemoveAll(filepath.Join(c.Dir, name)); err != nil {
			return err
		}
	}
	if err := os.CopyFS(c.Dir, luaFiles); err != nil {
		return err
	}
	return c.write(nil)
}
