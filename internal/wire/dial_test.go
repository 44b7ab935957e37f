package wire

import (
	"errors"
	"testing"
)

// The hook is called with no socket, so this test dials nothing.
func TestStrangerDialer(t *testing.T) {
	for address, refused := range map[string]bool{
		"127.0.0.1:443":              true,
		"127.8.9.10:443":             true,
		"[::1]:443":                  true,
		"[::ffff:127.0.0.1]:443":     true,
		"0.0.0.0:443":                true,
		"0.1.2.3:443":                true,
		"[::]:443":                   true,
		"169.254.169.254:80":         true,
		"[::ffff:169.254.169.254]:1": true,
		"[fe80::1%eth0]:443":         true,
		"[fd00:ec2::254%eth0]:80":    true,
		"168.63.129.16:80":           true,
		"224.0.0.1:443":              true,
		"255.255.255.255:443":        true,
		"192.0.2.10:443":             false,
		"10.1.2.3:30443":             false,
		"[2001:db8::1]:443":          false,
		"[fd12::1]:443":              false,
	} {
		if err := StrangerDialer().Control("tcp", address, nil); errors.Is(err, ErrLocalAddress) != refused || !refused && err != nil {
			t.Errorf("%s: got %v, want refused = %v", address, err, refused)
		}
	}
}
