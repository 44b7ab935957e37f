//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/testenv"
)

const (
	// Rounds of changes alternate with as long a rest, whose CPU time is taken off theirs.
	// Each lasts 5 s, so that it has one of the passes that the agent makes by the clock.
	changeRounds, changesInRound = 2, 100
	changePace                   = 50 * time.Millisecond
)

// nodeSize is how much one node has to know.
type nodeSize struct{ peers, imports, pods int }

// changeCost is that of one endpoint change. Its work is its CPU time in yardsticks.
type changeCost struct{ milliseconds, work float64 }

func benchAgent(t *testing.T, results *table) {
	var tenth, full changeCost
	if !t.Run("tenth", func(t *testing.T) { tenth = measureAgent(t, results, nodeSize{peers: 10, imports: 500, pods: 25}) }) ||
		!t.Run("full", func(t *testing.T) { full = measureAgent(t, results, nodeSize{peers: 100, imports: 5000, pods: 250}) }) {
		t.FailNow()
	}
	results.judge("an endpoint change: time, full size over a tenth", full.milliseconds/tenth.milliseconds, "times", atMost(2))
	results.judge("an endpoint change: CPU, full size over a tenth", full.work/tenth.work, "times", atMost(2))
}

func measureAgent(t *testing.T, results *table, size nodeSize) changeCost {
	n := startNode(t, size)
	commits := n.watchRuleset(t)
	spent := func(during func()) (cpu, took time.Duration) {
		before, began := n.agent.cpu(t)+n.agent.childrenCPU(t), time.Now()
		during()
		return n.agent.cpu(t) + n.agent.childrenCPU(t) - before, time.Since(began)
	}
	var (
		written, applied             []time.Duration
		busy, busyFor, idle, idleFor time.Duration
	)
	change := func() {
		rest := time.After(changePace)
		endpoints, address := n.movedEndpoint(len(applied))
		began := time.Now()
		testenv.Must(t, n.Update(t.Context(), endpoints))
		written = append(written, time.Since(began))
		awaitAddress(t, commits, address)
		applied = append(applied, time.Since(began))
		<-rest
	}
	stop := yardstick(t)
	for range changeRounds {
		cpu, took := spent(func() {
			for range changesInRound {
				change()
			}
		})
		busy, busyFor = busy+cpu, busyFor+took
		cpu, took = spent(func() { <-time.After(changesInRound * changePace) })
		idle, idleFor = idle+cpu, idleFor+took
	}
	unit := stop()
	idleShare := idle.Seconds() / idleFor.Seconds()
	cpu := (milliseconds(busy) - idleShare*milliseconds(busyFor)) / float64(len(applied))

	at := fmt.Sprintf("%d peers, %d imports, %d pods: ", size.peers, size.imports, size.pods)
	results.note(at+"from the agent's start until it is ready", n.startup.Seconds(), "s")
	results.note(at+"baseline, the API server's write alone, p50", percentile(written, 50), "ms")
	results.note(at+"an endpoint change, until the kernel has it, p50", percentile(applied, 50), "ms")
	results.note(at+"the same, the slowest", percentile(applied, 100), "ms")
	results.note(at+"its CPU, in the agent and nft", cpu, "ms")
	results.note(at+"the agent's CPU, idle", 100*idleShare, "% of a core")
	results.judge(at+"the agent's peak memory", n.agent.peakMegabytes(t), "MB", under(150))
	results.note(at+"the tunnel's peak memory", n.tunnel.peakMegabytes(t), "MB")
	return changeCost{milliseconds: percentile(applied, 50), work: cpu / milliseconds(unit)}
}

// watchRuleset returns a socket on which the kernel tells what each commit has changed in the router's nftables.
func (n *nodeRig) watchRuleset(t *testing.T) *os.File {
	fd := opened(t, n.router(t), func() (int, error) {
		return unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.NETLINK_NETFILTER)
	})
	testenv.Must(t, unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: 1 << (unix.NFNLGRP_NFTABLES - 1)}))
	commits := os.NewFile(uintptr(fd), "nftables")
	t.Cleanup(func() { testenv.Must(t, commits.Close()) })
	return commits
}

// awaitAddress waits for a commit that names an address.
func awaitAddress(t *testing.T, commits *os.File, address netip.Addr) {
	testenv.Must(t, commits.SetReadDeadline(time.Now().Add(time.Minute)))
	for message := make([]byte, 1<<16); ; {
		size, err := commits.Read(message)
		if err != nil {
			t.Fatalf("wait for %s to reach nftables: %v", address, err)
		}
		if bytes.Contains(message[:size], address.AsSlice()) {
			return
		}
	}
}
