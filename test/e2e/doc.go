// Package e2e tells Skein's quick end-to-end stories, against a running default lab:
//
//	skein lab up
//	skein lab exec -- go test -tags e2e ./test/e2e/...
//
// Read mainjob_test.go first. Package harness holds the words that the stories
// are told in. Each story has a slice and a namespace of its own, and removes
// them. A story that something is refused also shows that the same path works
// where it is allowed, or it would pass on a broken lab.
//
// Stories run in parallel, except those that disturb Skein itself or need it quiet.
package e2e
