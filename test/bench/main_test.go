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
)

var benchmarks = map[string]func(*testing.T, *table){
	"azure":   benchAzure,
	"dns":     benchDNS,
	"gateway": benchGateway,
	"hub":     benchHub,
}

var chosen = flag.String("name", "", "the benchmark to run")

// root is the repository, from the directory in which go test runs this package.
const root = "../.."

// isolated is set in the environment of the process that runs in the network namespace.
const isolated = "SKEIN_BENCH_ISOLATED"

func TestMain(m *testing.M) {
	flag.Parse()
	if benchmarks[*chosen] == nil {
		fmt.Fprintf(os.Stderr, "there is no benchmark %q; run make bench BENCH=%s\n", *chosen, strings.Join(slices.Sorted(maps.Keys(benchmarks)), "|"))
		os.Exit(2)
	}
	if os.Getenv(isolated) != "" {
		os.Exit(m.Run())
	}
	self := exec.Command("/proc/self/exe", os.Args[1:]...)
	self.Env, self.Stdout, self.Stderr = append(os.Environ(), isolated+"=1"), os.Stdout, os.Stderr
	// In a PID namespace of its own, no server outlives an interrupted run.
	self.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := self.Run(); err != nil {
		if self.ProcessState == nil {
			fmt.Fprintf(os.Stderr, "make the benchmark's namespaces: %v; allow unprivileged user namespaces, as the lab needs too\n", err)
		}
		os.Exit(1)
	}
}

func TestBench(t *testing.T) {
	testenv.Must(t, syscall.Mount("proc", "/proc", "proc", syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""))
	// An API server does not start without a default route and an address to advertise.
	for _, args := range []string{"link set lo up", "address add 192.0.2.1/32 dev lo", "route add default dev lo"} {
		if out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "ip"), strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", args, err, out)
		}
	}
	var results table
	benchmarks[*chosen](t, &results)
	testenv.Must(t, results.print(os.Stdout))
	testenv.Must(t, results.save(filepath.Join(root, "out", "bench", *chosen+".json")))
	for _, r := range results {
		if r.Met != nil && !*r.Met {
			t.Errorf("%s: %v %s misses the goal %s", r.Name, r.Value, r.Unit, r.Goal)
		}
	}
}
