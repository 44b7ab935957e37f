//go:build !linux

package relay

import "net"

// limitSilence needs a socket option of Linux, where proxies run.
func limitSilence(*net.TCPConn) {}
