//go:build linux

// Vm runs a static program as root in an emulated machine with Debian's kernel, for tests that need
// more than the host's kernel has. It is made for `go test -exec`, after `skein lab setup kernel`:
//
//	vm PROGRAM [ARGUMENT]...
//
// It prints the machine's console, and fails unless the program succeeds. The machine has ip and nft,
// no network, and none of the host's files. It needs neither root nor KVM.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/skein-project/skein/internal/lab/toolbox"
)

var serialPort = map[string]string{"amd64": "ttyS0", "arm64": "ttyAMA0"}

func main() {
	runtime.LockOSThread() // QEMU is killed when the thread that started it ends
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "vm:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("name a static program to run")
	}
	root := filepath.Join(toolbox.Dir(), "roots", "guest")
	kernels, _ := filepath.Glob(filepath.Join(root, "boot", "vmlinuz-*"))
	if len(kernels) == 0 {
		return fmt.Errorf("there is no kernel in %s; run `bin/skein lab setup kernel`", root)
	}
	initramfs, err := os.CreateTemp("", "skein-initramfs-")
	if err != nil {
		return err
	}
	defer initramfs.Close()
	// It has no name from here on, so nothing is left however this process ends.
	if err := errors.Join(os.Remove(initramfs.Name()), writeInitramfs(initramfs, os.DirFS(root), command)); err != nil {
		return fmt.Errorf("pack the machine's files: %w", err)
	}
	return boot(kernels[0], initramfs)
}

func boot(kernel string, initramfs *os.File) error {
	qemu := exec.Command(filepath.Join(toolbox.Dir(), "bin", "qemu"),
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-serial", "stdio",
		"-cpu", "max", "-m", "1G",
		// The guest's clock counts instructions and skips idle time, so a busy host makes nothing in it late.
		"-icount", "shift=0,sleep=off",
		"-kernel", kernel, "-initrd", "/dev/fd/3",
		"-append", "quiet panic=-1 mitigations=off console="+serialPort[runtime.GOARCH])
	qemu.ExtraFiles, qemu.Stderr = []*os.File{initramfs}, os.Stderr
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	console, err := qemu.StdoutPipe()
	if err != nil {
		return err
	}
	if err := qemu.Start(); err != nil {
		return fmt.Errorf("start QEMU: %w; run `bin/skein lab setup kernel`", err)
	}
	defer func() { _, _ = qemu.Process.Kill(), qemu.Wait() }() // the machine has nothing to save
	return follow(console, os.Stdout)
}

// follow copies the console until init.sh says how the program ended.
func follow(console io.Reader, out io.Writer) error {
	for lines := bufio.NewReader(console); ; {
		line, err := lines.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		switch status, ended := strings.CutPrefix(line, "guest: exit status "); {
		case ended && status == "0":
			return nil
		case ended:
			return errors.New("the program failed; its output is above")
		}
		if fmt.Fprintln(out, line); err != nil {
			return errors.New("the machine stopped before the program ended; its console is above")
		}
	}
}
