//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// An Action is something done to a machine, or to every machine of a cluster.
type Action string

// The actions. A cut outlasts a stop and a start.
const (
	Stop    Action = "stop"    // cut the power
	Suspend Action = "suspend" // freeze every process, and fall silent
	Start   Action = "start"   // wake, or boot and wait for its services
	Cut     Action = "cut"     // drop all packets between it and the rest of the lab
	Heal    Action = "heal"    // undo a cut
)

// Do asks the supervisor to apply an action, and returns when it is done.
func (l *Lab) Do(ctx context.Context, action Action, name string) error {
	_, err := l.ask(ctx, http.MethodPost, string(action), name)
	return err
}

// machineRoot returns the directory through which the host sees a running machine's files.
func (l *Lab) machineRoot(ctx context.Context, name string) (string, error) {
	pid, err := l.supervisorPID()
	if err != nil {
		return "", err
	}
	inner, err := l.ask(ctx, http.MethodGet, "pid", name)
	return fmt.Sprintf("/proc/%d/root/proc/%s/root", pid, inner), err
}

func (l *Lab) ask(ctx context.Context, method, path, name string) (string, error) {
	if _, err := l.supervisorPID(); err != nil {
		return "", err
	}
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", l.path(controlSocket))
		},
	}}
	req, err := http.NewRequestWithContext(ctx, method, "http://supervisor/"+path+"?name="+url.QueryEscape(name), nil)
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", fmt.Errorf("reach the lab's supervisor, whose log is %s: %w", l.path(supervisorLog), err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = errors.New(strings.TrimSpace(string(body)))
	}
	return string(body), err
}

// handler is the other end of ask. An action runs under the supervisor's
// context, not the request's, so an interrupted command leaves nothing half done.
func (s *supervisor) handler(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{action}", func(w http.ResponseWriter, r *http.Request) {
		if err := s.do(ctx, Action(r.PathValue("action")), r.FormValue("name")); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	mux.HandleFunc("GET /pid", func(w http.ResponseWriter, r *http.Request) {
		p := s.process(r.FormValue("name"))
		if p == nil {
			http.Error(w, r.FormValue("name")+" is off", http.StatusConflict)
			return
		}
		fmt.Fprint(w, p.Pid)
	})
	return mux
}
