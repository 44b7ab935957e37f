// Package e2e tells Skein's end-to-end stories, against a running default lab:
//
//	skein lab up
//	skein lab exec -- go test -tags e2e ./test/e2e/...
//
// Read mainjob_test.go first. The files named harness_* hold the words that the
// stories are told in. Await polls to a deadline and then prints what it last
// saw; Must tries once; nothing sleeps. Each story has a slice and a namespace
// of its own, and removes them. A story that something is refused also shows
// that the same path works where it is allowed, or it would pass on a broken lab.
//
// Stories run in parallel, except those that disturb Skein itself.
package e2e
