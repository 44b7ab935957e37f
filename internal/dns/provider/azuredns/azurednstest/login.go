package azurednstest

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
)

// FederatedToken is the ServiceAccount token that the fake takes in place of the client secret.
const FederatedToken = "service-account-token"

const (
	tenant = "00000000-0000-0000-0000-000000000002"
	client = "00000000-0000-0000-0000-000000000003"
	secret = "client~secret&more"
	// scope is that of the public cloud's Resource Manager, whose audience ends in a slash.
	scope = "https://management.core.windows.net//.default"
)

func tokenFor(scope string) string { return "token-for-" + scope }

// startLogin serves Microsoft Entra ID, which azidentity reaches only by TLS.
func startLogin(t testing.TB) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("tenant") != tenant {
			refuseLogin(w, http.StatusBadRequest, 90002)
			return
		}
		base := "https://" + r.Host + "/" + tenant
		faketest.WriteJSON(w, http.StatusOK, map[string]string{
			"issuer": base + "/v2.0", "authorization_endpoint": base + "/oauth2/v2.0/authorize", "token_endpoint": base + "/oauth2/v2.0/token",
		})
	})
	mux.HandleFunc("POST /"+tenant+"/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		switch assertion := r.FormValue("client_assertion"); {
		case r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_id") != client:
			refuseLogin(w, http.StatusBadRequest, 700016)
		case assertion != "" && assertion != FederatedToken:
			refuseLogin(w, http.StatusUnauthorized, 700213)
		case assertion == "" && r.FormValue("client_secret") != secret:
			refuseLogin(w, http.StatusUnauthorized, 7000215)
		default:
			first, _, _ := strings.Cut(r.FormValue("scope"), " ")
			faketest.WriteJSON(w, http.StatusOK, map[string]any{"token_type": "Bearer", "expires_in": 3600, "access_token": tokenFor(first)})
		}
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	return server
}

func refuseLogin(w http.ResponseWriter, status, code int) {
	faketest.WriteJSON(w, status, map[string]string{
		"error": "invalid_client", "error_description": fmt.Sprintf("AADSTS%d: Refused. Timestamp: %s", code, time.Now().Format(time.RFC3339Nano)),
	})
}

func certificate(server *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}
