// Package demo runs Skein's main job on two clusters, and proves it with a request:
//
//	client → DNS record → gateway in the front cluster → slice → pod in the back cluster
//
// It sets up what is missing (prepare.go), applies examples/shop (shop.go), and
// follows each link until it holds (demo.go, request.go). It knows nothing of
// the lab, which is two clusters like any others. It can be run again, and it
// changes no object of the shop's that lacks the example's label.
//
// A second story (failover.go) serves the shop from both clusters, and takes one away.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/install"
	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/status"
)

// The names that examples/shop uses, and a backend that exists outside the lab.
const (
	DefaultNamespace = "shop"
	DefaultHostname  = "shop.example.test"
	LabBackend       = "lab/echo"
	PublishedBackend = "registry.k8s.io/gateway-api/echo-basic:v1.5.1"
)

// Clusters are the demo's parts. The hub may be either of the others.
type Clusters struct {
	Hub *remote.Cluster
	// Front runs the gateway, and Back the backend.
	Front, Back *remote.Cluster
}

// Options adapt examples/shop.
type Options struct {
	// Namespace names both the shop's namespace and its slice.
	Namespace    string
	Hostname     string
	BackendImage string
	// Image and DefaultImage are as in [install.Options].
	Image, DefaultImage string
}

// Validate says what is wrong with the options.
func (o Options) Validate() error {
	switch {
	case len(validation.IsDNS1123Subdomain(o.Hostname)) > 0 || net.ParseIP(o.Hostname) != nil:
		return fmt.Errorf("--hostname %q is not a host's name; use one in lower case, such as shop.example.com", o.Hostname)
	case o.BackendImage == "":
		return errors.New("--backend-image is empty; leave it out, or name an image of Gateway API's echo-basic")
	case o.Namespace == v1alpha1.SystemNamespace || o.Namespace == v1alpha1.SystemSlice:
		return fmt.Errorf("-n %s is reserved for Skein itself; choose another namespace", o.Namespace)
	}
	return nil
}

// Result is the request that worked.
type Result struct {
	URL string
	// Host is the Host header that URL needs. It is empty if the hostname is in DNS.
	Host string
	// Pod answered, in the back cluster.
	Pod string
	// Slice locates the SliceConfig on the hub.
	Slice client.ObjectKey
}

// demo is one run.
type demo struct {
	Clusters
	opts     Options
	progress install.Progress
}

// Run makes the main job work, and tells progress of each step as it becomes true.
func Run(ctx context.Context, clusters Clusters, opts Options, progress install.Progress) (Result, error) {
	d := &demo{Clusters: clusters, opts: opts, progress: progress}
	place, err := d.prepare(ctx)
	if err != nil {
		return Result{}, err
	}
	published, err := d.servesHostname(ctx)
	if err != nil {
		return Result{}, err
	}
	if !published {
		progress.Warn("no DNSIntegration in %s publishes Gateways under %s, so the request will go to the gateway's address; --hostname picks another name",
			d.Front.Context, opts.Hostname)
	}
	shop, err := loadShop()
	if err != nil {
		return Result{}, err
	}
	shop.adapt(opts, place, published)
	if err := d.unshare(ctx); err != nil {
		return Result{}, err
	}
	if err := d.apply(ctx, shop); err != nil {
		return Result{}, err
	}
	progress.Done("examples/shop is applied")
	if err := d.awaitSlice(ctx, shop); err != nil {
		return Result{}, err
	}
	if err := d.awaitLinks(ctx, shop); err != nil {
		return Result{}, err
	}

	address := shop.address()
	result := Result{URL: "http://" + urlHost(address) + "/", Host: opts.Hostname, Slice: client.ObjectKeyFromObject(&shop.slice)}
	if published {
		if err := d.awaitName(ctx, address); err != nil {
			return Result{}, err
		}
		result.URL, result.Host = "http://"+opts.Hostname+"/", ""
	}
	result.Pod, err = d.awaitAnswer(ctx, result.URL)
	return result, err
}

func (d *demo) awaitSlice(ctx context.Context, s *shop) error {
	if err := remote.Await(ctx, "the slice", func() error { return d.Hub.Ready(ctx, &s.slice) }); err != nil {
		return err
	}
	d.progress.Done("slice %s joins %s and %s over WireGuard, on %s", s.slice.Name, d.Front.Context, d.Back.Context, s.slice.Status.Subnet)
	return nil
}

// awaitLinks follows the path from the pod out to the gateway, reloading the shop's objects.
func (d *demo) awaitLinks(ctx context.Context, s *shop) error {
	front, back, namespace := d.Front.Context, d.Back.Context, d.opts.Namespace

	err := awaitObject(ctx, d.Back, "the backend", &s.deployment, func() string {
		why := install.DeploymentPending(&s.deployment)
		if why == "" && *s.deployment.Spec.Replicas == 0 {
			return "Deployment " + s.deployment.Name + " is scaled to 0; scale it up"
		}
		if why == "" {
			return ""
		}
		return cmp.Or(d.Back.PodTrouble(ctx, namespace, s.deployment.Spec.Selector), why)
	})
	if err != nil {
		return err
	}
	if err := awaitObject(ctx, d.Back, "the export", &s.export, func() string { return status.ExportNotReady(&s.export) }); err != nil {
		return err
	}
	d.progress.Done("%s runs %s, and exports it as %s.%s.svc.clusterset.local", back, s.service.Name, s.service.Name, namespace)

	err = awaitObject(ctx, d.Front, "the gateway", &s.gateway, func() string {
		if why := status.GatewayNotReady(&s.gateway); why != "" {
			pods := &metav1.LabelSelector{MatchLabels: map[string]string{labelGatewayName: s.gateway.Name}}
			return strings.TrimSpace(why + "\n" + d.Front.PodTrouble(ctx, namespace, pods))
		}
		if len(s.gateway.Status.Addresses) == 0 {
			return "it has no address; the cluster must give LoadBalancer Services one"
		}
		return ""
	})
	if err != nil {
		return err
	}
	d.progress.Done("%s runs an nginx for Gateway %s, at %s", front, s.gateway.Name, s.address())

	if err := awaitObject(ctx, d.Front, "the route", &s.route, func() string { return status.RouteNotReady(&s.route) }); err != nil {
		return err
	}
	d.progress.Done("%s imports %s, and routes %s to it", front, s.service.Name, d.opts.Hostname)
	return nil
}

// awaitObject reloads obj until whyNot has nothing to say.
func awaitObject(ctx context.Context, c *remote.Cluster, what string, obj client.Object, whyNot func() string) error {
	return remote.Await(ctx, what+" in "+c.Context, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		if why := whyNot(); why != "" {
			return errors.New(why)
		}
		return nil
	})
}

// servesHostname reports whether the front cluster will put the hostname in DNS.
func (d *demo) servesHostname(ctx context.Context) (bool, error) {
	modules, err := install.Modules(ctx, d.Front)
	if err != nil || !slices.Contains(modules, install.DNS) {
		return false, err
	}
	var integrations v1alpha1.DNSIntegrationList
	if err := d.Front.List(ctx, &integrations); err != nil {
		return false, fmt.Errorf("list DNSIntegrations in %s: %w", d.Front.Context, err)
	}
	return slices.ContainsFunc(integrations.Items, func(i v1alpha1.DNSIntegration) bool { return publishes(i.Spec, d.opts.Hostname) }), nil
}

func publishes(spec v1alpha1.DNSIntegrationSpec, hostname string) bool {
	return slices.Contains(spec.Sources, v1alpha1.DNSSourceGateway) && slices.ContainsFunc(spec.Zones, func(zone v1alpha1.DNSZone) bool {
		return strings.HasSuffix("."+hostname, "."+strings.ToLower(strings.Trim(string(zone), ". \t\n")))
	})
}
