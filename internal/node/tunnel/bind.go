package tunnel

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
	"golang.zx2c4.com/wireguard/conn"
)

// wholeBind is a bind whose packets are never fragmented. A probe that is too
// large is then lost whether or not the network passes ICMP, so probes find the
// size that needs no fragments. Otherwise a lone probe would get through in
// fragments, while the kernel refused the batches in which bulk traffic is sent.
type wholeBind struct{ conn.Bind }

func (b wholeBind) Open(port uint16) ([]conn.ReceiveFunc, uint16, error) {
	receivers, port, err := b.Bind.Open(port)
	if err != nil {
		return nil, 0, err
	}
	if err := forbidFragments(int(port)); err != nil {
		return nil, 0, errors.Join(fmt.Errorf("forbid fragments on UDP port %d: %w", port, err), b.Close())
	}
	return receivers, port, nil
}

// forbidFragments finds the sockets by their port, because wireguard-go does not give them out.
func forbidFragments(port int) error {
	files, err := os.ReadDir("/proc/self/fd")
	for _, file := range files {
		fd, _ := strconv.Atoi(file.Name())
		if protocol, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL); protocol != unix.IPPROTO_UDP {
			continue
		}
		name, _ := unix.Getsockname(fd)
		if v4, ok := name.(*unix.SockaddrInet4); ok && v4.Port == port {
			err = errors.Join(err, unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_PROBE))
		} else if v6, ok := name.(*unix.SockaddrInet6); ok && v6.Port == port {
			err = errors.Join(err, unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_MTU_DISCOVER, unix.IPV6_PMTUDISC_PROBE))
		}
	}
	return err
}
