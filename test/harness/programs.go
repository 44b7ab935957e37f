//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skein-project/skein/internal/image"
	"github.com/skein-project/skein/internal/image/base"
)

// PushProgram makes an image of a program in the lab's registry, and returns its reference.
func (l *Lab) PushProgram(name, program string) string {
	l.t.Helper()
	archive := filepath.Join(l.t.TempDir(), "image.tar")
	builder := image.Builder{Arch: runtime.GOARCH}
	l.Must(builder.Build(l.ctx, image.Spec{Name: name, Program: program, Entrypoint: "/" + filepath.Base(program), User: base.User}, archive))
	ref, err := image.Push(l.ctx, archive, "localhost:5000/"+name+":dev", true)
	l.Must(err)
	return fmt.Sprint(ref)
}

// background runs a program on the lab's network until the story ends. What it printed is shown if the story fails.
func (l *Lab) background(command ...string) {
	l.t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(l.ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &out, &out
	l.Must(cmd.Start())
	l.Finally(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended already, and being killed is no failure
		if l.t.Failed() {
			l.t.Logf("$ %s\n%s", strings.Join(command, " "), out.String())
		}
	})
}
