// Package skein embeds the Helm chart, the only source of Skein's manifests.
package skein

import "embed"

// Files holds the chart, with Chart.yaml at its root.
//
//go:embed Chart.yaml values.yaml values.schema.json all:templates files
var Files embed.FS
