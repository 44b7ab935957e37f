package arm

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	subscription = "aaaaaaaa-0000-0000-0000-000000000001"
	tenant       = "bbbbbbbb-0000-0000-0000-000000000002"
	application  = "cccccccc-0000-0000-0000-000000000003"
	thing        = "/subscriptions/" + subscription + "/resourceGroups/g/providers/Microsoft.Test/things/a"
	version      = "2024-03-01"
)

// reply is one answer. SELF in it stands for the server's URL. Status 0 drops the connection.
type reply struct {
	status  int
	body    string
	headers []string // names and values in turn
}

func answer(status int, body string, headers ...string) reply { return reply{status, body, headers} }

func refusal(status int, code string, headers ...string) reply {
	return answer(status, fmt.Sprintf(`{"error":{"code":%q,"message":"no"}}`, code), headers...)
}

// server is a login service, and an ARM that gives its replies in order and then repeats the last.
type server struct {
	*httptest.Server

	mu       sync.Mutex
	replies  []reply
	byPath   map[string]reply // by the end of the path, before replies
	requests []*http.Request
	signIns  []url.Values
}

func serve(t *testing.T, replies ...reply) *server {
	s := &server{replies: replies}
	s.Server = httptest.NewTLSServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var next reply
	switch last := r.URL.Path[strings.LastIndex(r.URL.Path, "/"):]; last {
	case "/openid-configuration":
		next = answer(200, strings.ReplaceAll(`{"token_endpoint":"T/oauth2/v2.0/token","authorization_endpoint":"T/authorize","issuer":"T/v2.0"}`, "T/", "SELF/"+tenant+"/"))
	case "/token":
		_ = r.ParseForm()
		s.signIns = append(s.signIns, r.Form)
		next = answer(200, fmt.Sprintf(`{"access_token":"t%d","expires_in":3600,"token_type":"Bearer"}`, len(s.signIns)))
		if r.Form.Get("client_secret") == "wrong" {
			next = answer(401, `{"error":"invalid_client","error_description":"AADSTS7000215: Invalid secret. Trace ID: 1234"}`)
		}
	default:
		s.requests = append(s.requests, r)
		if next = s.byPath[last]; next.status == 0 {
			if next = s.replies[0]; len(s.replies) > 1 {
				s.replies = s.replies[1:]
			}
		}
	}
	if next.status == 0 {
		panic(http.ErrAbortHandler)
	}
	self := strings.NewReplacer("SELF", s.URL)
	for i := 0; i < len(next.headers); i += 2 {
		w.Header().Set(next.headers[i], self.Replace(next.headers[i+1]))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(next.status)
	_, _ = io.WriteString(w, self.Replace(next.body))
}

func (s *server) seen() (requests []*http.Request, signIns []url.Values) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.signIns
}

// count returns the number of requests to ARM whose path ends so.
func (s *server) count(suffix string) (n int) {
	requests, _ := s.seen()
	for _, r := range requests {
		if strings.HasSuffix(r.URL.Path, suffix) {
			n++
		}
	}
	return n
}

func (s *server) account() *v1alpha1.AzureAccount {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return &v1alpha1.AzureAccount{Spec: v1alpha1.AzureAccountSpec{
		SubscriptionID: subscription,
		SecretRef:      &v1alpha1.AzureSecretRef{Name: "azure"},
		Cloud:          v1alpha1.AzureCloud{Endpoint: s.URL + "/", AuthorityHost: s.URL, CABundle: string(ca)},
	}}
}

func (s *server) client(t *testing.T) *Client {
	return mustClient(t, s.account(), secretWith(keySecret, "right"), "", &Budgets{})
}

func mustClient(t *testing.T, account *v1alpha1.AzureAccount, secret *corev1.Secret, tokenFile string, budgets *Budgets) *Client {
	t.Helper()
	c, err := NewClient(account, secret, tokenFile, budgets)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func secretWith(pairs ...string) *corev1.Secret {
	data := map[string][]byte{keyTenant: []byte(tenant + "\r\n"), keyClient: []byte(application)}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return &corev1.Secret{Data: data}
}

func mustFail(t *testing.T, err error) *Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	return e
}

// outcome puts the end of a call in a word or two.
func outcome(err error) string {
	switch e, ok := errors.AsType[*Error](err); {
	case err == nil:
		return "done"
	case errors.Is(err, ErrLost):
		return "lost"
	case !ok:
		return "untyped: " + err.Error()
	case e.Final:
		return "final " + e.Code
	default:
		return "open " + e.Code
	}
}
