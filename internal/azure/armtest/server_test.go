package armtest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

const (
	group   = subscriptionID + "/resourceGroups/shop"
	ip      = group + "/providers/Microsoft.Network/publicIPAddresses/ip"
	nat     = group + "/providers/Microsoft.Network/natGateways/nat"
	vnet    = group + "/providers/Microsoft.Network/virtualNetworks/net"
	zone    = group + "/providers/Microsoft.Network/dnsZones/example.test"
	storage = group + "/providers/Microsoft.Storage/storageAccounts/shop"
	vault   = group + "/providers/Microsoft.KeyVault/vaults/shop"
	bus     = group + "/providers/Microsoft.ServiceBus/namespaces/shop"
	db      = group + "/providers/Microsoft.DBforPostgreSQL/flexibleServers/shop"
	located = `{"location":"West Europe"}`
)

// A user calls the handler with no network, so that it can be in a synctest bubble.
type user struct {
	*Server
	t      *testing.T
	token  string
	header http.Header // for the next request
}

func newUser(t *testing.T) *user {
	u := &user{Server: New(), t: t, header: http.Header{}}
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {ClientID}, "client_secret": {ClientSecret}, "scope": {"x/.default"}}
	reply, _ := decode(u.want("POST", "/"+Tenant+"/oauth2/v2.0/token", form.Encode(), 200).Body.Bytes())
	u.token = text(reply, "access_token")
	u.want("PUT", group, located, 201, "Succeeded")
	return u
}

// want checks a reply's status, and words that it has or, after a !, lacks.
func (u *user) want(method, target, body string, status int, words ...string) *httptest.ResponseRecorder {
	u.t.Helper()
	if !strings.Contains(target, "?") {
		target += "?api-version=2024-03-01"
	}
	r, w := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	r.Header, u.header = u.header, http.Header{}
	r.Header.Set("Authorization", "Bearer "+u.token)
	u.ServeHTTP(w, r)
	if w.Code != status {
		u.t.Fatalf("%s %s gave %d %s, want %d", method, target, w.Code, w.Body, status)
	}
	for _, word := range words {
		if word, lacks := strings.CutPrefix(word, "!"); strings.Contains(w.Body.String(), word) == lacks {
			u.t.Errorf("%s %s gave %s, which is wrong about %s", method, target, w.Body, word)
		}
	}
	return w
}

// finish looks at a resource until its operation has ended.
func (u *user) finish(id string, status int, words ...string) {
	u.t.Helper()
	u.want("GET", id, "", 200)
	u.want("GET", id, "", status, words...)
}

func TestAzuresOwnSDKSignsInAndFollowsEveryStyle(t *testing.T) {
	s := Start(t)
	s.Configure(func(s *Settings) { s.RetryAfter = 0 })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.CABundle))
	options := azcore.ClientOptions{
		Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: s.URL},
		Transport: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
		Retry:     policy.RetryOptions{MaxRetries: -1},
	}
	scope := policy.TokenRequestOptions{Scopes: []string{s.URL + "/.default"}}
	wrong, err1 := azidentity.NewClientSecretCredential(Tenant, ClientID, "wrong", &azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	asserted, err2 := azidentity.NewClientAssertionCredential(Tenant, ClientID, func(context.Context) (string, error) { return "a.b.c", nil },
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	if _, err := wrong.GetToken(t.Context(), scope); !strings.Contains(fmt.Sprint(err), "AADSTS7000215") {
		t.Errorf("a wrong secret gave %v", err)
	}

	pipeline := runtime.NewPipeline("test", "v1", runtime.PipelineOptions{PerRetry: []policy.Policy{runtime.NewBearerTokenPolicy(asserted, scope.Scopes, nil)}}, &options)
	write := func(method, id string) error {
		request, _ := runtime.NewRequest(t.Context(), method, s.URL+id+"?api-version=2024-03-01")
		request.Raw().Body = io.NopCloser(strings.NewReader(located))
		response, err := pipeline.Do(request) //nolint:bodyclose // the poller does
		if err != nil {
			return err
		}
		poller, err := runtime.NewPoller[struct{}](response, pipeline, nil)
		if err == nil {
			_, err = poller.PollUntilDone(t.Context(), &runtime.PollUntilDoneOptions{Frequency: time.Millisecond})
		}
		return err
	}
	ids := []string{group, ip, zone, storage, vault, bus, db, group + "/providers/Any.Other/things/one", subscriptionID + "/providers/Any.Other/things/two"}
	for _, id := range ids {
		if err := write("PUT", id); err != nil || s.Resource(id) == nil || s.Count("PUT", id) != 1 {
			t.Errorf("PUT %s gave %v and %s", id, err, s.Resource(id))
		}
	}
	for _, id := range []string{ip, storage, bus} {
		s.Inject(Fault{ID: id, FailOperation: true, Code: "Broken"})
		if err := write("DELETE", id); !strings.Contains(fmt.Sprint(err), "Broken") || s.Resource(id) == nil {
			t.Errorf("a failing DELETE of %s gave %v", id, err)
		}
	}
	s.Inject(Fault{Method: "PUT", LoseReply: true})
	if err := write("PUT", vnet); err == nil || s.Resource(vnet) == nil {
		t.Errorf("a lost reply gave %v and %s, want an error and the resource", err, s.Resource(vnet))
	}
	for _, id := range append(ids[1:], group) {
		if err := write("DELETE", id); err != nil || s.Resource(id) != nil {
			t.Errorf("DELETE %s gave %v and left %s", id, err, s.Resource(id))
		}
	}
	if s.Resource(vnet) != nil {
		t.Error("the network outlived its group")
	}
}

func TestAGetIsNotThePut(t *testing.T) {
	u := newUser(t)
	u.want("PUT", ip, `{"location":"West Europe","properties":{"publicIPAllocationMethod":"static"}}`, 201, "Updating", "!ipAddress", "Static", "westeurope", "Regional")
	u.finish(ip, 200, `"ipAddress":"203.0.113.1"`, "Succeeded")
	u.want("PUT", ip, located, 200, "203.0.113.1", "!Static")
	u.want("PUT", zone, `{"location":"global"}`, 201, "/dnszones/", "!provisioningState")
	u.want("PUT", bus, `{"location":"westus2","properties":{"zoneRedundant":false}}`, 201, `"zoneRedundant":true`)
	u.want("PUT", db, `{"location":"westeurope","properties":{"administratorLoginPassword":"hush"}}`, 201, "!hush", "West Europe")
	if !strings.Contains(string(u.Written(db)), "hush") {
		t.Errorf("Written = %s, want the password", u.Written(db))
	}

	u.Edit(storage, `{"location":"westeurope","tags":{"a":"kept"}}`)
	u.want("PUT", storage, located, 202)
	u.finish(storage, 200, "kept")
	u.want("PUT", storage, `{"location":"westeurope","tags":{}}`, 202)
	u.finish(storage, 200, "!kept")
}

func TestRefusals(t *testing.T) {
	u := newUser(t)
	u.want("GET", ip, "", 404, "ResourceNotFound")
	u.want("GET", bus, "", 404, "NamespaceNotFound")
	u.want("DELETE", ip, "", 204)
	u.want("PUT", strings.Replace(ip, "shop", "other", 1), located, 404, "ResourceGroupNotFound")
	u.want("PUT", vnet+"/subnets/a", "{}", 404, "ParentResourceNotFound")
	u.want("PUT", storage+"-A", located, 400, "AccountNameInvalid")
	u.want("DELETE", storage+"-A", "", 400, "AccountNameInvalid")
	u.want("PUT", ip, "{}", 400, "LocationRequired")
	u.want("PUT", ip, "[]", 400, "InvalidRequestContent")
	u.want("PUT", group, `{"location":"eastus"}`, 409, "InvalidResourceLocation")
	u.want("GET", subscriptionID, "", 200, "Enabled")
	u.want("GET", "/subscriptions/"+Tenant, "", 404, "SubscriptionNotFound")

	u.Unregister("Microsoft.Network")
	u.want("PUT", ip, located, 409, "MissingSubscriptionRegistration")
	u.want("POST", providersPath+"/Microsoft.Network/register", "", 200, "Registering")
	u.want("GET", providersPath+"/Microsoft.Network", "", 200, `"Registered"`)
	u.Inject(Fault{ID: ip, Status: 503})
	u.want("PUT", ip, located, 503, "ServiceUnavailable")
	u.Inject(Fault{ID: ip, ExpireOperation: true})
	u.want("GET", u.want("PUT", ip, located, 201).Header().Get("Azure-AsyncOperation"), "", 404)
	u.finish(ip, 200, "Succeeded")
}

func TestAParentsPutDeletesTheChildrenItOmits(t *testing.T) {
	u := newUser(t)
	u.Edit(vnet, `{"location":"westeurope","properties":{"subnets":[{"name":"first"}]}}`)
	stale := u.want("GET", vnet, "", 200, "/subnets/first").Header().Get("Etag")
	u.want("PUT", vnet+"/subnets/second", "{}", 201)
	u.want("PUT", vnet, located, 409, "AnotherOperationInProgress")
	u.finish(vnet+"/subnets/second", 200, "Succeeded")

	u.header.Set("If-Match", stale)
	u.want("PUT", vnet, located, 412)
	u.header.Set("If-Match", u.want("GET", vnet, "", 200, "/subnets/second").Header().Get("Etag"))
	u.want("PUT", vnet, `{"location":"westeurope","properties":{"subnets":[{"name":"second"}]}}`, 200, "second", "!first")
	u.want("GET", vnet+"/subnets/first", "", 404)
}

func TestAReferenceMustBeReadyAndBlocksDeletion(t *testing.T) {
	u := newUser(t)
	body := `{"location":"westeurope","properties":{"publicIpAddresses":[{"id":"` + ip + `"}]}}`
	u.want("PUT", nat, body, 400, "InvalidResourceReference")
	release := u.Hold(ip)
	u.want("PUT", ip, located, 201)
	u.finish(ip, 200, "Updating")
	u.want("PUT", nat, body, 429, "RetryableError", "ReferencedResourceNotProvisioned")
	release()
	u.finish(ip, 200, "Succeeded")
	u.want("PUT", nat, body, 201)
	u.want("DELETE", ip, "", 400, "PublicIPAddressCannotBeDeleted")

	u.Configure(func(s *Settings) { s.PageSize = 1 })
	page, _ := decode(u.want("GET", group+"/resources", "", 200, `"name":"nat"`).Body.Bytes())
	u.want("GET", text(page, "nextLink"), "", 200, `"name":"ip"`, "!nextLink")
	u.want("GET", subscriptionID+"/resources", "", 200, `"name":"nat"`)
	u.want("GET", subscriptionID+"/resourceGroups", "", 200, `"name":"shop"`)
	u.want("DELETE", group, "", 202)
	u.finish(group, 404)
	u.want("GET", group+"/resources", "", 404, "ResourceGroupNotFound")
}

func TestKeysComeWhenReadyAndRotate(t *testing.T) {
	u := newUser(t)
	u.want("PUT", storage, located, 202)
	u.want("POST", storage+"/listKeys", "", 409, "StorageAccountIsNotProvisioned")
	u.finish(storage, 200, "Succeeded")
	keys := u.want("POST", storage+"/listKeys", "", 200, "key1").Body.String()
	u.want("POST", storage+"/listKeys", "", 200, keys)
	u.RotateKeys(storage)
	u.want("POST", storage+"/listKeys", "", 200, "!"+keys)
}

func TestADeletedVaultKeepsItsName(t *testing.T) {
	const deleted = providersPath + "/Microsoft.KeyVault/locations/westeurope/deletedVaults/shop"
	u := newUser(t)
	u.Edit(vault, located)
	u.want("DELETE", vault, "", 200)
	u.want("GET", deleted, "", 200, vault)
	u.want("PUT", vault, located, 409, "ConflictError")
	u.want("PUT", vault, `{"location":"westeurope","properties":{"createMode":"recover"}}`, 200, "!createMode")
	u.want("GET", deleted, "", 404, "DeletedVaultNotFound")

	u.Remove(vault)
	poll := u.want("POST", deleted+"/purge", "", 202).Header().Get("Location")
	u.want("GET", poll, "", 202)
	u.want("GET", poll, "", 204)
	u.want("PUT", vault, located, 200, "RegisteringDns")
}

func TestBucketsRefillAndTokensExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := newUser(t)
		for left := 249; left >= 0; left-- {
			if got := u.want("GET", group, "", 200).Header().Get("x-ms-ratelimit-remaining-subscription-reads"); got != fmt.Sprint(left) {
				t.Fatalf("%s reads remain, want %d", got, left)
			}
		}
		if wait := u.want("GET", group, "", 429, "SubscriptionRequestsThrottled").Header().Get("Retry-After"); wait != "1" || u.Throttled() != 1 {
			t.Errorf("Retry-After is %q and Throttled is %d, want 1 and 1", wait, u.Throttled())
		}
		u.want("PUT", group, located, 200)
		time.Sleep(time.Second)
		u.want("GET", group, "", 200)
		time.Sleep(time.Hour)
		u.want("GET", group, "", 401, "ExpiredAuthenticationToken")
	})
}

func TestWhatLivesInAGroupIsRefusedOutsideOne(t *testing.T) {
	u := newUser(t)
	for _, id := range []string{ip, storage, vault, zone, db, vnet + "/subnets/sub"} {
		id = subscriptionID + strings.TrimPrefix(id, group)
		u.want("PUT", id, located, 404, "ResourceNotFound", "under resource group")
		u.want("GET", id, "", 404, "ResourceNotFound", "under resource group")
	}
	u.want("GET", subscriptionID+"/providers/Microsoft.Network/publicIPAddresses", "", 200)
	u.want("PUT", subscriptionID+"/providers/Microsoft.Authorization/roleAssignments/"+Tenant, "{}", 201)
}
