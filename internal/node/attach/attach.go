// Package attach tells the node agent where each pod's network namespace is, as
// early as the container runtime allows.
//
// CRI lists the sandboxes on every runtime (cri.go). Where the runtime has NRI
// on, it also announces each new sandbox and holds the pod's containers until
// the agent has attached it, so that their first connection works (nri.go).
// Without NRI, the agent asks again and again while a pod is pending.
package attach

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// Runtime is a node's container runtime.
type Runtime struct {
	hostRun string
	cri     *cri
	// announce is called when NRI reports a new sandbox.
	announce  func()
	connected atomic.Bool

	mu sync.Mutex
	// announced holds, by sandbox ID, what NRI has reported and CRI does not list yet.
	announced map[string]*newSandbox
}

// Sandbox is a pod's running network namespace.
type Sandbox struct {
	// Netns is its path, as this process sees it. It is empty if the runtime has not said.
	Netns string
	// Err is why it could not, and nil if it has yet to answer.
	Err error
	// Release lets the pod's containers start, if the runtime is holding them.
	Release func()
}

// Connect finds the runtime under hostRun, which is where the host's /run is
// mounted. It calls announce whenever [Runtime.Sandboxes] has something new.
func Connect(hostRun string, announce func()) (*Runtime, error) {
	c, err := dialCRI(hostRun, announce)
	if err != nil {
		return nil, err
	}
	return &Runtime{hostRun: hostRun, cri: c, announce: announce, announced: map[string]*newSandbox{}}, nil
}

// Announces reports whether the runtime tells of new sandboxes, or must be asked.
func (r *Runtime) Announces() bool { return r.connected.Load() }

// Sandboxes returns the running sandboxes by pod UID, leaving out those on the
// host's network. With an error it returns the best that it knows, which is nil
// only if the runtime has never answered. It must not be called concurrently.
func (r *Runtime) Sandboxes(ctx context.Context) (map[string]Sandbox, error) {
	listed, err := r.cri.list(ctx)
	if listed == nil {
		return nil, err
	}
	sandboxes := map[string]Sandbox{}
	for _, s := range listed {
		if s.netns != "" {
			sandboxes[s.podUID] = Sandbox{Netns: r.localPath(s.netns), Release: func() {}}
		} else if _, ok := sandboxes[s.podUID]; !ok && (s.err != nil || s.answer != nil) {
			sandboxes[s.podUID] = Sandbox{Err: s.err, Release: func() {}}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, s := range r.announced {
		if listed[id].netns != "" && s.released() {
			delete(r.announced, id)
		} else {
			sandboxes[s.podUID] = Sandbox{Netns: r.localPath(s.netns), Release: s.release}
		}
	}
	return sandboxes, err
}

// localPath turns a path under the host's /run, or its alias /var/run, into this process's.
func (r *Runtime) localPath(hostPath string) string {
	return filepath.Join(r.hostRun, strings.TrimPrefix(strings.TrimPrefix(hostPath, "/var"), "/run"))
}
