package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/testenv"
)

type silent struct{}

func (silent) Begin(string, ...any) {}
func (silent) Done(string, ...any)  {}
func (silent) Warn(string, ...any)  {}

func TestAnInterruptLeavesTheClusterOn(t *testing.T) {
	on := true
	set := func(to bool) func(context.Context) error {
		return func(ctx context.Context) error {
			if ctx.Err() == nil {
				on = to
			}
			return ctx.Err()
		}
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	d := &demo{Clusters: Clusters{Front: &remote.Cluster{Context: "east"}}, progress: silent{}}
	err := d.whileOff(ctx, Power{Off: set(false), On: set(true)}, func() error {
		if on {
			t.Error("the cluster was not switched off")
		}
		interrupt()
		return ctx.Err()
	})
	if !on || !errors.Is(err, context.Canceled) {
		t.Errorf("the cluster is on: %v, and the error is %v", on, err)
	}
}

func TestTheVisitorCountsEveryRequest(t *testing.T) {
	var (
		broken  atomic.Bool
		lookups atomic.Int32
	)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if broken.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, `{"pod": "web-1"}`)
	}))
	defer gateway.Close()
	_, port, _ := net.SplitHostPort(gateway.Listener.Addr().String())

	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer conn.Close()
	go func() {
		_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			lookups.Add(1)
			reply := new(dns.Msg).SetReply(query)
			for _, address := range []string{"127.0.0.1", "127.0.0.2"} { // nothing listens at the second
				reply.Answer = append(reply.Answer, &dns.A{Hdr: dns.RR_Header{Name: query.Question[0].Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 3600}, A: net.ParseIP(address)})
			}
			_ = w.WriteMsg(reply)
		}))
	}()

	v := &visitor{hostname: DefaultHostname, port: port, resolver: resolver(conn.LocalAddr().String()), streak: map[string]int{}}
	for i := range 50 {
		broken.Store(i >= 40)
		v.visit(t.Context())
	}
	if got := v.tally; got.Requests != 50 || got.Failed != 10 || got.Rerouted == 0 || got.Rerouted == 40 || lookups.Load() != 1 {
		t.Errorf("got %+v after %d lookups, want 10 of 50 failed, some rerouted, and one lookup", got, lookups.Load())
	}
	wantError(t, v.tally.FirstFailure, "502")
}
