package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// maxReport bounds the body of a report, and so what a proxy can put in a condition.
const maxReport = 4 << 10

// stream is the server that proxies connect to.
type stream struct {
	client   client.Client
	view     *view
	elected  <-chan struct{}
	listener net.Listener
	log      logr.Logger
}

func setupStream(ctx context.Context, mgr ctrl.Manager, v *view, listener net.Listener) error {
	// A replica that does not lead runs no controller that would start this informer.
	if _, err := mgr.GetCache().GetInformer(ctx, &corev1.Secret{}); err != nil {
		return fmt.Errorf("watch Secrets: %w", err)
	}
	return mgr.Add(&stream{client: mgr.GetClient(), view: v, elected: mgr.Elected(), listener: listener, log: mgr.GetLogger().WithName("gateway")})
}

// NeedLeaderElection is false, because every replica serves.
func (*stream) NeedLeaderElection() bool { return false }

// Start serves from when the view is whole until ctx ends.
func (s *stream) Start(ctx context.Context) error {
	if !s.view.fill(ctx) {
		return nil
	}
	if s.listener == nil {
		var err error
		if s.listener, err = net.Listen("tcp", fmt.Sprintf(":%d", routing.OperatorPort)); err != nil {
			return fmt.Errorf("listen for proxies: %w", err)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+routing.TablePath("{namespace}", "{name}"), s.guard(s.sendTable))
	mux.Handle("POST "+routing.ReportPath("{namespace}", "{name}"), s.guard(s.holdReport))
	mux.Handle("POST "+routing.OutdatedReportPath("{namespace}", "{name}"), s.guard(s.holdReport))
	server := &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(s.log), slog.LevelInfo),
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS13,
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return loadCertificate(hello.Context(), s.client)
			},
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(s.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve proxies: %w", err)
	}
	return nil
}

// guard lets through only the proxies of the Gateway that the path names, and
// ends their request when that Gateway goes.
func (s *stream) guard(next func(http.ResponseWriter, *http.Request, graph.Name, *feed)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		name := graph.Name{Namespace: req.PathValue("namespace"), Name: req.PathValue("name")}
		user, err := s.identify(req)
		switch f := s.view.feed(name); {
		case err != nil:
			s.log.Error(err, "Cannot check a proxy's token")
			http.Error(w, "the operator cannot check tokens; see its log", http.StatusServiceUnavailable)
		case user == "":
			http.Error(w, "send a ServiceAccount token with the audience "+routing.Audience, http.StatusUnauthorized)
		case user != provision.Username(name):
			http.Error(w, user+" is not the proxy of that Gateway", http.StatusForbidden)
		case f == nil:
			http.Error(w, "the Gateway does not exist, or its class is not Skein's", http.StatusNotFound)
		default:
			ctx, cancel := context.WithCancel(req.Context())
			defer cancel()
			defer context.AfterFunc(f.gone, cancel)()
			next(w, req.WithContext(ctx), name, f)
		}
	}
}

// identify returns whose token a request bears, or "" if it has no valid one.
func (s *stream) identify(req *http.Request) (string, error) {
	token, ok := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer ")
	if !ok || token == "" {
		return "", nil
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{routing.Audience}}}
	if err := s.client.Create(req.Context(), review); err != nil {
		return "", fmt.Errorf("create TokenReview: %w", err)
	}
	// An authenticator that knows nothing of audiences answers without ours.
	if !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, routing.Audience) {
		return "", nil
	}
	return review.Status.User.Username, nil
}

func (*stream) sendTable(w http.ResponseWriter, req *http.Request, _ graph.Name, f *feed) {
	f.table.Serve(w, req, nil)
}

// holdReport keeps a proxy's report for as long as its request lasts.
func (s *stream) holdReport(w http.ResponseWriter, req *http.Request, name graph.Name, f *feed) {
	if !closed(s.elected) {
		http.Error(w, "this replica does not lead", http.StatusMisdirectedRequest)
		return
	}
	// net/http notices that a client has left only once the body is read to its end.
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxReport))
	var report routing.Report
	if err := cmp.Or(err, json.Unmarshal(body, &report)); err != nil {
		http.Error(w, "read report: "+err.Error(), http.StatusBadRequest)
		return
	}
	if req.URL.Path == routing.OutdatedReportPath(name.Namespace, name.Name) {
		report.Problem = "it is of an older Skein, and keeps its last routes until it is replaced; if that lasts, see the new pods' events"
	}
	s.view.editReports(name, func() { f.reports[req] = report })
	<-req.Context().Done()
	s.view.editReports(name, func() { delete(f.reports, req) })
}
