package main

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/dns/pdnstest"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const zone = pdnstest.Zone

func start(t *testing.T) (*pdnstest.Server, provider.Provider) {
	server := pdnstest.Start(t, "127.0.0.1")
	p, err := open(func(name string) string {
		return map[string]string{"PDNS_URL": server.URL + "/", "PDNS_API_KEY": pdnstest.Key}[name]
	})
	testenv.Must(t, err)
	return server, p
}

func TestContract(t *testing.T) {
	_, p := start(t)
	providertest.Run(t, p, zone)
}

func TestWhatIsStagedReachesTheEngine(t *testing.T) {
	_, p := start(t)
	socket, served := filepath.Join(t.TempDir(), "s"), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	go func() { served <- provider.Serve(ctx, socket, p) }()
	defer func() { stop(); testenv.Must(t, <-served) }()
	engine := provider.Dial(socket)
	testenv.Await(t, func() error { _, err := engine.Limits(ctx, zone); return err })

	staged := new(provider.Staged)
	set := &provider.RecordSet{Name: "www." + zone, Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
	testenv.Must(t, engine.Apply(ctx, zone, []provider.Change{{New: set, Staged: staged}}))
	if staged.Condition == nil || staged.Condition.Reason != "Stored" || staged.RemoteInfo["serial"] == "" {
		t.Errorf("staged %+v, want a condition and a serial", staged)
	}
}

func TestARecordDisabledByHandIsDrift(t *testing.T) {
	server, p := start(t)
	server.Call(t, http.MethodPatch, "/"+zone, `{"rrsets": [{"name": "off.`+zone+`.", "type": "A", "ttl": 60,
		"changetype": "REPLACE", "records": [{"content": "192.0.2.1", "disabled": true}]}]}`)
	sets, err := p.List(t.Context(), zone)
	if !slices.ContainsFunc(sets, func(set provider.RecordSet) bool { return set.Properties["disabled"] == "true" }) {
		t.Errorf("got %v, %v; want a disabled set", sets, err)
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	server, _ := start(t)
	for want, p := range map[string]powerDNS{
		"401 Unauthorized": {server.URL, "wrong"},
		"is not a URL":     {"127.0.0.1:8081", pdnstest.Key},
	} {
		if _, err := p.List(t.Context(), zone); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := open(func(string) string { return "" }); !strings.Contains(fmt.Sprint(err), "set PDNS_URL") {
		t.Errorf("with no settings, got %v", err)
	}
}
