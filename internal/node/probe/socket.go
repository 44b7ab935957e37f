package probe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

const (
	// inboxBytes holds the answers to a survey of many paths at once.
	inboxBytes = 8 << 20
	// stampBytes is the start of an echo's data, which says when it was sent.
	stampBytes = 8
)

// socket sends echoes from a router, and reads their answers.
type socket struct {
	fd int
	// id marks this socket's echoes, and their stamps count from opened.
	id     int
	opened time.Time
	buf    []byte
}

type answer struct {
	from      netip.Addr
	size      int
	draining  bool
	roundTrip time.Duration
}

func openSocket(ns router.Namespace) (*socket, error) {
	s := &socket{id: rand.N(1 << 16), opened: time.Now(), buf: make([]byte, 1<<16)}
	err := ns.Do(func() (err error) {
		s.fd, err = unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.IPPROTO_ICMP)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the socket for probes: %w", err)
	}
	err = errors.Join(
		// Never fragment, and pay no heed to the route's MTU, or a path could not be seen to grow.
		unix.SetsockoptInt(s.fd, unix.IPPROTO_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_PROBE),
		unix.SetsockoptInt(s.fd, unix.SOL_RAW, unix.ICMP_FILTER, ^(1<<ipv4.ICMPTypeEchoReply)),
	)
	if err == nil && unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, inboxBytes) != nil {
		err = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, inboxBytes) // as much as a user namespace may have
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up the socket for probes: %w", err), s.close())
	}
	return s, nil
}

func (s *socket) close() error { return unix.Close(s.fd) }

// send reports no error, because a probe that cannot leave is as good as lost.
func (s *socket) send(from, to netip.Addr, lane v1alpha1.Lane, size int) {
	data := make([]byte, size-smallest+stampBytes)
	binary.BigEndian.PutUint64(data, uint64(time.Since(s.opened)))
	packet, err := (&icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{ID: s.id, Data: data}}).Marshal(nil)
	if err == nil && unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_MARK, int(router.LaneMark(lane))) == nil {
		_ = unix.Sendmsg(s.fd, packet, unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: from.As4()}), &unix.SockaddrInet4{Addr: to.As4()}, 0)
	}
}

// listen passes on answers until some time. Its last look comes after that, however late it is.
func (s *socket) listen(until time.Time, hear func(answer)) error {
	for over := false; !over; {
		wait := max(0, time.Until(until))
		over = wait == 0
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, int((wait + time.Millisecond - 1).Milliseconds()))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("wait for answers to probes: %w", err)
		}
		for size, err := unix.Read(s.fd, s.buf); err == nil; size, err = unix.Read(s.fd, s.buf) {
			if a, ours := s.parse(s.buf[:size]); ours {
				hear(a)
			}
		}
	}
	return nil
}

func (s *socket) parse(packet []byte) (a answer, ours bool) {
	header, err := ipv4.ParseHeader(packet)
	if err != nil {
		return a, false
	}
	message, err := icmp.ParseMessage(unix.IPPROTO_ICMP, packet[header.Len:])
	if err != nil {
		return a, false
	}
	echo, ok := message.Body.(*icmp.Echo)
	if !ok || echo.ID != s.id || len(echo.Data) < stampBytes {
		return a, false
	}
	const ecn = 3
	return answer{
		from: ipam.FromIP(header.Src), size: len(packet), draining: header.TOS&^ecn == router.DrainingTOS,
		roundTrip: max(time.Since(s.opened)-time.Duration(binary.BigEndian.Uint64(echo.Data)), 0),
	}, true
}
