//go:build bench && linux

package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/testenv"
)

// netns is an open network namespace.
type netns struct {
	router.Namespace
	path string
}

func netnsOf(t *testing.T, p process) netns { return openNetns(t, fmt.Sprintf("/proc/%d/ns/net", p)) }

func openNetns(t *testing.T, path string) netns {
	t.Helper()
	ns, err := router.OpenNamespace(path)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, ns.Close()) })
	return netns{ns, path}
}

// ip runs commands of ip(8), one on each line.
func (n netns) ip(t *testing.T, format string, args ...any) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "ip"), "-batch", "-")
	script := fmt.Sprintf(format, args...)
	var out strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(script+"\n"), &out, &out
	if err := n.Do(cmd.Run); err != nil {
		t.Fatalf("ip: %v: %s\n%s", err, out.String(), script)
	}
}

// opened returns a socket that open makes in a namespace.
func opened[Socket any](t *testing.T, n netns, open func() (Socket, error)) (socket Socket) {
	t.Helper()
	testenv.Must(t, n.Do(func() (err error) {
		socket, err = open()
		return err
	}))
	return socket
}
