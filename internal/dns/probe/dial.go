package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/wire"
)

// Dial probes a target over the network. Tenants and other clusters choose targets, so local addresses are refused.
func Dial(ctx context.Context, target plan.Target) error {
	conn, err := wire.StrangerDialer().DialContext(ctx, "tcp", target.Address.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	return greet(ctx, conn, target)
}

// greet asks whether anything behind a connection speaks the protocol. Any answer will do,
// even a refusal: the question is whether the server lives, and it names no host.
func greet(ctx context.Context, conn net.Conn, target plan.Target) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // that fails the read
	switch target.Protocol {
	case v1alpha1.DNSProbeHTTP:
		// The asterisk asks about the server and no resource (RFC 9110, section 9.3.7), so no route sees it.
		if _, err := fmt.Fprintf(conn, "OPTIONS * HTTP/1.1\r\nHost: %s\r\nUser-Agent: skein-probe\r\nConnection: close\r\n\r\n", target.Address); err != nil {
			return err
		}
		const want = "HTTP/"
		got := make([]byte, len(want))
		if _, err := io.ReadFull(conn, got); err != nil {
			return err
		} else if string(got) != want {
			return errors.New("the answer is not HTTP")
		}
	case v1alpha1.DNSProbeTLS:
		err := tls.Client(conn, &tls.Config{ServerName: target.Address.Addr().String()}).Handshake()
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if op, ok := errors.AsType[*net.OpError](err); !untrusted && (!ok || op.Op != "remote error") { // crypto/tls has no type for a peer's alert
			return err
		}
	default:
	}
	return nil
}
