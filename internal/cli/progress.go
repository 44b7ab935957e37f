package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progress prints one marked line for each step. It is safe for concurrent use.
type progress struct {
	mu    sync.Mutex
	out   io.Writer
	start time.Time
}

func newProgress(out io.Writer) *progress { return &progress{out: out, start: time.Now()} }

// Begin announces a step that takes long enough for silence to worry.
func (p *progress) Begin(format string, args ...any) { p.line("►", format, args) }

// Done reports something that has become true.
func (p *progress) Done(format string, args ...any) { p.line("✓", format, args) }

// Warn reports something that does not stop the command.
func (p *progress) Warn(format string, args ...any) { p.line("!", format, args) }

func (p *progress) line(mark, format string, args []any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(p.out, "%4.0fs %s %s\n", time.Since(p.start).Seconds(), mark, fmt.Sprintf(format, args...))
}
