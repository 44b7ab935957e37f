//go:build linux

// Package child runs this program again, in new namespaces and in a role.
//
// Go cannot fork, so that is the only way for it to become the first process
// of a PID namespace. The parent sends the child its orders as JSON on standard
// input, and the child says on descriptor 3 whether it came up.
package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Command is the hidden subcommand of `skein lab` that takes a role.
const Command = "internal"

const success = "ok"

// A Process is a child, as its parent sees it.
type Process struct {
	*os.Process
	orders io.WriteCloser
	answer *os.File
	exited chan struct{}
}

// Start starts a child in a session of its own and in the new namespaces that
// cloneFlags ask for. Its output goes to the end of the file log, and it gets
// extra as descriptors 4 and up. It does nothing until Order is called.
func Start(role string, cloneFlags uintptr, log string, extra ...*os.File) (*Process, error) {
	out, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	answer, answerer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer answerer.Close()

	cmd := &exec.Cmd{
		Path:        "/proc/self/exe", // still this program after a build has replaced its file
		Args:        []string{"skein", "lab", Command, role},
		Env:         []string{},
		Dir:         "/",
		Stdout:      out,
		Stderr:      out,
		ExtraFiles:  append([]*os.File{answerer}, extra...),
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: cloneFlags, Setsid: true},
	}
	orders, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	p := &Process{Process: cmd.Process, orders: orders, answer: answer, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a child ends by being killed; other ends are in its log
		close(p.exited)
	}()
	return p, nil
}

// Order sends the child its orders, and waits for its answer.
func Order[T any](ctx context.Context, p *Process, orders T) error {
	defer p.answer.Close()
	defer context.AfterFunc(ctx, func() { p.answer.Close() })()
	sendErr := errors.Join(json.NewEncoder(p.orders).Encode(orders), p.orders.Close())
	answer, _ := io.ReadAll(p.answer)
	switch {
	case string(answer) == success:
		return nil
	case len(answer) > 0:
		return errors.New(string(answer))
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errors.Join(errors.New("its process ended without a word"), sendErr)
}

// Exited is closed when the child has gone. If it was the first process of a
// PID namespace, so has every other process there.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop kills the child and waits until it has gone.
func (p *Process) Stop() {
	_ = p.Kill() // it may have gone already
	<-p.exited
	p.answer.Close()
}

// Serve is the child's side. It reads the orders and calls run, which calls
// ready once it is up. If run returns before that, its result is the answer.
func Serve[T any](run func(orders T, ready func()) error) error {
	if os.Getpid() != 1 {
		return errors.New("the lab runs this command by itself; use `skein lab up`")
	}
	syscall.CloseOnExec(3)
	answer := os.NewFile(3, "answer")
	say := func(text string) {
		_, _ = answer.WriteString(text) // fails if already said, or if the parent has gone
		answer.Close()
	}

	var orders T
	if err := json.NewDecoder(os.Stdin).Decode(&orders); err != nil {
		return fmt.Errorf("read orders: %w", err)
	}
	if err := run(orders, func() { say(success) }); err != nil {
		say(err.Error())
		return err
	}
	say(success)
	return nil
}
