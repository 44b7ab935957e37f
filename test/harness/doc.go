// Package harness holds the words that the stories in test/e2e and
// test/stories/faults are told in. It works only under `skein lab exec`.
//
// Await polls to a deadline and then prints what it last saw; Must tries once;
// nothing sleeps. A word that changes the lab also undoes that when the story ends.
//
// Read lab.go first. slice.go, echo.go and tools.go make what a user would;
// faults.go, network.go and hub.go break things.
package harness
