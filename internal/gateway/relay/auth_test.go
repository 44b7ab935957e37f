package relay

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"google.golang.org/grpc"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// guarded returns an errand whose backend tells what reached it.
func (r *rig) guarded(auth routing.Auth) routing.Errand {
	e := r.errand(nil, serveHTTP(r.t, nil, func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintf(w, "%s user=%s role=%s type=%s %s", req.RequestURI, append(req.Header["User"], req.Header["X_user"]...), req.Header["Role"], req.Header["Content-Type"], must(io.ReadAll(req.Body)))
	}))
	e.Auth = []routing.Auth{auth}
	return e
}

func TestBasicAuth(t *testing.T) {
	r := startRig(t)
	setPassword := func(password string) {
		hash := must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))
		r.put("secret users", routing.Entry{Secret: &routing.Secret{Users: map[string]string{"ann": string(hash)}}})
	}
	as := func(login string) []string {
		return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(login))}
	}
	const passed, refused = "200 /cart?a=1 user=[] role=[] type=[]", "401 Unauthorized"
	e := r.guarded(routing.Auth{Basic: &routing.BasicAuth{Realm: "a\"$b\\\r\nc", Users: "secret users"}})
	r.expect("500 Internal Server Error", e, nil, as("ann:one")...)

	setPassword("one")
	if got, want := r.expect(refused, e, nil).Get("WWW-Authenticate"), `Basic realm="a\"$b\\  c"`; got != want {
		t.Errorf("the challenge is %s, want %s", got, want)
	}
	r.expect(passed, e, nil, as("ann:one")...)
	r.expect(passed, e, nil, as("ann:one")...)
	r.expect(refused, e, nil, as("ann:two")...)
	r.expect(refused, e, nil, as("bob:one")...)
	setPassword("two")
	r.expect(refused, e, nil, as("ann:one")...)

	e.Endpoint = ""
	r.expect(refused, e, nil)
	r.expect("503 Service Unavailable", e, nil, as("ann:two")...)
	r.expect("500 Internal Server Error", r.guarded(routing.Auth{}), nil)
}

func TestExternalAuthOverHTTP(t *testing.T) {
	r := startRig(t)
	auth := &routing.ExternalAuth{Path: "check/", RequestHeaders: []string{"x-want"}}
	auth.Backend = r.backend(nil, serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("User", "ann")
		switch req.Header.Get("X-Want") {
		case "yes":
		case "empty":
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Location", "/login")
			w.WriteHeader(http.StatusFound)
		}
		fmt.Fprintf(w, "%s %s%s %v %s", req.Method, req.Host, req.RequestURI, req.Header, must(io.ReadAll(req.Body)))
	}))
	e := r.guarded(routing.Auth{External: auth})
	header := r.expect("302 POST shop.test/check/cart?a=1 map[Authorization:[t] Content-Length:[0]]", e, unsized("hi"), "Authorization", "t", "Cookie", "c")
	if header.Get("Location") != "/login" {
		t.Errorf("the refusal has %v, want the authorizer's Location", header)
	}
	r.expect("403 Forbidden", e, nil, "X-Want", "empty")
	r.expect("200 /cart?a=1 user=[ann] role=[boss] type=[a/b] hi", e, unsized("hi"), "X-Want", "yes", "User", "eve", "Role", "boss", "Content-Type", "a/b")
	auth.ResponseHeaders = []string{"role", "x-user"}
	r.expect("200 /cart?a=1 user=[] role=[] type=[]", e, nil, "X-Want", "yes", "Role", "boss", "X_User", "eve")

	auth.MaxBodyBytes = 2
	r.expect("302 POST shop.test/check/cart?a=1 map[Content-Length:[2]] hi", e, unsized("hi"))
	r.expect("200 /cart?a=1 user=[] role=[] type=[] hi", e, unsized("hi"), "X-Want", "yes")
	r.expect("413 Request Entity Too Large", e, unsized("hey"), "X-Want", "yes")

	for _, auth.Backend = range []string{r.backend(nil, vacant()), "backend gone"} {
		r.expect("503 Service Unavailable", e, nil, "X-Want", "yes")
	}
	e.URI = "/a%2Fb/%2e%2e/../open"
	r.expect("400 Bad Request", e, nil, "X-Want", "yes")
}

// rawCodec lets a real gRPC server take messages as they are encoded.
type rawCodec struct{}

func (rawCodec) Name() string                  { return "proto" }
func (rawCodec) Marshal(v any) ([]byte, error) { return v.(message), nil }
func (rawCodec) Unmarshal(data []byte, v any) error {
	*v.(*message) = slices.Clone(data)
	return nil
}

func TestExternalAuthOverGRPC(t *testing.T) {
	r := startRig(t)
	verdicts, questions := make(chan message, 1), make(chan message, 1)
	server := grpc.NewServer(grpc.ForceServerCodec(rawCodec{}), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		var question message
		err := stream.RecvMsg(&question)
		questions <- question
		if verdict := <-verdicts; verdict != nil && err == nil {
			return stream.SendMsg(verdict)
		}
		return errors.New("out of order")
	}))
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(l) }()
	defer server.Stop()
	e := r.guarded(routing.Auth{External: &routing.ExternalAuth{Backend: r.backend(nil, endpointAt(l.Addr())), GRPC: true, RequestHeaders: []string{"role"}, MaxBodyBytes: 9}})

	pair := func(name, value string) message { return message{}.text(1, name).text(2, value) }
	option := func(name, value string) message { return message{}.bytes(1, pair(name, value)) }
	status := func(code uint64) message { return message{}.bytes(1, message{}.number(1, code)) }
	const down = "503 Service Unavailable"
	for _, tc := range []struct {
		name          string
		verdict       message
		want, cookies string
	}{
		{"OK passes", status(0), "200 /cart?a=1 user=[eve] role=[a b] type=[] hi", ""},
		{"and can edit", status(0).bytes(3, message{}.
			bytes(2, option("user", "ann")).bytes(2, option("role", "c").bytes(2, message{}.number(1, 1))).
			bytes(6, option("set-cookie", "s")).bytes(7, pair("b", "x y")).text(8, "a")), "200 /cart?b=x+y user=[ann] role=[a b c] type=[] hi", "s"},
		{"or remove", status(0).bytes(3, message{}.text(5, "user")), "200 /cart?a=1 user=[] role=[a b] type=[] hi", ""},
		{"any other status refuses", status(7), "403 Forbidden", ""},
		{"in its own words", status(16).bytes(2, status(401).bytes(2, option("set-cookie", "s")).text(3, "who?")), "401 who?", "s"},
		{"an error refuses", nil, down, ""},
		{"so does an empty answer", message{}, down, ""},
		{"and a broken one", message{}.bytes(1, []byte{0x08}), down, ""},
	} {
		t.Log(tc.name)
		verdicts <- tc.verdict
		if got := r.expect(tc.want, e, strings.NewReader("hi"), "User", "eve", "Role", "a", "Role", "b").Get("Set-Cookie"); got != tc.cookies {
			t.Errorf("the cookie is %q, want %q", got, tc.cookies)
		}
		var d decoder
		attributes := d.one(<-questions, 1)
		request := d.one(d.one(attributes, 4), 2)
		headers := d.all(request, 3)
		got := fmt.Sprintf("%s %s %s%s %s %d %s", d.one(d.one(d.one(d.one(attributes, 1), 1), 1), 2),
			d.one(request, 2), d.one(request, 5), d.one(request, 4), d.one(request, 11), len(headers), d.one(headers[0], 2))
		if want := "192.0.2.7 POST shop.test/cart?a=1 hi 1 a,b"; got != want || d.err != nil {
			t.Errorf("the authorizer was asked %q, want %q", got, want)
		}
	}
}
