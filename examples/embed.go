// Package examples embeds the example manifests, so that `skein demo` applies
// the very files that people read.
package examples

import "embed"

// Files holds shop/*.yaml.
//
//go:embed shop/*.yaml
var Files embed.FS
