package relay

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const maxSilence = 10 * time.Second

// limitSilence ends a connection whose peer stops acknowledging data. Otherwise requests would join an HTTP/2
// connection to a dead cluster for a quarter of an hour, and no failed dial would eject its endpoint.
// It does not suit other protocols: Linux also counts the time in which a slow reader's window is closed.
func limitSilence(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		// The connection works without the option.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(maxSilence.Milliseconds()))
		})
	}
}
