package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

var operatorKey = client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: "skein-operator"}

// Modules returns the modules that a cluster's operator runs: none if Skein is
// not installed. CRDs would not tell, because they stay when a module is turned off.
func Modules(ctx context.Context, c *remote.Cluster) ([]string, error) {
	var operator appsv1.Deployment
	if err := c.Get(ctx, operatorKey, &operator); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("look for Skein in %s: %w", c.Context, err)
	}
	for _, container := range operator.Spec.Template.Spec.Containers {
		for _, arg := range container.Args {
			if list, ok := strings.CutPrefix(arg, "--modules="); ok {
				return strings.Split(list, ","), nil
			}
		}
	}
	return nil, nil
}

func needModule(ctx context.Context, c *remote.Cluster, module string) error {
	switch modules, err := Modules(ctx, c); {
	case err != nil:
		return err
	case modules == nil:
		return fmt.Errorf("the %s, %s, does not have Skein; run `skein install --context %s`", module, c.Context, c.Context)
	case !slices.Contains(modules, module):
		return fmt.Errorf("the %s module is off in %s; run `skein install --context %s --set modules.%s.enabled=true`", module, c.Context, c.Context, module)
	}
	return nil
}

// awaitOperator comes before waits for the operator's work, which could only say that nothing happens.
func awaitOperator(ctx context.Context, c *remote.Cluster) error {
	return remote.Await(ctx, "Skein's operator in "+c.Context, func() error {
		var operator appsv1.Deployment
		if err := c.Get(ctx, operatorKey, &operator); err != nil || operator.Status.AvailableReplicas > 0 {
			return err
		}
		return errors.New(cmp.Or(c.PodTrouble(ctx, operator.Namespace, operator.Spec.Selector), DeploymentPending(&operator), "it is scaled to 0"))
	})
}
