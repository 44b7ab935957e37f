//go:build linux

// Command pause holds a pod's namespaces open. As the first process of a PID
// namespace it inherits orphans, which ignoring SIGCHLD has the kernel reap.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	signal.Ignore(syscall.SIGCHLD)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}
