package toolbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/image/base"
	"github.com/skein-project/skein/internal/image/debian"
)

func machineRoot() debian.Root {
	return debian.Root{
		Packages: []string{
			"containerd", "runc", "containernetworking-plugins", "etcd-server", "bind9",
			"nftables", "iptables", "conntrack", "iproute2", "mount", "util-linux", "dash", "coreutils",
		},
		Without: []string{"bind9-utils", "dns-root-data", "libpam-runtime", "libpam-modules"},
		Files: base.Files(
			debian.File{Path: "usr/bin/sh", Link: "dash"},
			debian.File{Path: "usr/sbin/iptables", Link: "xtables-nft-multi"},
			debian.File{Path: "usr/sbin/iptables-save", Link: "xtables-nft-multi"},
			debian.File{Path: "usr/sbin/iptables-restore", Link: "xtables-nft-multi"},
			debian.File{Path: "usr/sbin/ip6tables", Link: "xtables-nft-multi"},
			debian.File{Path: "usr/sbin/ip6tables-save", Link: "xtables-nft-multi"},
			debian.File{Path: "usr/sbin/ip6tables-restore", Link: "xtables-nft-multi"},
		),
	}
}

func hostRoot() debian.Root {
	return debian.Root{
		Packages: slices.Concat(base.Root().Packages, []string{"etcd-server", "bind9", "bind9-dnsutils", "curl", "wrk", "tcpdump", "iproute2"}),
		Without:  []string{"bind9-utils", "dns-root-data"},
	}
}

func hostPrograms() []program {
	return []program{
		{name: "curl", command: "$root/usr/bin/curl"},
		{name: "dig", command: "$root/usr/bin/dig"},
		{name: "etcd", command: "$root/usr/bin/etcd"},
		{name: "ip", command: "$root/usr/bin/ip"},
		{name: "named", command: "$root/usr/sbin/named"},
		{name: "nft", command: "$root/usr/sbin/nft"},
		{name: "nginx", command: "$root/usr/sbin/nginx", lua: true},
		{name: "nsupdate", command: "$root/usr/bin/nsupdate"},
		{name: "tcpdump", command: "$root/usr/bin/tcpdump -Z root"}, // the host may have no user tcpdump
		{name: "wrk", command: "$root/usr/bin/wrk", lua: true},
	}
}

func lintRoot() debian.Root { return debian.Root{Packages: []string{"lua-check"}} }

func lintPrograms() []program {
	return []program{{name: "luacheck", command: "$root/usr/bin/lua5.1 $root/usr/bin/luacheck", lua: true}}
}

// rootTool unpacks a root as roots/name.
func (b *Box) rootTool(name, title string, root debian.Root, groups ...Group) tool {
	return tool{
		title:  title,
		groups: groups,
		entry:  b.Cache.Entry("root-"+name, runtime.GOARCH, root.Key()),
		fill:   func(ctx context.Context, dir string) error { return b.Debian.Unpack(ctx, dir, root) },
		links:  map[string]string{"roots/" + name: "."},
	}
}

// hostTool unpacks a root, and offers some of its programs in bin.
func (b *Box) hostTool(name, title string, root debian.Root, programs []program, groups ...Group) tool {
	const dir = "wrappers"
	links := map[string]string{"roots/" + name: "."}
	inputs := []string{runtime.GOARCH, root.Key()}
	for _, p := range programs {
		links["bin/"+p.name] = filepath.Join(dir, p.name)
		inputs = append(inputs, p.name, p.wrapper())
	}
	fill := func(ctx context.Context, into string) error {
		if err := b.Debian.Unpack(ctx, into, root); err != nil {
			return err
		}
		if err := os.Mkdir(filepath.Join(into, dir), 0o755); err != nil {
			return err
		}
		for _, p := range programs {
			if err := os.WriteFile(filepath.Join(into, dir, p.name), []byte(p.wrapper()), 0o755); err != nil {
				return err
			}
		}
		return nil
	}
	return tool{title: title, groups: groups, entry: b.Cache.Entry("root-"+name, inputs...), fill: fill, links: links}
}

// A program is a command of a Debian root that the host can run.
type program struct {
	name    string
	command string // words; $root is the root's directory
	lua     bool   // it loads Lua modules
}

// By GOARCH: Debian's library directory, and the dynamic linker in it.
var (
	multiarch = map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}
	linker    = map[string]string{"amd64": "ld-linux-x86-64.so.2", "arm64": "ld-linux-aarch64.so.1"}
)

// wrapper returns a script that runs the program with its root's own dynamic
// linker and libraries, since the host's C library may be older. Unlike
// LD_LIBRARY_PATH, that does not pass on to what the program starts.
func (p program) wrapper() string {
	var s strings.Builder
	fmt.Fprintf(&s, "#!/bin/sh\nself=$(PATH=/usr/bin:/bin readlink -f \"$0\")\nroot=${self%%/*/*}\nlib=$root/usr/lib/%s\n", multiarch[runtime.GOARCH])
	if p.lua {
		s.WriteString(`export LUA_PATH="$root/usr/share/lua/5.1/?.lua;$root/usr/share/lua/5.1/?/init.lua;$root/usr/share/luajit-2.1/?.lua;${LUA_PATH:-;}"` + "\n")
		s.WriteString(`export LUA_CPATH="$lib/lua/5.1/?.so;${LUA_CPATH:-;}"` + "\n")
	}
	fmt.Fprintf(&s, `exec "$lib/%s" --library-path "$lib" %s "$@"`+"\n", linker[runtime.GOARCH], strings.ReplaceAll(p.command, "$root", `"$root"`))
	return s.String()
}
