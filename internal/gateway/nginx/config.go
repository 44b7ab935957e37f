package nginx

import (
	"embed"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	configFile  = "nginx.conf"
	adminSocket = "admin.sock"
)

//go:embed lua
var luaFiles embed.FS

// Config is what stays the same for as long as one nginx runs.
type Config struct {
	// Binary is the nginx program, and Modules the directory of its dynamic modules.
	Binary, Modules string
	// Dir is where nginx's files go. No other nginx may use it.
	Dir string
	// Address is the IPv4 address to listen on. With IPv6, a loopback address adds ::1, and any other adds all addresses.
	Address netip.Addr
	// Workers is the default of the setting.
	Workers int
	// MemoryMiB is the room for the routing table. Only what is used takes memory.
	MemoryMiB int
	// PlusConfig is a file that nginx.conf includes, if it exists.
	PlusConfig string
	// AccessLog is by default standard output.
	AccessLog *os.File
}

// ImageConfig returns the configuration for Skein's image, with its files in dir.
func ImageConfig(dir string) Config {
	// A node's cores are not the pod's, and each worker takes memory.
	const maxWorkers = 4
	return Config{
		Binary:     "/usr/sbin/nginx",
		Modules:    "/usr/lib/nginx/modules",
		Dir:        dir,
		Address:    netip.IPv4Unspecified(),
		Workers:    min(runtime.GOMAXPROCS(0), maxWorkers),
		MemoryMiB:  64,
		PlusConfig: routing.PlusConfigFile,
	}
}

// prepare replaces what an earlier nginx left in the directory. The relay's socket stays.
func (c Config) prepare() error {
	files, err := os.ReadDir(c.Dir)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	for _, file := range files {
		if name := file.Name(); name == "lua" || filepath.Ext(name) == ".sock" && name != routing.RelaySocket {
			if err := os.RemoveAll(filepath.Join(c.Dir, name)); err != nil {
				return err
			}
		}
	}
	return os.CopyFS(c.Dir, luaFiles)
}

func (c Config) write(text []byte) error {
	return os.WriteFile(filepath.Join(c.Dir, configFile), text, 0o644)
}
