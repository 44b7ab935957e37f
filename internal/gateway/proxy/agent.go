package proxy

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	agentProgram = "nginx-agent"
	// agentPause is the time before the agent is started again, and the time that it has to stop.
	agentPause = 5 * time.Second
)

// runAgent keeps NGINX One's agent running until ctx ends, if the pod has its configuration. Traffic does not depend on it.
func runAgent(ctx context.Context, configFile string, log logr.Logger) {
	if _, err := os.Stat(configFile); err != nil {
		return
	}
	program, err := exec.LookPath(agentProgram)
	if err != nil {
		log.Error(err, "The image has no nginx-agent, so nothing is reported to NGINX One; use an image that has it, or turn NGINX One off")
		return
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		cmd := exec.CommandContext(ctx, program)
		cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr // standard output is the access log
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, agentPause
		if err := cmd.Run(); ctx.Err() == nil {
			log.Error(err, "nginx-agent exited; starting it again")
		}
	}, agentPause)
}
