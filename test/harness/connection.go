//go:build e2e || stories || bench

package harness

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stallLimit is how long an open connection may stall before it counts as cut.
const stallLimit = 20 * time.Second

// Connection is one TCP connection that is never opened again. It carries an
// HTTP request twice a second, so that no idle limit closes it and no cut goes unnoticed.
type Connection struct {
	lab  *Lab
	name string
	host string

	mu          sync.Mutex
	out         io.Writer
	in          *bufio.Reader
	setDeadline func(time.Time) error
	requests    int
	err         error // the first failure
}

// Hold opens a connection from the pod to a Service of its slice.
func (p *Tools) Hold(e *Echo) *Connection {
	lab := p.cluster.lab
	lab.t.Helper()
	command := p.kubectlExec("socat", "-", fmt.Sprintf("TCP4:%s:%d", e.Host(ClusterSet), servicePort))
	cmd := exec.CommandContext(lab.t.Context(), command[0], command[1:]...)
	out, err := cmd.StdinPipe()
	lab.Must(err)
	in, childOut, err := os.Pipe() // unlike StdoutPipe's, it has deadlines
	lab.Must(err)
	cmd.Stdout, cmd.Stderr = childOut, lab.t.Output()
	lab.Must(cmd.Start())
	lab.Must(childOut.Close())
	lab.Cleanup(func(context.Context) error {
		_ = cmd.Wait() // the story's end has killed it
		return in.Close()
	})
	return lab.hold(&Connection{name: "from " + p.String(), host: e.Host(ClusterSet), out: out, in: bufio.NewReader(in), setDeadline: in.SetReadDeadline})
}

// Hold opens a connection from the lab's network to the site's gateway.
func (s *Site) Hold() *Connection {
	lab := s.cluster.lab
	lab.t.Helper()
	conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(s.Address, 80).String(), stallLimit)
	lab.Must(err)
	lab.Cleanup(func(context.Context) error { return conn.Close() })
	return lab.hold(&Connection{name: "to the gateway", host: s.Hostname, out: conn, in: bufio.NewReader(conn), setDeadline: conn.SetDeadline})
}

func (l *Lab) hold(c *Connection) *Connection {
	l.t.Helper()
	c.lab = l
	c.MustBeUnbroken()
	story := l.t.Context()
	go func() {
		tick := time.NewTicker(500 * time.Millisecond)
		defer tick.Stop()
		for story.Err() == nil && c.use() == nil {
			<-tick.C
		}
	}()
	return c
}

// MustBeUnbroken makes one more request, and fails if that or any earlier one did.
func (c *Connection) MustBeUnbroken() {
	c.lab.t.Helper()
	c.lab.Must(c.use())
}

// MustBeCut makes one more request, and fails if it and all earlier ones were answered.
func (c *Connection) MustBeCut() {
	c.lab.t.Helper()
	if c.use() == nil {
		c.lab.t.Fatalf("the connection %s still works", c.name)
	}
}

func (c *Connection) use() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	c.requests++
	if err := c.roundTrip(); err != nil {
		c.err = fmt.Errorf("the connection %s failed at %s, on request %d: %w", c.name, time.Now().Format(time.TimeOnly), c.requests, err)
	}
	return c.err
}

func (c *Connection) roundTrip() error {
	if err := c.setDeadline(time.Now().Add(stallLimit)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(c.out, "GET /held HTTP/1.1\r\nHost: %s\r\n\r\n", c.host); err != nil {
		return err
	}
	resp, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer is %s", resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
