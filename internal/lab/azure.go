//go:build linux

package lab

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/skein-project/skein/internal/azure/armtest"
	"github.com/skein-project/skein/internal/lab/pki"
)

// An azureStandIn is how to reach the lab's Azure Resource Manager, which the supervisor serves.
type azureStandIn struct {
	URL                                          string
	CA                                           []byte
	Server                                       pki.Pair
	Subscription, Tenant, ClientID, ClientSecret string
}

func newAzureStandIn() (azureStandIn, error) {
	ca, server, err := armtest.Certificate(router.Addr())
	return azureStandIn{
		URL: "https://" + netip.AddrPortFrom(router.Addr(), azurePort).String(), CA: ca, Server: server,
		Subscription: armtest.Subscription, Tenant: armtest.Tenant, ClientID: armtest.ClientID, ClientSecret: armtest.ClientSecret,
	}, err
}

func (a azureStandIn) serve(failed chan<- error) error {
	listener, err := armtest.Listen(fmt.Sprintf(":%d", azurePort), a.Server)
	if err != nil {
		return fmt.Errorf("start the stand-in for Azure: %w", err)
	}
	go func() { failed <- http.Serve(listener, armtest.New()) }()
	return nil
}

func (u *upRun) addAzureAccount(ctx context.Context, c cluster, k *client) error {
	manifest, err := u.bp.facts(c, node{}).render("azure.yaml")
	if err != nil {
		return err
	}
	return k.create(ctx, manifest)
}
