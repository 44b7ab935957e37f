package nginx

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// counting answers with the size of the body as its name.
func counting(w http.ResponseWriter, req *http.Request) {
	size, _ := io.Copy(io.Discard, req.Body)
	_ = json.NewEncoder(w).Encode(echo{Name: fmt.Sprint(size)})
}

func TestLargeUploads(t *testing.T) {
	r := startRig(t)
	backends := r.backendOf("web", nil, r.handle(http.HandlerFunc(counting)))
	r.serve("/", routing.Rule{Backends: backends})
	r.serve("/buffered", routing.Rule{Backends: backends, Policy: &routing.Policy{Buffered: true}})
	body := make([]byte, 32<<20)
	for _, client := range []*http.Client{http.DefaultClient, r.h2c()} {
		for path, reader := range map[string]io.Reader{"/": bytes.NewReader(body), "/buffered": io.MultiReader(bytes.NewReader(body))} {
			got, err := echoOf(client.Post("http://"+r.address()+path, "text/plain", reader))
			testenv.Must(t, err)
			expect(t, "bytes", got.Name, fmt.Sprint(len(body)))
		}
	}
}

func TestResponsesAreStreamed(t *testing.T) {
	r := startRig(t)
	backends := r.backendOf("web", nil, r.handle(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	})))
	for _, filters := range []*routing.Filters{nil, {}} {
		r.serve("/", routing.Rule{Backends: backends, Filters: filters})
		resp, err := http.Get("http://" + r.address())
		testenv.Must(t, err)
		line, _ := bufio.NewReader(resp.Body).ReadString('\n')
		resp.Body.Close()
		expect(t, "the start of an open response", line, "first\n")
	}
}

func TestGRPC(t *testing.T) {
	for _, tc := range []struct {
		name     string
		rule     routing.Rule
		upstream *routing.Upstream
		relayed  bool
	}{
		{"a GRPCRoute", routing.Rule{GRPC: true}, &routing.Upstream{HTTP2: true}, false},
		{"a GRPCRoute with an errand", routing.Rule{GRPC: true, Attempts: &routing.Attempts{}}, nil, true},
		{"an HTTPRoute to HTTP/2", routing.Rule{}, &routing.Upstream{HTTP2: true}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := startRig(t)
			checks := health.NewServer()
			server := grpc.NewServer()
			healthpb.RegisterHealthServer(server, checks)
			handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				if req.URL.Path == "/plain" {
					echoing("plain")(w, req)
					return
				}
				expect(t, "authority", req.Host, "shop.test")
				expectHeaders(t, req.Header, map[string]string{"Edited": "1", "X-Real-IP": "127.0.0.1"})
				expect(t, "a gRPC errand", strings.Contains(req.Header.Get(routing.ErrandHeader), `"grpc":true`), tc.relayed)
				server.ServeHTTP(w, req)
			})
			r.relay(handler)
			endpoint := r.handle(handler)
			r.serve("/plain", routing.Rule{Backends: r.backendOf("plain", nil, endpoint)})
			conn, err := grpc.NewClient("passthrough:///"+r.address(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority("shop.test"))
			testenv.Must(t, err)
			defer conn.Close()
			client := healthpb.NewHealthClient(conn)
			check := func(service string, want codes.Code) {
				t.Helper()
				_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{Service: service})
				expect(t, fmt.Sprint("code of ", err), status.Code(err), want)
			}
			check("", codes.Unimplemented)
			r.serve("/", routing.Rule{GRPC: true})
			check("", codes.Unavailable)

			tc.rule.Backends = r.backendOf("grpc", tc.upstream, endpoint)
			tc.rule.Filters = &routing.Filters{RequestHeaders: &routing.HeaderEdit{Set: pairs("Edited", "1")}}
			r.serve("/", tc.rule)
			for range 2 { // neither protocol may take the other's kept connection
				check("", codes.OK)
				check("unknown", codes.NotFound)
				expect(t, "HTTP/1.1 to the same endpoint", r.get("/plain").Name, "plain")
			}

			watch, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{})
			testenv.Must(t, err)
			_, err = watch.Recv()
			testenv.Must(t, err)
			r.serve("/", routing.Rule{})
			r.addPort()
			conn.WaitForStateChange(t.Context(), connectivity.Ready) // the old worker has said that it is leaving
			checks.Shutdown()
			got, err := watch.Recv()
			testenv.Must(t, err)
			expect(t, "after a change and a reload", got.GetStatus(), healthpb.HealthCheckResponse_NOT_SERVING)
		})
	}
}
