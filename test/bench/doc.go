// Package bench measures Skein beside its baselines; `make bench BENCH=NAME` runs one benchmark.
// docs/performance.md has the methods and the figures.
//
// A benchmark is a function that fills a table, listed in main_test.go, in files that start
// with its name. It runs in a network namespace of its own, so it may listen on any port and
// can reach nothing else. The tunnel benchmark alone runs on the lab's network.
package bench
