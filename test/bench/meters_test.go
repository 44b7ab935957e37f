//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/discovery"

	"github.com/skein-project/skein/internal/testenv"
)

// process is a running program, by its ID.
type process int

// cpu returns the time that the process's threads have spent running. Go keeps its threads, so none is missed.
func (p process) cpu(t *testing.T) (total time.Duration) {
	t.Helper()
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", p))
	testenv.Must(t, err)
	for _, thread := range threads {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", p, thread.Name()))
		testenv.Must(t, err)
		var ran time.Duration
		_, err = fmt.Sscan(string(text), &ran)
		testenv.Must(t, err)
		total += ran
	}
	return total
}

// childrenCPU returns the time that the process's ended children spent running, to the nearest 10 ms.
func (p process) childrenCPU(t *testing.T) time.Duration {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p))
	testenv.Must(t, err)
	_, rest, _ := strings.Cut(string(text), ") ")
	fields := strings.Fields(rest) // from the third of proc_pid_stat(5)
	var user, system int
	_, err = fmt.Sscan(fields[16-3]+" "+fields[17-3], &user, &system)
	testenv.Must(t, err)
	return time.Duration(user+system) * 10 * time.Millisecond
}

// peakMegabytes returns the most memory that the process has had resident.
func (p process) peakMegabytes(t *testing.T) float64 {
	t.Helper()
	return p.megabytes(t, "status", "VmHWM")
}

// proportionalMegabytes returns the memory of the process and its descendants, with each shared
// page divided among its users (PSS), and how much of that is pages of files.
func (p process) proportionalMegabytes(t *testing.T) (total, files float64) {
	t.Helper()
	total, files = p.megabytes(t, "smaps_rollup", "Pss"), p.megabytes(t, "smaps_rollup", "Pss_File")
	statuses, err := filepath.Glob("/proc/[0-9]*/status")
	testenv.Must(t, err)
	for _, path := range statuses {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), fmt.Sprintf("\nPPid:\t%d\n", p)) {
			var child process
			_, err := fmt.Sscanf(path, "/proc/%d/status", &child)
			testenv.Must(t, err)
			childTotal, childFiles := child.proportionalMegabytes(t)
			total, files = total+childTotal, files+childFiles
		}
	}
	return total, files
}

// megabytes reads a size from one of the process's files in /proc.
func (p process) megabytes(t *testing.T, file, field string) float64 {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	testenv.Must(t, err)
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	testenv.Must(t, err)
	return kibibytes * 1024 / 1e6
}

func metrics(t *testing.T, server *testenv.Cluster) string {
	t.Helper()
	c, err := discovery.NewDiscoveryClientForConfig(server.Config)
	testenv.Must(t, err)
	text, err := c.RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	testenv.Must(t, err)
	return string(text)
}

// serverCPU returns the time that an API server has spent running.
func serverCPU(t *testing.T, server *testenv.Cluster) time.Duration {
	t.Helper()
	_, rest, _ := strings.Cut(metrics(t, server), "\nprocess_cpu_seconds_total ")
	var seconds float64
	_, err := fmt.Sscan(rest, &seconds)
	testenv.Must(t, err)
	return time.Duration(seconds * float64(time.Second))
}

// writes counts requests to write, refused ones too, by verb, resource and status code.
type writes map[string]int

var requestCount = regexp.MustCompile(`^apiserver_request_total\{code="(\d+)".*,resource="(\w+)".*,subresource="(\w*)",verb="(\w+)".*\} (\S+)`)

// countWrites reads an API server's own count of the writes to all but Leases.
func countWrites(t *testing.T, server *testenv.Cluster) writes {
	t.Helper()
	counts := writes{}
	for line := range strings.Lines(metrics(t, server)) {
		m := requestCount.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		code, resource, subresource, verb := m[1], m[2], m[3], m[4]
		if resource != "leases" && !slices.Contains([]string{"GET", "LIST", "WATCH"}, verb) {
			n, err := strconv.ParseFloat(m[5], 64)
			testenv.Must(t, err)
			counts[verb+" "+strings.TrimSuffix(resource+"/"+subresource, "/")+" "+code] += int(n)
		}
	}
	if len(counts) == 0 {
		t.Fatal("the API server's metrics show no write at all; has apiserver_request_total changed?")
	}
	return counts
}

func (w writes) since(earlier writes) writes {
	more := writes{}
	for what, n := range w {
		if n > earlier[what] {
			more[what] = n - earlier[what]
		}
	}
	return more
}

func (w writes) total() (n int) {
	for _, count := range w {
		n += count
	}
	return n
}

// awaitQuiet waits until a second passes with no write but to Leases.
func awaitQuiet(t *testing.T, server *testenv.Cluster) {
	t.Helper()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	last := countWrites(t, server)
	testenv.Await(t, func() error {
		<-tick.C
		before := last
		if last = countWrites(t, server); last.total() > before.total() {
			return fmt.Errorf("writes go on: %v", last.since(before))
		}
		return nil
	})
}
