package toolbox

import "github.com/skein-project/skein/internal/image/debian"

// powerDNSTool has a root of its own, since only tests need it.
func (b *Box) powerDNSTool() tool {
	root := debian.Root{Packages: []string{"pdns-server", "pdns-backend-lmdb"}}
	server := program{name: "pdns_server", command: `$root/usr/sbin/pdns_server --module-dir="$lib/pdns"`}
	return b.hostTool("powerdns", "PowerDNS", root, []program{server}, Test)
}
