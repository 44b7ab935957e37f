package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/wire"
)

func TestProber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failing, calls atomic.Int32
		p, target := New(func(ctx context.Context, _ plan.Target) error {
			if calls.Add(1); failing.Add(-1) >= 0 {
				<-ctx.Done()
			}
			return ctx.Err()
		}), plan.Target{}
		expect := func(after time.Duration, want plan.Reach, why string) {
			t.Helper()
			time.Sleep(after)
			if synctest.Wait(); p.Reach(target) != want {
				t.Fatalf("%s, the reach is %v", why, p.Reach(target))
			}
		}
		expect(0, plan.Unknown, "before any probe")
		p.Set(t.Context(), map[plan.Target]bool{target: true})
		expect(0, plan.Up, "after one answer")
		failing.Store(1)
		for range 10 {
			expect(period/2, plan.Up, "with one probe lost")
		}
		failing.Store(100)
		expect(Detection, plan.Down, "in silence")
		p.Set(t.Context(), nil)
		before := calls.Load()
		if expect(time.Minute, plan.Unknown, "once it is left out"); calls.Load() != before {
			t.Error("it is still probed")
		}
	})
}

func serve(t *testing.T, config *tls.Config) netip.AddrPort {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.TLS = config; config == nil {
		server.Start()
	} else {
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	return netip.MustParseAddrPort(server.Listener.Addr().String())
}

func TestGreet(t *testing.T) {
	web, secure := serve(t, nil), serve(t, &tls.Config{})
	picky := serve(t, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, errors.New("unknown name") }})
	// This is a load balancer with nothing behind it: the kernel accepts, and nobody answers.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	hollow := netip.MustParseAddrPort(listener.Addr().String())

	for _, tc := range []struct {
		name     string
		protocol v1alpha1.DNSProbeProtocol
		address  netip.AddrPort
		alive    bool
	}{
		{"TCP only connects", v1alpha1.DNSProbeTCP, hollow, true},
		{"any HTTP answer", v1alpha1.DNSProbeHTTP, web, true},
		{"no HTTP answer", v1alpha1.DNSProbeHTTP, hollow, false},
		{"any certificate", v1alpha1.DNSProbeTLS, secure, true},
		{"a TLS alert", v1alpha1.DNSProbeTLS, picky, true},
		{"no TLS answer", v1alpha1.DNSProbeTLS, hollow, false},
		{"HTTP where TLS should be", v1alpha1.DNSProbeTLS, web, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", tc.address.String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			ctx, cancel := context.WithTimeout(t.Context(), map[bool]time.Duration{true: time.Minute, false: 200 * time.Millisecond}[tc.alive])
			defer cancel()
			if err := greet(ctx, conn, plan.Target{Protocol: tc.protocol, Address: tc.address}); (err == nil) != tc.alive {
				t.Errorf("greet gives %v", err)
			}
		})
	}
	if err := Dial(t.Context(), plan.Target{Address: web}); !errors.Is(err, wire.ErrLocalAddress) {
		t.Errorf("probing loopback gives %v", err)
	}
}
