package replaytest

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// OwnerTag is the one thing added to recorded replies. Azure would keep it, but the recorded client did not send it.
const OwnerTag = "skein-owner"

const tenant = "00000000-0000-0000-0000-000000000000"

var (
	pollingHeaders = []string{"Azure-AsyncOperation", "Operation-Location", "Location"}
	notFound       = reply{Code: http.StatusNotFound, Body: `{"error": {"code": "ResourceNotFound", "message": "The resource was not found."}}`}
)

// Server is Resource Manager and the login service. A write that is not the next recorded one of its
// resource fails the test.
//
// It makes up only the replies that a recording cannot have: to signing in, to a group's listing, to a
// read of something on which only actions were called, to the write that follows a recovery, and to the
// delete of something that went with its parent.
type Server struct {
	t          testing.TB
	http       *httptest.Server
	recordedAt string
	steps      []*Step

	mu         sync.Mutex
	resources  map[string]*resource
	operations map[string]*try
	sent       map[*Step][]string
}

// Start serves a cassette on loopback until the test ends.
func Start(t testing.TB, file string) *Server {
	s := &Server{t: t, resources: map[string]*resource{}, operations: map[string]*try{}, sent: map[*Step][]string{}}
	s.load(t, file)
	if len(s.steps) == 0 {
		t.Fatalf("%s records no write", file)
	}
	s.http = httptest.NewTLSServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.http.Close)
	return s
}

// Steps returns the conversation, in the order in which the steps were begun.
func (s *Server) Steps() []*Step { return s.steps }

// Account returns an account for the server, with which the namespace of that name may do anything.
func (s *Server) Account(name string) (*v1alpha1.AzureAccount, *corev1.Secret) {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
	account := &v1alpha1.AzureAccount{ObjectMeta: testenv.Named("", name), Spec: v1alpha1.AzureAccountSpec{
		SubscriptionID: v1alpha1.AzureGUID(strings.Split(s.steps[0].ID, "/")[2]),
		SecretRef:      &v1alpha1.AzureSecretRef{Name: name},
		Cloud:          v1alpha1.AzureCloud{Endpoint: s.http.URL, AuthorityHost: s.http.URL, CABundle: string(ca)},
		Allow:          []v1alpha1.AzureGrant{{Namespaces: []string{name}, Types: []string{"*"}}},
	}}
	return account, &corev1.Secret{
		ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, name),
		StringData: map[string]string{"AZURE_TENANT_ID": tenant, "AZURE_CLIENT_ID": tenant, "AZURE_CLIENT_SECRET": "replay"},
	}
}

// Sent returns the bodies of the requests that were answered from a step.
func (s *Server) Sent(step *Step) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent[step])
}

// Gets counts the reads of a resource.
func (s *Server) Gets(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resource(id).gets
}

// Unplayed names the recorded writes that have not been made, or not followed to their end.
func (s *Server) Unplayed() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.resources {
		for _, w := range r.tries {
			if !w.done {
				names = append(names, w.step.Method+" "+path.Join(r.id, w.step.Action))
			}
		}
	}
	return names
}

func (s *Server) resource(id string) *resource {
	key := strings.ToLower(id)
	if s.resources[key] == nil {
		s.resources[key] = &resource{id: id, actions: map[string][]*try{}}
	}
	return s.resources[key]
}

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the client has gone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	got := s.answer(req, string(body))
	s.t.Logf("%s %.200s: %d", req.Method, req.URL.Path, got.Code)
	for name, values := range got.Headers {
		if name != "Content-Length" { // redaction has left it wrong
			w.Header().Set(name, strings.Replace(values[0], s.recordedAt, s.http.URL, 1))
		}
	}
	w.WriteHeader(got.Code)
	_, _ = io.WriteString(w, got.Body) // it is the client that notices
}

func (s *Server) answer(req *http.Request, body string) reply {
	id, key := req.URL.Path, strings.ToLower(req.URL.Path)
	switch op := s.operations[key]; {
	case strings.HasSuffix(key, "/.well-known/openid-configuration"):
		return ok(`{"issuer": "%[1]s/v2.0", "authorization_endpoint": "%[1]s/oauth2/v2.0/authorize", "token_endpoint": "%[1]s/oauth2/v2.0/token"}`, s.http.URL+"/"+tenant)
	case strings.HasSuffix(key, "/oauth2/v2.0/token"):
		return ok(`{"token_type": "Bearer", "access_token": "replay", "expires_in": 3600}`)
	case req.Method != http.MethodGet:
		return s.write(req, body)
	case op != nil && len(op.polls) == 0:
		return s.refuse(req, "its write had finished at once")
	case op != nil:
		if len(op.polls) == 1 {
			s.finish(op)
		}
		return next(&op.polls)
	case path.Dir(key) == "/subscriptions":
		return ok(`{"id": %q, "state": "Enabled"}`, id)
	case path.Base(key) == "resources":
		return s.list(path.Dir(id))
	}
	r := s.resource(id)
	r.gets++
	return r.tagged(r.read())
}

func (s *Server) write(req *http.Request, body string) reply {
	id, action := req.URL.Path, ""
	if req.Method == http.MethodPost {
		id, action = path.Dir(id), strings.ToLower(path.Base(id))
	}
	r := s.resource(id)
	if tries := r.actions[action]; tries != nil {
		w := next(&tries)
		r.actions[action] = tries
		return w.reply
	}
	i := slices.IndexFunc(r.tries, func(w *try) bool { return !w.done })
	switch {
	case i < 0 && req.Method == http.MethodDelete && r.exists():
		r.gone = true
		return reply{Code: http.StatusOK}
	case i < 0 || r.tries[i].step.Method != req.Method || !strings.EqualFold(r.tries[i].step.Action, action):
		return s.refuse(req, "no such write comes next; its body is "+body)
	case r.tries[i] == r.current:
		return s.refuse(req, "the last write is still running")
	case req.Method != http.MethodPost && req.URL.Query().Get("api-version") != r.tries[i].step.APIVersion:
		return s.refuse(req, "the API version was "+r.tries[i].step.APIVersion)
	}
	w := r.tries[i]
	s.sent[w.step] = append(s.sent[w.step], body)
	if req.Method == http.MethodPut && w.reply.Code < 300 {
		var sent struct{ Tags map[string]string }
		if err := json.Unmarshal([]byte(body), &sent); err != nil {
			return s.refuse(req, err.Error())
		}
		r.current, r.gone, r.owner = w, false, sent.Tags[OwnerTag]
	}
	if len(w.polls) == 0 {
		s.finish(w)
	}
	return r.tagged(w.reply)
}

func (s *Server) finish(w *try) {
	if w.done {
		return
	}
	w.done = true
	if len(w.polls) > 0 {
		w.busy = nil
	}
	if w.step.Method != http.MethodPut && !w.failed() {
		r := s.resource(w.step.ID)
		r.current, r.gone = w, true
	}
}

func (r *resource) exists() bool { return r.current != nil && !r.gone }

func (r *resource) read() reply {
	w := r.current
	switch {
	case w == nil && len(r.before) > 0:
		return r.before[len(r.before)-1]
	case w == nil && len(r.actions) > 0 && len(r.tries) == 0:
		return ok(`{"id": %q}`, r.id)
	case w == nil, r.gone && w.step.Method == http.MethodPut:
		return notFound
	case len(w.busy) > 0 && !w.done:
		return next(&w.busy)
	case len(w.busy) > 0: // with no polling URL, it is reads that bring it to its end
		got := w.busy[0]
		w.busy = w.busy[1:]
		return got
	}
	for _, got := range slices.Backward(w.reads) {
		if w.done && got.after.done {
			return got.reply
		}
	}
	if r.gone || w.reply.Body == "" {
		return notFound
	}
	return ok("%s", w.reply.Body)
}

func (r *resource) tagged(got reply) reply {
	var body map[string]json.RawMessage
	if r.owner == "" || got.Code >= 300 || json.Unmarshal([]byte(got.Body), &body) != nil {
		return got
	}
	var recorded map[string]string
	_ = json.Unmarshal(body["tags"], &recorded) // there may be none
	tags := map[string]string{OwnerTag: r.owner}
	maps.Copy(tags, recorded)
	body["tags"], _ = json.Marshal(tags) // neither can fail
	text, _ := json.Marshal(body)
	got.Body = string(text)
	return got
}

// list leaves out what has no location, such as subnets and role assignments, as Azure does.
func (s *Server) list(group string) reply {
	var items []string
	for _, r := range s.resources {
		if r.exists() && Within(group, r.id) && strings.Contains(r.current.step.Body, `"location"`) {
			items = append(items, fmt.Sprintf(`{"id": %q}`, r.id))
		}
	}
	return ok(`{"value": [%s]}`, strings.Join(items, ","))
}

func (s *Server) refuse(req *http.Request, why string) reply {
	s.t.Errorf("%s %s departs from the recording: %s", req.Method, req.URL.Path, why)
	return reply{Code: http.StatusBadRequest, Body: `{"error": {"code": "NotRecorded", "message": "The recording has no such request."}}`}
}

func ok(format string, args ...any) reply {
	return reply{Code: http.StatusOK, Headers: http.Header{"Content-Type": {"application/json"}}, Body: fmt.Sprintf(format, args...)}
}

// next takes the first of a queue, but leaves the last to be taken again.
func next[T any](queue *[]T) T {
	first := (*queue)[0]
	if len(*queue) > 1 {
		*queue = (*queue)[1:]
	}
	return first
}
