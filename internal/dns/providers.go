package dns

import (
	"context"
	"fmt"

	"github.com/skein-project/skein/internal/dns/provider/azuredns"
	"github.com/skein-project/skein/internal/dns/provider/cloudflare"
	"github.com/skein-project/skein/internal/dns/provider/desec"
	"github.com/skein-project/skein/internal/dns/provider/gcore"
	"github.com/skein-project/skein/internal/dns/provider/rfc2136"
	"github.com/skein-project/skein/internal/dns/provider/route53"
	"github.com/skein-project/skein/internal/dns/provider/webhook"
	"github.com/skein-project/skein/provider"
)

const (
	providerWebhook = "webhook"
	// providerSidecar is what the engine calls any custom image that is built on the SDK.
	providerSidecar = "sidecar"
)

func openProvider(name string, getenv func(string) string) (provider.Provider, error) {
	switch name {
	case "rfc2136":
		return rfc2136.New(getenv)
	case "aws":
		return route53.New(getenv)
	case "azure":
		return azuredns.New(getenv)
	case "cloudflare":
		return cloudflare.New(getenv)
	case "desec":
		return desec.New(getenv)
	case "gcore":
		return gcore.New(getenv)
	case providerWebhook:
		return webhook.New(getenv)
	case providerSidecar:
		return provider.Dial(provider.Socket), nil
	}
	return nil, fmt.Errorf("this image has no provider %q; correct spec.provider.name", name)
}

// unusable is a provider whose every call fails with the same error.
type unusable struct{ err error }

func (u unusable) List(context.Context, string) ([]provider.RecordSet, error) { return nil, u.err }
func (u unusable) Apply(context.Context, string, []provider.Change) error     { return u.err }
func (u unusable) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{}, u.err
}
