// Package faults tells the stories that break a running default lab, and show
// what Skein survives. `make stories` runs them all; to run one:
//
//	skein lab exec -- go test -tags stories -v -run TestANodeReboots ./test/stories/faults
//
// Each leaves the lab as it found it, and ends by waiting until it is healthy.
// Those in which a cluster leaves need a lab where no slice lists it by name.
package faults
