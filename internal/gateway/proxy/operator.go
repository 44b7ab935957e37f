package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

// reportPause is the time between attempts to reach the leader.
const reportPause = 500 * time.Millisecond

// operator is the proxy's end of the stream.
type operator struct {
	Options
	// With a new connection for each attempt, the Service sooner or later picks a replica that works.
	tables *http.Client
	// reports speaks HTTP/2, so that one connection to the leader carries report after report.
	reports *http.Client
}

func newOperator(opts Options) (*operator, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(opts.Certificate) {
		return nil, errors.New("$" + routing.CertificateVariable + " holds no certificate; the operator sets it in the pods that it makes")
	}
	dialer := &net.Dialer{
		Timeout: 3 * time.Second,
		// A report's connection is silent, so only these probes notice that the leader's node has died.
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 5 * time.Second, Count: 3},
	}
	client := func(lasting bool) *http.Client {
		return &http.Client{Transport: &http.Transport{
			DialContext:         dialer.DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: roots, ServerName: routing.OperatorHost, MinVersion: tls.VersionTLS13},
			TLSHandshakeTimeout: 10 * time.Second,
			DisableKeepAlives:   !lasting,
			ForceAttemptHTTP2:   lasting,
		}}
	}
	return &operator{Options: opts, tables: client(false), reports: client(true)}, nil
}

// follow keeps t in step with the operator until ctx ends. A lost stream leaves t as it is.
func (o *operator) follow(ctx context.Context, t *table) {
	var quietUntil time.Time
	wire.Follower[json.RawMessage]{
		Client: o.tables,
		Request: func(ctx context.Context) (*http.Request, error) {
			return o.request(ctx, http.MethodGet, routing.TablePath(o.Gateway.Namespace, o.Gateway.Name), nil)
		},
		Apply: func(update wire.Update[json.RawMessage]) error {
			if update.Full {
				o.Log.Info("Following the operator", "entries", len(update.Put))
				quietUntil = time.Time{}
			}
			return t.apply(update)
		},
		Lost: func(err error) {
			if now := time.Now(); now.After(quietUntil) {
				o.Log.Error(err, "No stream from the operator; keeping the last routes, and trying again")
				quietUntil = now.Add(30 * time.Second)
			}
		},
	}.Run(ctx)
}

// report keeps the latest report standing with the leader until ctx ends.
func (o *operator) report(ctx context.Context, reports <-chan routing.Report) {
	defer o.reports.CloseIdleConnections()
	withdraw := func() {}
	defer func() { withdraw() }()
	for {
		select {
		case report := <-reports:
			withdraw()
			withdraw = o.stand(ctx, report)
		case <-ctx.Done():
			return
		}
	}
}

// stand posts a report again whenever its request ends, until withdraw is called.
func (o *operator) stand(ctx context.Context, report routing.Report) (withdraw func()) {
	ctx, cancel := context.WithCancel(ctx)
	var group wait.Group
	group.Start(func() {
		wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
			// Being turned away by a standby is routine, and follow logs any other cause.
			o.Log.V(1).Info("The report's request ended", "cause", o.post(ctx, report))
			if ctx.Err() == nil {
				o.reports.CloseIdleConnections() // the next may reach the leader
			}
		}, reportPause, 0.2, true)
	})
	return func() {
		cancel()
		group.Wait()
	}
}

// post blocks for as long as the report stands, and returns why it no longer does.
func (o *operator) post(ctx context.Context, report routing.Report) error {
	body, err := json.Marshal(report)
	if err != nil {
		return err
	}
	req, err := o.request(ctx, http.MethodPost, routing.ReportPath(o.Gateway.Namespace, o.Gateway.Name), body)
	if err != nil {
		return err
	}
	resp, err := o.reports.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return fmt.Errorf("the operator answered %s", resp.Status)
}

func (o *operator) request(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	token, err := os.ReadFile(o.TokenFile)
	if err != nil {
		return nil, fmt.Errorf("read the pod's token: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, method, "https://"+o.Operator+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+string(bytes.TrimSpace(token)))
	return req, nil
}
