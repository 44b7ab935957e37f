package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/miekg/dns"
)

const (
	// timeout bounds connecting, and then each message, so that a long transfer may take its time.
	timeout = 10 * time.Second
	// fudge is how many seconds the two clocks may differ by (RFC 8945, section 10).
	fudge = 300
)

// exchange is one signed request and its replies, on a connection of its own.
// It does not use dns.Transfer, which hides the codes that say what is wrong with a key.
type exchange struct {
	*Provider
	conn  *dns.Conn
	close func()
	id    uint16
	// mac is that of the last message. Each reply's signature covers it (RFC 8945, section 5.3.1).
	mac     string
	replied bool
}

// send connects and sends a request. The caller closes the exchange.
func (p *Provider) send(ctx context.Context, request *dns.Msg) (*exchange, error) {
	request.SetTsig(p.keyName, p.algorithm, fudge, time.Now().Unix())
	packet, mac, err := dns.TsigGenerate(request, p.secret, "", false)
	if err != nil {
		return nil, fmt.Errorf("sign the request: %w", err)
	}
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", p.server)
	if err != nil {
		return nil, p.networkError(err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	x := &exchange{Provider: p, conn: &dns.Conn{Conn: conn}, close: func() { stop(); conn.Close() }, id: request.Id, mac: mac}
	if err = conn.SetWriteDeadline(time.Now().Add(timeout)); err == nil {
		_, err = x.conn.Write(packet)
	}
	if err != nil {
		x.close()
		return nil, p.networkError(err)
	}
	return x, nil
}

// receive returns the next reply. One that reports success has been proved to come from a holder of the key.
func (x *exchange) receive() (*dns.Msg, error) {
	if err := x.conn.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return nil, x.networkError(err)
	}
	packet, err := x.conn.ReadMsgHeader(nil)
	if err != nil {
		return nil, x.networkError(err)
	}
	reply := new(dns.Msg)
	if err := reply.Unpack(packet); err != nil || reply.Id != x.id {
		return nil, fmt.Errorf("%s sent something that is not a DNS reply; check %s", x.server, envServer)
	}
	signature := reply.IsTsig()
	if signature != nil && signature.Error != dns.RcodeSuccess {
		return nil, x.keyError(int(signature.Error))
	}
	if reply.Rcode != dns.RcodeSuccess {
		return reply, nil // servers do not sign every failure
	}
	if signature == nil || dns.TsigVerify(packet, x.secret, x.mac, x.replied) != nil {
		return nil, fmt.Errorf("the reply from %s is not signed with the TSIG key; check that %s is the zone's primary server and has the key", x.server, envServer)
	}
	x.mac, x.replied = signature.MAC, true
	return reply, nil
}

func (p *Provider) keyError(code int) error {
	fix := "its log says why"
	switch code {
	case dns.RcodeBadKey:
		fix = "make " + envKeyName + " and " + envAlgorithm + " match a key that the server has"
	case dns.RcodeBadSig:
		fix = "make " + envSecret + " match the server's secret"
	case dns.RcodeBadTime:
		fix = "its clock and this node's differ by more than five minutes; set them right"
	}
	return fmt.Errorf("%s does not accept the TSIG key (%s); %s", p.server, dns.RcodeToString[code], fix)
}

// networkError leaves out local ports and resolvers' addresses, which would make each attempt's text differ.
func (p *Provider) networkError(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot look up the host %s; check %s", lookup.Name, envServer)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s closed the connection before it had answered in full; its log may say why", p.server)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("cannot reach %s over TCP (%w); check %s, and that the server and any firewall admit this cluster's pods", p.server, err, envServer)
}
