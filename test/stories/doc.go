// Package stories holds the tests that start, break and remove a lab of their
// own. They need root, and run with `make stories`.
//
// Each drives the skein command as a user would. Its lab has a name of its own,
// so a lab that is already running is left alone. The stories of what Skein
// survives are in package faults.
package stories
