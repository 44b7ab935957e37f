// Package base says what is in Skein's image besides skeind. It stands apart
// from package image so that tests can unpack the same files and run the very
// nginx that ships.
package base

import (
	"slices"

	"github.com/skein-project/skein/internal/image/debian"
)

// Path is the PATH of every image that Skein builds.
const Path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// User is the user and group that skeind runs as, unless a pod says otherwise.
const User = "65532:65532"

// Root returns nginx with its Lua module, nft and the CA bundle. It has no shell.
func Root() debian.Root {
	return debian.Root{
		Packages: []string{
			"nginx", "libnginx-mod-http-lua", "libnginx-mod-http-ndk", "lua-resty-core", "lua-resty-lrucache", "lua-cjson",
			"nftables", "netbase", "ca-certificates",
		},
		Without: []string{"iproute2"}, // for nginx's install script
		Omit:    []string{"etc/init.d", "etc/logrotate.d", "etc/ufw", "etc/nginx/sites-*", "usr/lib/*/lua/5.[2-9]", "usr/lib/*/liblua5.[2-9]*"},
		Files:   Files(),
	}
}

// Files returns what every root needs and no package has, followed by more.
func Files(more ...debian.File) []debian.File {
	return slices.Concat([]debian.File{
		{Path: "etc/passwd", Content: "root:x:0:0:root:/root:/bin/sh\n" +
			"skein:x:65532:65532:skein:/nonexistent:/usr/sbin/nologin\n" +
			"nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"},
		{Path: "etc/group", Content: "root:x:0:\nskein:x:65532:\nnogroup:x:65534:\n"},
		{Path: "etc/nsswitch.conf", Content: "passwd: files\ngroup: files\nhosts: files dns\n"},
		{Path: "var/run", Link: "/run"},
	}, more)
}
