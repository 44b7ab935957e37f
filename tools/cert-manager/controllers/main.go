// Command controllers runs those of cert-manager's controllers that issue ACME
// certificates for Gateways. cert-manager's own command is in a module that has
// no releases, so it cannot be built as a tool.
package main

import (
	"context"
	"flag"
	"log"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmechallenges"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmeorders"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/gateways"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/listenerset"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/acme"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/acme"
	"github.com/cert-manager/cert-manager/pkg/util/feature"
	"golang.org/x/sync/errgroup"
)

func main() {
	var opts controller.ContextOptions
	flag.StringVar(&opts.Kubeconfig, "kubeconfig", "", "the cluster")
	flag.StringVar(&opts.ClusterResourceNamespace, "namespace", "", "where ClusterIssuers keep their keys")
	flag.StringVar(&opts.HTTP01SolverImage, "solver-image", "", "the image of acmesolver")
	nameServer := flag.String("name-server", "", "the HOST:PORT at which challenges are checked")
	flag.Parse()
	opts.HTTP01SolverNameservers, opts.DNS01Nameservers = []string{*nameServer}, []string{*nameServer}
	log.Fatal(run(context.Background(), opts))
}

func run(ctx context.Context, opts controller.ContextOptions) error {
	opts.EnableGatewayAPI, opts.EnableGatewayAPIListenerSet = true, true
	opts.MaxConcurrentChallenges, opts.DNS01CheckRetryPeriod = 10, time.Second
	opts.ACMEHTTP01SolverRunAsNonRoot = true
	opts.CopiedAnnotationPrefixes = []string{"*"}
	opts.CertificateRequestMinimumBackoffDuration, opts.CertificateRequestMaximumBackoffDuration = time.Hour, time.Hour
	if err := feature.DefaultMutableFeatureGate.Set("ListenerSets=true"); err != nil {
		return err
	}
	factory, err := controller.NewContextFactory(ctx, opts)
	if err != nil {
		return err
	}
	shared, err := factory.Build()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, build := range controller.Known() {
		c, err := build(factory)
		if err != nil {
			return err
		}
		group.Go(func() error { return c.Run(2, ctx) })
	}
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
	shared.HTTP01ResourceMetadataInformersFactory.Start(ctx.Done())
	shared.GWShared.Start(ctx.Done())
	return group.Wait()
}
