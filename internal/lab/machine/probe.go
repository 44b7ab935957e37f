//go:build linux

package machine

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

// awaitReady returns nil once the service answers, or its last failure when ctx ends.
func (s Service) awaitReady(ctx context.Context) error {
	if s.Ready == "" {
		return nil
	}
	for {
		err := s.probe()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (s Service) probe() error {
	const timeout = 5 * time.Second
	if network, address, _ := strings.Cut(s.Ready, "://"); network == "tcp" || network == "unix" {
		conn, err := net.DialTimeout(network, address, timeout)
		if err != nil {
			return err
		}
		return conn.Close()
	}

	roots := x509.NewCertPool()
	if s.CA != "" {
		ca, err := os.ReadFile(s.CA)
		if err != nil {
			return err
		}
		roots.AppendCertsFromPEM(ca)
	}
	client := http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	resp, err := client.Get(s.Ready)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", s.Ready, resp.Status)
	}
	return nil
}
