//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/test/harness"
)

var benchmarks = map[string]struct {
	run   func(*testing.T, *table)
	place place
}{
	"agent":   {benchAgent, apartAsRoot},
	"azure":   {benchAzure, apart},
	"dns":     {benchDNS, apart},
	"gateway": {benchGateway, apart},
	"hub":     {benchHub, apart},
	"tunnel":  {benchTunnel, inLab},
}

// A place is where a benchmark runs.
type place int

const (
	// apart is in user, network, PID and mount namespaces of its own.
	apart place = iota
	// apartAsRoot has no user namespace, in which nft could not send a large ruleset.
	apartAsRoot
	inLab
)

var chosen = flag.String("name", "", "the benchmark to run")

// root is the repository, from the directory in which go test runs this package.
const root = "../.."

// isolated is set in the environment of the process that runs in the network namespace.
const isolated = "SKEIN_BENCH_ISOLATED"

func TestMain(m *testing.M) {
	flag.Parse()
	benchmark, ok := benchmarks[*chosen]
	switch {
	case !ok:
		fmt.Fprintf(os.Stderr, "there is no benchmark %q; run make bench BENCH=%s\n", *chosen, strings.Join(slices.Sorted(maps.Keys(benchmarks)), "|"))
		os.Exit(2)
	case benchmark.place == inLab:
		harness.Main(m)
	case os.Getenv(isolated) != "":
		m.Run()
	default:
		if !isolate(benchmark.place) {
			os.Exit(1)
		}
	}
}

// isolate runs this program again in namespaces of its own, and reports whether it passed.
func isolate(where place) bool {
	self := exec.Command("/proc/self/exe", os.Args[1:]...)
	self.Env, self.Stdout, self.Stderr = append(os.Environ(), isolated+"=1"), os.Stdout, os.Stderr
	// In a PID namespace of its own, no server outlives an interrupted run.
	self.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	fix := "this one takes root"
	if where == apart {
		self.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		self.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		self.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
		fix = "allow unprivileged user namespaces, as the lab needs too"
	}
	err := self.Run()
	if self.ProcessState == nil {
		fmt.Fprintf(os.Stderr, "make the benchmark's namespaces: %v; %s\n", err, fix)
	}
	return err == nil
}

func TestBench(t *testing.T) {
	benchmark := benchmarks[*chosen]
	if benchmark.place != inLab {
		furnish(t)
	}
	var results table
	benchmark.run(t, &results)
	testenv.Must(t, results.print(os.Stdout))
	testenv.Must(t, results.save(resultsPath(*chosen)))
	for _, r := range results {
		if r.Met != nil && !*r.Met {
			t.Errorf("%s: %v %s misses the goal %s", r.Name, r.Value, r.Unit, r.Goal)
		}
	}
}

func resultsPath(name string) string { return filepath.Join(root, "out", "bench", name+".json") }

// furnish readies new namespaces.
func furnish(t *testing.T) {
	testenv.Must(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")) // so that no mount reaches the host
	testenv.Must(t, syscall.Mount("proc", "/proc", "proc", syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""))
	// An API server does not start without a default route and an address to advertise.
	for _, args := range []string{"link set lo up", "address add 192.0.2.1/32 dev lo", "route add default dev lo"} {
		if out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "ip"), strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", args, err, out)
		}
	}
}
