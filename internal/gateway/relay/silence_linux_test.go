package relay

import (
	"context"
	"net"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/testenv"
)

func TestOnlyHTTP2LimitsSilence(t *testing.T) {
	backend := must(net.Listen("tcp", "127.0.0.1:0"))
	defer backend.Close()
	ctx := context.WithValue(t.Context(), dialKey{}, dialFunc(func() (*net.TCPConn, error) {
		return net.DialTCP("tcp", nil, backend.Addr().(*net.TCPAddr))
	}))
	all := pools{byKey: map[poolKey]*pool{}}
	for http2, want := range map[bool]int{false: 0, true: 10_000} {
		conn := must(must(all.get(poolKey{"backend web", http2}, terms{})).DialContext(ctx, "tcp", ""))
		testenv.Must(t, must(conn.(*pooled).SyscallConn()).Control(func(fd uintptr) {
			if got := must(unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT)); got != want {
				t.Errorf("with HTTP/2 %t, TCP_USER_TIMEOUT is %d ms, want %d", http2, got, want)
			}
		}))
		conn.Close()
	}
}
