package nginx

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

func https(gw *routing.Gateway) { gw.Ports[0].Protocol = routing.HTTPS }

// issue makes a certificate that can sign others. With no issuer, it signs itself.
func issue(t *testing.T, name string, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	return issueFor(t, key, name, issuer)
}

func issueFor(t *testing.T, key crypto.Signer, name string, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	testenv.Must(t, err)
	leaf, err := x509.ParseCertificate(der)
	testenv.Must(t, err)
	return &tls.Certificate{Certificate: append([][]byte{der}, issuer.Certificate...), PrivateKey: key, Leaf: leaf}
}

func pemOf(cert *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Leaf.Raw}))
}

func secretOf(t *testing.T, cert *tls.Certificate) routing.Entry {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	testenv.Must(t, err)
	return routing.Entry{Secret: &routing.Secret{Certificate: pemOf(cert), Key: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))}}
}

// secure adds an HTTPS listener whose certificate and backend both have its name.
func (r *rig) secure(name string, clients *routing.ClientValidation) {
	site := r.site(name, "*")
	r.put(table{
		"secret " + name:                  secretOf(r.t, issue(r.t, name, nil)),
		routing.ListenerKey(r.port, name): {Listener: &routing.Listener{Protocol: routing.HTTPS, Certificates: []string{"secret " + name}, Clients: clients}},
		site.Key():                        {},
		site.PrefixKey("/"):               r.to(name),
	})
}

// greeting checks no certificate, so that a test can say which one came.
func greeting(sni string, own *tls.Certificate) *tls.Config {
	return &tls.Config{ServerName: sni, InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if own == nil {
			return &tls.Certificate{}, nil
		}
		return own, nil
	}}
}

// visit makes one request on a new connection. The name of who answers is "none" if nobody does.
func (r *rig) visit(config *tls.Config, host string) (name string, state tls.ConnectionState) {
	conn, err := tls.Dial("tcp", r.address(), config)
	if err != nil {
		return "none", state
	}
	state = conn.ConnectionState()
	got, err := exchangeOn(conn, "GET / HTTP/1.1\r\nHost: "+host+"\r\n\r\n")
	if err != nil {
		return "none", state
	}
	return got.Name, state
}

func (r *rig) h2(config *tls.Config) *http.Client {
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	r.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

func TestSNI(t *testing.T) {
	r := startRig(t, https)
	r.secure("a.test", nil)
	r.secure("*.test", nil)
	r.put(table{
		routing.ListenerKey(r.port, "lost.test"):   {Listener: &routing.Listener{Protocol: routing.HTTPS, Certificates: []string{"secret lost"}}},
		routing.ListenerKey(r.port, "stream.test"): {Listener: &routing.Listener{Protocol: routing.TLS, Certificates: []string{"secret a.test"}}},
	}, routing.ListenerKey(r.port, "*"))
	for _, tc := range []struct{ name, sni, host, certificate, want string }{
		{"the narrowest listener answers", "a.test", "a.test", "a.test", "a.test"},
		{"case means nothing", "A.Test", "a.TEST.", "a.test", "a.test"},
		{"hosts of one listener share a connection", "b.test", "c.test", "*.test", "*.test"},
		{"a host of another listener is misdirected", "b.test", "a.test", "*.test", "421"},
		{"a host of no listener is not found", "a.test", "other", "a.test", "404"},
		{"a name of no listener is refused", "other", "a.test", "", "none"},
		{"so is no name", "", "a.test", "", "none"},
		{"and a listener with no certificate", "lost.test", "lost.test", "", "none"},
		{"and a TLS listener", "stream.test", "stream.test", "", "none"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, state := r.visit(greeting(tc.sni, nil), tc.host)
			if expect(t, "answer", got, tc.want); got != "none" {
				expect(t, "certificate", state.PeerCertificates[0].Subject.CommonName, tc.certificate)
			}
		})
	}
	r.secure("*", nil)
	got, _ := r.visit(greeting("", nil), "other")
	expect(t, "with no name, and a listener for any", got, "*")

	testenv.Must(t, filepath.WalkDir(r.config.Dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("PRIVATE KEY")) {
			t.Errorf("%s holds a key", path)
		}
		return err
	}))
}

func TestAnySNI(t *testing.T) {
	r := startRig(t, https, with(routing.Settings{AnySNI: true}))
	r.secure("a.test", nil)
	r.secure("b.test", nil)
	got, _ := r.visit(greeting("a.test", nil), "b.test")
	expect(t, "answer", got, "b.test")
}

func TestEachKindOfKeyIsOffered(t *testing.T) {
	r := startRig(t, https)
	r.secure("*", nil)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	r.put(table{
		"secret rsa":                     secretOf(t, issueFor(t, key, "rsa", nil)),
		routing.ListenerKey(r.port, "*"): {Listener: &routing.Listener{Protocol: routing.HTTPS, Certificates: []string{"secret *", "secret rsa"}}},
	})
	for suite, want := range map[uint16]string{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256: "rsa", tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: "*"} {
		config := greeting("a.test", nil)
		config.MaxVersion, config.CipherSuites = tls.VersionTLS12, []uint16{suite}
		if got, state := r.visit(config, "a.test"); got != "*" || state.PeerCertificates[0].Subject.CommonName != want {
			t.Errorf("with %s got %s, want an answer under the certificate %s", tls.CipherSuiteName(suite), got, want)
		}
	}
}

func TestClientCertificates(t *testing.T) {
	r := startRig(t, https)
	root, other := issue(t, "root", nil), issue(t, "other", nil)
	good, bad := issue(t, "good", issue(t, "middle", root)), issue(t, "bad", other)
	trust := func(pem string) { r.put(table{"secret ca": {Secret: &routing.Secret{Authorities: pem}}}) }
	trust(pemOf(root))
	strict := &routing.ClientValidation{Authorities: []string{"secret missing", "secret ca"}}
	r.secure("*", strict)
	r.secure("optional.test", &routing.ClientValidation{Authorities: strict.Authorities, Optional: true})
	r.secure("empty.test", &routing.ClientValidation{})
	for _, tc := range []struct {
		name, host string
		own        *tls.Certificate
		want       string
	}{
		{"a good one is let in", "a.test", good, "*"},
		{"a bad one gets no answer", "a.test", bad, "none"},
		{"nor does none", "a.test", nil, "none"},
		{"optional lets a bad one in", "optional.test", bad, "optional.test"},
		{"with no authority none is good", "empty.test", good, "none"},
	} {
		got, _ := r.visit(greeting(tc.host, tc.own), tc.host)
		expect(t, tc.name, got, tc.want)
	}

	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for own, want := range map[*tls.Certificate]string{nil: "none", good: "*"} {
			config := greeting("a.test", own)
			config.MaxVersion, config.ClientSessionCache = version, tls.NewLRUClientSessionCache(1)
			r.secure("*", nil)
			r.visit(config, "a.test")
			if _, state := r.visit(config, "a.test"); !state.DidResume {
				t.Errorf("%s: an open listener resumed no session", tls.VersionName(version))
			}
			r.secure("*", strict)
			for range 2 {
				if got, state := r.visit(config, "a.test"); got != want || state.DidResume {
					t.Errorf("%s: with an old session got %s, resumed %v; want %s", tls.VersionName(version), got, state.DidResume, want)
				}
			}
		}
	}

	client := r.h2(greeting("a.test", good))
	for _, step := range []struct {
		authorities string
		admitted    bool
	}{{pemOf(root), true}, {pemOf(other) + pemOf(root), true}, {pemOf(other), false}} {
		trust(step.authorities)
		_, err := echoOf(client.Get("https://" + r.address()))
		expect(t, "an open connection is admitted", err == nil, step.admitted)
		expect(t, "the client retried until it gave up", errors.Is(err, context.DeadlineExceeded), false)
	}
}

func TestHandover(t *testing.T) {
	r := startRig(t, with(routing.Settings{ClientAddress: &routing.ClientAddress{Trusted: prefixes("10.0.0.0/8")}}), func(gw *routing.Gateway) {
		gw.Ports[0].Protocol, gw.Ports[0].WithHTTPS = routing.TLS, true
	})
	r.secure("*", nil)
	for peer, want := range map[string]string{"192.0.2.7": "192.0.2.7", "10.0.0.1": "192.0.2.9"} {
		conn, err := net.Dial("unix", filepath.Join(r.config.Dir, routing.HandoverSocket(r.port)))
		testenv.Must(t, err)
		fmt.Fprintf(conn, "PROXY TCP4 %s 192.0.2.1 1000 443\r\n", peer)
		got, err := exchangeOn(tls.Client(conn, greeting("a.test", nil)), "GET / HTTP/1.1\r\nHost: a.test\r\nX-Forwarded-For: 192.0.2.9\r\n\r\n")
		testenv.Must(t, err)
		expectHeaders(t, got.Header, map[string]string{"X-Real-IP": want, "X-Forwarded-Port": fmt.Sprint(r.port), "X-Forwarded-Proto": "https"})
	}
	r.listen("tcp", r.address()) // the port itself is left to the relay
}

func TestNoRequestFailsWhileEverythingChanges(t *testing.T) {
	r := startRig(t, https, with(routing.Settings{Workers: 2}))
	r.secure("*", nil)
	site, endpoints := r.site("*", "*"), []routing.Endpoint{r.endpoint("web"), r.endpoint("web")}
	change := func(i int) {
		backend, keys := fmt.Sprint("backend ", i), []string{site.PrefixKey("/"), site.ExactKey("/")}
		r.put(table{
			"secret *": secretOf(t, issue(t, fmt.Sprint(i), nil)),
			backend:    {Endpoints: endpoints[i%2:]},
			keys[i%2]:  {Matches: []routing.Match{{Rule: &routing.Rule{Backends: []routing.Backend{{Key: backend, Weight: 1}}}}}},
		}, keys[1-i%2], fmt.Sprint("backend ", i-1))
	}
	change(0)
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	client := r.h2(greeting("a.test", nil))
	for range 2 {
		wg.Go(func() {
			for ctx.Err() == nil {
				fresh, _ := r.visit(greeting("a.test", nil), "a.test")
				if kept, err := echoOf(client.Get("https://" + r.address())); fresh != "web" || kept.Name != "web" {
					t.Errorf("a new connection got %s, and a kept one %s (%v)", fresh, kept.Name, err)
					return
				}
			}
		})
	}
	for i := 1; i <= 150; i++ {
		if change(i); i%50 == 0 {
			r.addPort()
		}
		if got, state := r.visit(greeting("a.test", nil), "a.test"); got != "web" || state.PeerCertificates[0].Subject.CommonName != fmt.Sprint(i) {
			t.Fatalf("after change %d got %s, or an old certificate", i, got)
		}
	}
}

func TestHTTPSRoutesAreNeverServedInClear(t *testing.T) {
	r := startRig(t)
	r.secure("*", nil)
	expect(t, "before the reload", r.get("/").Name, "404")
	https(&r.gateway)
	r.configure()
	testenv.Await(t, func() error {
		if got, _ := r.visit(greeting("shop.test", nil), "shop.test"); got != "*" {
			return fmt.Errorf("after the reload got %s, want the backend", got)
		}
		return nil
	})
}
