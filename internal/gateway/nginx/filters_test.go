package nginx

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
)

func pairs(texts ...string) (headers []routing.Header) {
	for pair := range slices.Chunk(texts, 2) {
		headers = append(headers, routing.Header{Name: pair[0], Value: pair[1]})
	}
	return headers
}

func TestHeaderEdits(t *testing.T) {
	r := startRig(t)
	backends := r.backend("web")
	backends[0].Filters = &routing.Filters{
		RequestHeaders:  &routing.HeaderEdit{Set: pairs("Last", "backend")},
		ResponseHeaders: &routing.HeaderEdit{Set: pairs("Last", "backend")},
	}
	r.serve("/", routing.Rule{Backends: backends, Filters: &routing.Filters{
		RequestHeaders: &routing.HeaderEdit{
			Remove: []string{"gone", "X-Real-IP"},
			Set:    pairs("host", "inner.test", "X-Forwarded-Proto", "https", "Last", "rule", "A_b", hostile),
			Add:    pairs("List", "c", "X-Forwarded-For", "192.0.2.1", "Cookie", "b=2", "New", "1"),
		},
		ResponseHeaders: &routing.HeaderEdit{Remove: []string{"gone"}, Set: pairs("Last", "rule", "A_b", hostile), Add: pairs("List", "b")},
	}})
	got := r.get("/", "Gone: 1", "Gone: 2", "List: a", "List: b", "Last: 1", "Last: 2", "Cookie: a=1", "Reply-Gone: 1", "Reply-List: a",
		"X-Forwarded-For: 10.0.0.1", "X-Forwarded-For: 10.0.0.2", "Forwarded: for=x", "Skein-Errand: {}", "Reply-X-Accel-Redirect: @relay_streamed")
	expect(t, "host", got.Host, "inner.test")
	expectHeaders(t, got.Header, map[string]string{
		"Gone": "", "X-Real-IP": "", "Forwarded": "", "Skein-Errand": "", "Last": "backend", "A_b": hostile, "List": "a,b,c", "Cookie": "a=1; b=2", "New": "1",
		"X-Forwarded-Proto": "https", "X-Forwarded-For": "127.0.0.1,192.0.2.1", "X-Forwarded-Host": "shop.test",
	})
	expectHeaders(t, got.Reply, map[string]string{"Gone": "", "Last": "backend", "A_b": hostile, "List": "a,b"})
}

func TestUnderscoresForgeNoHeader(t *testing.T) {
	r := startRig(t)
	backends := r.backend("web")
	r.serve("/", routing.Rule{Backends: backends})
	r.serve("/edited", routing.Rule{Backends: backends, Filters: &routing.Filters{RequestHeaders: &routing.HeaderEdit{
		Remove: []string{"X-Is-Admin"}, Set: pairs("X_User", "own", "X-User", "ann", "X-Group", "staff"),
	}}})
	sent := []string{
		"X_Forwarded_For: 1", "x-forwarded_for: 1", "X_Forwarded-Host: 1", "X_Forwarded_Port: 1", "X_FORWARDED_PROTO: 1", "X_Real_IP: 1",
		"X_User: 1", "X_Group: 1", "x_group: 2", "X-Is_Admin: 1", "X_Other: 1",
	}
	for path, want := range map[string][]string{
		"/":       {"X-Is_admin: 1", "X_group: 1,2", "X_other: 1", "X_user: 1"},
		"/edited": {"X_other: 1", "X_user: own"},
	} {
		var got []string
		for name, values := range r.get(path, sent...).Header {
			if strings.Contains(name, "_") {
				got = append(got, name+": "+strings.Join(values, ","))
			}
		}
		slices.Sort(got)
		expect(t, path, got, want)
	}
}

func TestLineBreaksStayText(t *testing.T) {
	r := startRig(t)
	const text = hostile + "\r\nInjected: 1\r\n\r\n"
	edit := &routing.HeaderEdit{Set: pairs("A", text), Add: pairs("B", text)}
	key := routing.Template{{Text: text}}
	backends := r.backendOf(text, &routing.Upstream{Method: routing.Hash, HashKey: key}, r.endpoint("web"), r.endpoint("web"))
	for i, tc := range []struct {
		filters routing.Filters
		want    string
	}{
		{routing.Filters{RequestHeaders: edit, ResponseHeaders: edit}, "web"},
		{routing.Filters{Rewrite: &routing.Rewrite{Path: "/a b\r\nInjected: 1"}}, "web"},
		{routing.Filters{Rewrite: &routing.Rewrite{Host: "a\r\nInjected: 1"}}, "400"}, // from the backend
		{routing.Filters{Redirect: &routing.Redirect{Status: 302, Scheme: text, Rewrite: routing.Rewrite{Host: text, Path: text}}}, "302"},
		{routing.Filters{CORS: &routing.CORS{Origins: []string{text, "*"}, ExposeHeaders: []string{text}}}, "web"},
	} {
		r.serve("/", routing.Rule{
			Route: text, Backends: backends, Filters: &tc.filters, Session: &routing.Session{Name: text},
			Policy: &routing.Policy{Limits: []routing.Limit{{ID: text, Key: key, PerMinute: 1, Burst: 9, Prompt: 9}}},
		})
		if got := r.get("/", "Origin: https://a.test"); got.Name != tc.want || got.Header.Get("Injected")+got.Reply.Get("Injected") != "" {
			t.Errorf("case %d: got %+v, want %s and no new header", i, got, tc.want)
		}
	}
}

func TestRewrites(t *testing.T) {
	r := startRig(t)
	backends := r.backend("web")
	for _, tc := range []struct {
		prefix  string
		rewrite routing.Rewrite
		target  string
		want    string
	}{
		{"/a", routing.Rewrite{Path: "/x%20$host;"}, "/a/b?q=%2f+&q", "/x%20$host;?q=%2f+&q"},
		{"/a", routing.Rewrite{Path: "/x", Prefix: true}, "/a/b%2Fc%20+?q=%2f", "/x/b%2Fc%20+?q=%2f"},
		{"/a", routing.Rewrite{Path: "/x", Prefix: true}, "/%61/%62", "/x/%62"},
		{"/a", routing.Rewrite{Path: "/x/", Prefix: true}, "/a/", "/x/"},
		{"/a", routing.Rewrite{Path: "/x/", Prefix: true}, "/a", "/x"},
		{"/a", routing.Rewrite{Path: "/", Prefix: true}, "/a?", "/?"},
		{"/a", routing.Rewrite{Path: "/", Prefix: true}, "/a/b", "/b"},
		{"/a", routing.Rewrite{Path: "/x", Prefix: true}, "//a/../a/b", "/x/b"},
		{"/", routing.Rewrite{Path: "/x", Prefix: true}, "/b", "/x/b"},
		{"/", routing.Rewrite{Host: "inner.test"}, "/b%2F", "/b%2F"},
	} {
		r.serve(tc.prefix, routing.Rule{Backends: backends, Filters: &routing.Filters{Rewrite: &tc.rewrite}})
		got := r.get(tc.target)
		expect(t, tc.target, got.Host+got.URI, cmp.Or(tc.rewrite.Host, "shop.test")+tc.want)
	}
}

func TestRedirects(t *testing.T) {
	r := startRig(t)
	for want, redirect := range map[string]routing.Redirect{
		fmt.Sprintf("http://shop.test:%d/a/b%%2F?q=+", r.port): {Status: 302},
		"https://shop.test/a/b%2F?q=+":                         {Status: 301, Scheme: "https"},
		"https://shop.test:80/a/b%2F?q=+":                      {Status: 303, Scheme: "https", Port: 80},
		"http://new.test/x?q=+":                                {Status: 307, Port: 80, Rewrite: routing.Rewrite{Host: "new.test", Path: "/x"}},
		"http://shop.test/x/b%2F?q=+":                          {Status: 308, Scheme: "http", Rewrite: routing.Rewrite{Path: "/x", Prefix: true}},
	} {
		filters := &routing.Filters{Redirect: &redirect, ResponseHeaders: &routing.HeaderEdit{Set: pairs("Edited", "1")}}
		for _, rule := range []routing.Rule{{Filters: filters}, {Backends: []routing.Backend{{Weight: 1, Filters: filters}}}} {
			r.serve("/a", rule)
			got := r.send(t, "GET /a/b%2F?q=+", "shop.test:1234", "")
			expect(t, "status", got.Name, fmt.Sprint(redirect.Status))
			expectHeaders(t, got.Reply, map[string]string{"Location": want, "Edited": "1"})
		}
	}
}

func TestCORS(t *testing.T) {
	r := startRig(t)
	backends, all := r.backend("web"), []string{"*"}
	r.serve("/", routing.Rule{Backends: backends, Filters: &routing.Filters{CORS: &routing.CORS{
		Origins: []string{"https://a.test:443", "https://*.b.test", "http://*:81"}, Methods: []string{"GET", "PUT"},
		Headers: []string{"x-a", "x-b"}, ExposeHeaders: []string{"x-c"}, MaxAgeSeconds: 60,
	}}})
	r.serve("/all", routing.Rule{Backends: backends, Filters: &routing.Filters{CORS: &routing.CORS{
		Origins: all, Methods: all, Headers: all, ExposeHeaders: all, Credentials: true, MaxAgeSeconds: 5,
	}}})
	for origin, allowed := range map[string]bool{
		"https://a.test": true, "https://x.y.b.test": true, "http://any:81": true,
		"http://a.test": false, "https://a.test:8443": false, "https://b.test": false, "https://xb.test": false, "https://evil/.b.test": false, "null": false,
	} {
		got := r.get("/", "Origin: "+origin, "Reply-Access-Control-Allow-Origin: *")
		expectHeaders(t, got.Reply, map[string]string{"Access-Control-Allow-Origin": map[bool]string{true: origin}[allowed], "Vary": "Origin"})
	}
	const asks = "Origin: https://a.test\r\nAccess-Control-Request-Method: PUT\r\nAccess-Control-Request-Headers: x-a"
	for path, want := range map[string][]string{"/": {"GET, PUT", "x-a, x-b", "60", ""}, "/all": {"PUT", "x-a", "5", "true"}} {
		got := r.send(t, "OPTIONS "+path, "shop.test", asks)
		expect(t, "a preflight's status", got.Name, "204")
		expectHeaders(t, got.Reply, map[string]string{
			"Access-Control-Allow-Origin": "https://a.test", "Access-Control-Allow-Methods": want[0], "Access-Control-Allow-Headers": want[1],
			"Access-Control-Max-Age": want[2], "Access-Control-Allow-Credentials": want[3],
		})
	}
	expect(t, "OPTIONS that is no preflight", r.send(t, "OPTIONS /", "shop.test", "Origin: https://a.test").Name, "web")
	if got := r.get("/all", "Origin: https://a.test", "Reply-X-D: 1").Reply.Get("Access-Control-Expose-Headers"); !strings.Contains(got, "x-d") {
		t.Errorf("with credentials %q is exposed, want the headers by name", got)
	}
}

func TestPatterns(t *testing.T) {
	r := startRig(t)
	site := r.site("*", "*")
	rule := func(name string) *routing.Rule { return &routing.Rule{Backends: r.backend(name)} }
	r.put(table{site.Key(): {}, site.PrefixKey("/"): r.to("rest"), site.PrefixKey("/n"): r.to("prefix"), site.ExactKey("/n/1"): r.to("exact"),
		site.RegexKey(): {Matches: []routing.Match{
			{Path: `\A(?:/n/[0-9]+|/[\x{100}-\x{10FFFF}])\z`, Rule: rule("pattern")},
			{Path: `\A(?:/slow/(?:a+)+[bc])\z`, Rule: rule("slow")},
			{Path: `\A(?:/wide/(?-s:.*a.*a.*a.*a.*[bc]))\z`, Rule: rule("slow")},
			{Path: `\A(?:/long/(?:ab|c)*)\z`, Rule: rule("long")},
			{Path: `\A(?:/h)\z`, HeaderPatterns: map[string]string{"v": `\A(?:` + regexp.QuoteMeta(hostile) + `|[0-9]*)\z`}, Rule: rule("header")},
			{Path: `\A(?:/q)\z`, QueryPatterns: map[string]string{"v": `\A(?:(?i:A B))\z`}, Rule: rule("query")},
			{Path: `\A(?:/broken)\z`, QueryPatterns: map[string]string{"v": `(`}, Rule: rule("broken")},
		}},
	})
	for _, tc := range []struct{ name, target, header, want string }{
		{"an exact path beats a pattern", "/n/1", "", "exact"},
		{"a pattern beats a prefix", "/n/2", "", "pattern"},
		{"a pattern is for the whole path", "/n/2x", "", "prefix"},
		{"a pattern reads UTF-8", "/%E2%82%AC", "", "pattern"},
		{"a long path fits", "/long/" + strings.Repeat("ab", 3000), "", "long"},
		{"a header fits", "/h", "V: " + hostile, "header"},
		{"a missing header does not", "/h", "", "rest"},
		{"a query fits", "/q?v=a+b", "", "query"},
		{"an exponential pattern is cut off", "/slow/" + strings.Repeat("a", 60), "", "500"},
		{"and so is a polynomial one", "/wide/" + strings.Repeat("a", 6000), "", "500"},
		{"text that is not UTF-8 does not fall through", "/h", "V: \xff", "500"},
		{"nor does a broken pattern", "/broken?v=1", "", "500"},
	} {
		expect(t, tc.name, r.get(tc.target, tc.header).Name, tc.want)
	}
}

func TestAPathLeadsWhereItWasRouted(t *testing.T) {
	r := startRig(t)
	site, open := r.site("*", "*"), routing.Rule{Backends: r.backend("open")}
	r.serve("/", routing.Rule{Backends: r.backend("guarded")})
	r.serve("/open", open)
	r.put(table{site.RegexKey(): {Matches: []routing.Match{{Path: `\A/open/[^/]+/secret\z`, Rule: &routing.Rule{}}}}})
	for target, want := range map[string]string{
		"/open/a%2Fb//c%3B?x=/../":  "open /open/a%2Fb//c%3B?x=/../",
		"/open/a..b/..c":            "open /open/a..b/..c",
		"/admin/../open/%3B?q":      "open /open/%3B?q",
		"/admin/%2e%2E/open/.":      "open /open/",
		"/admin/..%2Fopen":          "open /open",
		"/admin//../open":           "open /open",
		"/open%2Fadmin":             "open /open/admin",
		"//open":                    "open /open",
		"/open/a%2Fb/secret":        "open /open/a/b/secret",
		"/open//a%2Fb/secret":       "open /open/a/b/secret",
		"/open/../admin":            "guarded /admin",
		"http://shop.test?q":        "guarded /?q",
		"/open/..;/admin":           "400 ",
		"/open/..%5Cadmin":          "400 ",
		"/open#/../admin":           "400 ",
		"/open/%252e%252e/%252Fadm": "open /open/%252e%252e/%252Fadm",
	} {
		got := r.get(target)
		expect(t, target, got.Name+" "+got.URI, want)
	}
}

func TestParametersAndBackslashesPassNoGuard(t *testing.T) {
	r := startRig(t)
	web := r.backend("web")
	auth := &routing.Filters{Auth: []routing.Auth{{Basic: &routing.BasicAuth{}}}}
	for prefix, rule := range map[string]routing.Rule{
		"/":        {Backends: web},
		"/app":     {Backends: web, Policy: &routing.Policy{Buffered: true}},
		"/admin":   {Backends: web, Filters: auth},
		"/share":   {Backends: []routing.Backend{{Key: web[0].Key, Weight: 1, Filters: auth}}},
		"/listed":  {Backends: web, Policy: &routing.Policy{Access: []routing.Access{{Allow: prefixes("127.0.0.0/8")}}}},
		"/limited": {Backends: web, Policy: &routing.Policy{Limits: []routing.Limit{{PerMinute: 1}}}},
		"/closed":  {},
	} {
		r.serve(prefix, rule)
	}
	for _, target := range []string{
		"/admin;x/secret", "/;/admin/secret", "/admin%5Csecret", `/admin\secret`, "/admin%3Bx/secret", "/.;/admin", "/.%5cadmin",
		"/;x%2Fy/admin", "/;x%5Cadmin", "/admin;x/%252e%252e", "/share;x", "/listed;x", "/limited;x", "/closed;x",
	} {
		expect(t, target, r.get(target).Name, "400")
	}
	for _, target := range []string{"/app;jsessionid=1", "/listed/a;jsessionid=1", "/a%5Cb", "/a;admin", "/?q=;/admin"} {
		expect(t, target, r.get(target).URI, target)
	}
}
