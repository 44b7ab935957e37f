//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"
)

var hubWorkers = flag.Int("hub-workers", 100, "the hub benchmark's full size, a multiple of 100; or 10 for the small run alone")

// The shape of a project is the same at every size: two workers and twenty Services for each slice.
var sliceSizes = []int{2, 3, 4, 6, 10}

const (
	servicesPerSlice = 20
	// exportEvery is the pace of the exports whose latency is judged. They do not wait for one another.
	exportEvery = 200 * time.Millisecond
	// idleFor covers two renewals of every Lease.
	idleFor    = 2*renewEvery + time.Second
	podChanges = 50
)

// cost is what one phase of a run took.
type cost struct {
	took, cpu, serverCPU time.Duration
	// yardstick is the CPU time that a fixed job took meanwhile.
	yardstick time.Duration
	writes    writes
}

// hubRun is the outcome at one size.
type hubRun struct {
	joining, exporting, idle, pods cost
	// The orders that joining and exporting made.
	joinOrders, importOrders int
	latency, baseline        []time.Duration
	// atRest says that idle and pods were measured, as they are at the full size only.
	atRest    bool
	megabytes float64
}

func benchHub(t *testing.T, results *table) {
	measure := func(workers int) (run hubRun) {
		if !t.Run(fmt.Sprint(workers, " workers"), func(t *testing.T) { run = runHub(t, workers) }) {
			t.FailNow()
		}
		run.report(results, fmt.Sprint(workers, " workers: "))
		return run
	}
	if *hubWorkers == 10 {
		measure(10)
		return
	}
	tenth := measure(*hubWorkers / 10)
	full := measure(*hubWorkers)

	// At 1, cost grows exactly as the work does. The allowance is for the noise between two runs.
	const ratio = "full / tenth"
	cpu, writes := atMost(1.25), atMost(1.05)
	results.judge("growth of CPU per order, joining", full.joining.workPer(full.joinOrders)/tenth.joining.workPer(tenth.joinOrders), ratio, cpu)
	results.judge("growth of writes per order, joining", full.joining.writesPer(full.joinOrders)/tenth.joining.writesPer(tenth.joinOrders), ratio, writes)
	results.judge("growth of CPU per order, exporting", full.exporting.workPer(full.importOrders)/tenth.exporting.workPer(tenth.importOrders), ratio, cpu)
	results.judge("growth of writes per order, exporting", full.exporting.writesPer(full.importOrders)/tenth.exporting.writesPer(tenth.importOrders), ratio, writes)
}

func runHub(t *testing.T, workers int) (run hubRun) {
	h := startHub(t)
	run.joining = h.measure(t, "joining", func() { run.joinOrders = h.join(t, workers) })
	run.exporting = h.measure(t, "exporting", func() {
		for i := range servicesPerSlice * len(h.slices) {
			s := h.slices[i%len(h.slices)]
			if err := s.export(t.Context(), fmt.Sprint("service-", i), i/len(h.slices)); err != nil {
				t.Fatal(err)
			}
			run.importOrders += len(s.members)
		}
	})
	h.measure(t, "timing exports", func() {
		run.latency = paced(t, 2*workers, func(i int) error {
			return h.slices[i%len(h.slices)].export(t.Context(), fmt.Sprint("timed-", i), i/len(h.slices))
		})
	})
	direct := h.directWriter(t)
	run.baseline = paced(t, 2*workers, direct)

	if workers == *hubWorkers {
		worker := h.attachRealWorker(t)
		awaitQuiet(t, h.Cluster)
		run.idle = h.measure(t, "idle", func() { time.Sleep(idleFor) })
		run.atRest, run.pods = true, h.measure(t, "changing pods", func() {
			for i := range podChanges {
				worker.replacePod(t, i)
			}
		})
	}
	run.megabytes = h.operator.peakMegabytes(t)
	return run
}

// measure runs a phase, and counts what follows from it too.
func (h *hubRig) measure(t *testing.T, name string, phase func()) (c cost) {
	t.Helper()
	writes, server, cpu, start := countWrites(t, h.Cluster), serverCPU(t, h.Cluster), h.operator.cpu(t), time.Now()
	stop := yardstick(t)
	phase()
	c.took, c.yardstick = time.Since(start), stop()
	awaitQuiet(t, h.Cluster)
	c.cpu, c.serverCPU, c.writes = h.operator.cpu(t)-cpu, serverCPU(t, h.Cluster)-server, countWrites(t, h.Cluster).since(writes)
	t.Logf("%s took %.1f s, %.2f s of the operator's CPU, %.2f s of the API server's, and these writes: %v", name, c.took.Seconds(), c.cpu.Seconds(), c.serverCPU.Seconds(), c.writes)
	return c
}

// paced starts n operations on a fixed schedule, and times each from when it was due.
func paced(t *testing.T, n int, operation func(i int) error) []time.Duration {
	t.Helper()
	took, start := make([]time.Duration, n), time.Now()
	inParallel(t, n, func(i int) error {
		due := start.Add(time.Duration(i) * exportEvery)
		time.Sleep(time.Until(due))
		err := operation(i)
		took[i] = time.Since(due)
		return err
	})
	return took
}

func (c cost) cpuPer(orders int) float64    { return milliseconds(c.cpu) / float64(orders) }
func (c cost) workPer(orders int) float64   { return c.cpuPer(orders) / milliseconds(c.yardstick) }
func (c cost) writesPer(orders int) float64 { return float64(c.writes.total()) / float64(orders) }

func (r hubRun) report(results *table, size string) {
	results.note(size+"export to every member's orders, p50", percentile(r.latency, 50), "ms")
	results.judge(size+"export to every member's orders, p99", percentile(r.latency, 99), "ms", under(1000))
	results.note(size+"baseline, the same writes made directly, p50", percentile(r.baseline, 50), "ms")
	results.note(size+"baseline, the same writes made directly, p99", percentile(r.baseline, 99), "ms")
	if r.atRest {
		results.judge(size+"writes but Leases, idle", float64(r.idle.writes.total()), "writes", atMost(0))
		results.judge(fmt.Sprint(size, "writes but Leases, over ", podChanges, " pod changes"), float64(r.pods.writes.total()), "writes", atMost(0))
		results.note(size+"operator's CPU, idle", 100*r.idle.cpu.Seconds()/r.idle.took.Seconds(), "% of a core")
	}
	results.judge(size+"operator's peak memory", r.megabytes, "MB", under(300))
	results.note(size+"time for all to join", r.joining.took.Seconds(), "s")
	results.note(size+"CPU per order, joining", r.joining.cpuPer(r.joinOrders), "ms")
	results.note(size+"baseline, a fixed job beside the joining", 1000*milliseconds(r.joining.yardstick), "µs")
	results.note(size+"writes per order, joining", r.joining.writesPer(r.joinOrders), "writes")
	results.note(size+"CPU per order, exporting", r.exporting.cpuPer(r.importOrders), "ms")
	results.note(size+"baseline, a fixed job beside the exporting", 1000*milliseconds(r.exporting.yardstick), "µs")
	results.note(size+"API server's CPU per order, exporting", milliseconds(r.exporting.serverCPU)/float64(r.importOrders), "ms")
	results.note(size+"writes per order, exporting", r.exporting.writesPer(r.importOrders), "writes")
}
