package dnsplan

import (
	"context"
	"fmt"

	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/remote"
)

// Forget has an integration's pod remove another owner's markers and values from its zones.
func Forget(ctx context.Context, c *remote.Cluster, integration string, request preview.ForgetRequest) (reply preview.Forgotten, err error) {
	all, err := listIntegrations(ctx, c)
	if err != nil {
		return reply, err
	}
	in := find(all, integration)
	if in == nil {
		return reply, noSuchIntegration(c, integration, all)
	}
	if reply, err = call[preview.Forgotten](ctx, c, in, preview.ForgetPath, request); err != nil {
		return reply, fmt.Errorf("DNSIntegration %s: %w", in.Name, err)
	}
	sortChanges(reply.Changes)
	return reply, nil
}
