package arm

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestANameStaysText(t *testing.T) {
	s := serve(t, answer(200, `{}`))
	c := s.client(t)
	for i, name := range []string{"a?b=c", "a#b", "%2e%2e", "a%2Fb", "100%", "é ü", "*", "@"} {
		if _, err := c.Get(t.Context(), thing+"/"+name, "1&x=y"); err != nil {
			t.Fatal(err)
		}
		if requests, _ := s.seen(); requests[i].URL.Path != thing+"/"+name || requests[i].URL.RawQuery != "api-version=1%26x%3Dy" {
			t.Errorf("%q arrived as %s", name, requests[i].URL)
		}
	}
	for _, name := range []string{"..", "./b", "/b", `..\b`, "a\nb"} {
		if _, err := c.Delete(t.Context(), thing+"/"+name, version); outcome(err) != "final InvalidResourceID" {
			t.Errorf("%q: got %v", name, err)
		}
	}
	if _, err := c.Action(t.Context(), thing, "x/regenerateKey", version); outcome(err) != "final InvalidAction" {
		t.Errorf("an action of two words: got %v", err)
	}
}

func TestGet(t *testing.T) {
	for _, tc := range []struct {
		name       string
		reply      reply
		body, want string
	}{
		{"found", answer(200, `{"a":1}`), `{"a":1}`, "done"},
		{"missing", refusal(404, "NamespaceNotFound"), "", "done"},
		{"an empty reply is not a missing resource", answer(200, ""), "", "open BadReply"},
		{"a proxy's page", answer(200, "<html>"), "", "open BadReply"},
		{"too long", answer(200, `"`+strings.Repeat("x", maxReplyBytes)+`"`), "", "open BadReply"},
	} {
		got, err := serve(t, tc.reply).client(t).Get(t.Context(), thing, version)
		if string(got) != tc.body || outcome(err) != tc.want {
			t.Errorf("%s: got %.20s, %v", tc.name, got, err)
		}
	}
	if err := serve(t, refusal(404, "SubscriptionNotFound")).client(t).Check(t.Context()); outcome(err) != "final SubscriptionNotFound" {
		t.Errorf("checking a missing subscription: got %v", err)
	}
}

func TestAListIsWholeOrFails(t *testing.T) {
	first := answer(200, `{"value":[1,2],"nextLink":"SELF/next?$filter=a eq b"}`)
	for _, tc := range []struct {
		name, want string
		items      int
		replies    []reply
	}{
		{"two pages", "done", 3, []reply{first, answer(200, `{"value":[3],"nextLink":null}`)}},
		{"missing", "done", 0, []reply{refusal(404, "ResourceGroupNotFound")}},
		{"a later page is missing", "final NotFound", 0, []reply{first, refusal(404, "NotFound")}},
		{"a circle", "open BadReply", 0, []reply{first}},
		{"not a list", "open BadReply", 0, []reply{answer(200, `{}`)}},
	} {
		items, err := serve(t, tc.replies...).client(t).List(t.Context(), thing, version)
		if len(items) != tc.items || outcome(err) != tc.want {
			t.Errorf("%s: got %s, %v", tc.name, items, err)
		}
	}
}

func TestNoReply(t *testing.T) {
	s := serve(t, answer(200, `{}`))
	c := s.client(t)
	if err := c.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.Check(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	s.mu.Lock() // the server hangs
	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := c.Delete(soon, thing, version)
	s.mu.Unlock()
	if outcome(err) != "open Unreachable" || !strings.HasSuffix(err.Error(), "it took too long") {
		t.Errorf("a hung server: got %v", err)
	}
	_ = s.Listener.Close()
	if _, err := c.Delete(t.Context(), thing, version); outcome(err) != "final Unreachable" {
		t.Errorf("a request that was never sent: got %s, %v", outcome(err), err)
	}
}

func TestClouds(t *testing.T) {
	for spec, want := range map[v1alpha1.AzureCloud]string{
		{}:                   "https://login.microsoftonline.com https://management.azure.com https://management.core.windows.net//.default",
		{Name: "AzureChina"}: "https://login.chinacloudapi.cn https://management.chinacloudapi.cn https://management.core.chinacloudapi.cn/.default",
		{Endpoint: " HTTPS://ARM.test:443/ ", AuthorityHost: "https://login.test/"}:        "https://login.test https://arm.test https://arm.test/.default",
		{Endpoint: "https://arm.test", AuthorityHost: "https://l.test", Audience: "api:x"}: "https://l.test https://arm.test api:x/.default",
		{Name: "Other"}:                "cloud.name",
		{Endpoint: "http://arm.test"}:  "cloud.endpoint",
		{Endpoint: "https://arm.test"}: "cloud.authorityHost",
		{CABundle: "ca.pem"}:           "cloud.caBundle",
	} {
		var got string
		if c, err := newCloud(spec); err != nil {
			got, _, _ = strings.Cut(err.Error(), " ")
		} else {
			got = c.authority.String() + " " + c.endpoint.String() + " " + c.scope
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s", spec, got, want)
		}
	}
}

func TestIsEndpoint(t *testing.T) {
	c := Client{endpoint: &url.URL{Scheme: "https", Host: "arm.test", Path: "/arm"}}
	for address, want := range map[string]bool{
		"https://ARM.test:443/arm/x": true, "https://arm.test:444/arm/x": false, "https://arm.test.other.test/arm/x": false,
		"https://arm.test/army/x": false, "https://arm.test/arm/%2e%2e/x": false, "https://u@arm.test/arm/x": false,
	} {
		if u, _ := url.Parse(address); c.isEndpoint(u) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestAProviderIsRegisteredOnce(t *testing.T) {
	named := answer(409, `{"error":{"code":"MissingSubscriptionRegistration","message":"The subscription is not registered to use namespace 'Microsoft.Other'."}}`)
	for _, tc := range []struct {
		name, provider, says string
		put, register        reply
	}{
		{"by the ID", "Microsoft.Test", "is being registered", refusal(409, "MissingSubscriptionRegistration"), answer(200, `{}`)},
		{"by the message", "Microsoft.Other", "is being registered", named, answer(200, `{}`)},
		{"without the right", "Microsoft.Other", "az provider register --namespace Microsoft.Other", named, refusal(403, "AuthorizationFailed")},
	} {
		s := serve(t, tc.put)
		s.byPath = map[string]reply{"/register": tc.register}
		c := s.client(t)
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() { _, _ = c.Put(t.Context(), thing, version, []byte(`{}`), "") })
		}
		wg.Wait()
		_, err := c.Put(t.Context(), thing, version, []byte(`{}`), "")
		calls := s.count("/subscriptions/" + subscription + "/providers/" + tc.provider + "/register")
		if e := mustFail(t, err); calls != 1 || !e.Final || e.Class != Retry || !strings.HasSuffix(e.Message, tc.says) || (e.RetryAfter > 0) != (tc.register.status == 200) {
			t.Errorf("%s: got %#v after %d calls to register", tc.name, e, calls)
		}
	}
}
