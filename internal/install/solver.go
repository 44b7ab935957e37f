package install

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/remote"
)

// solverAPI must go before the solver does: while an APIService is unavailable, no namespace in the cluster finishes deleting.
var solverAPI = all(schema.GroupVersion{Group: "apiregistration.k8s.io", Version: "v1"}, "APIService", component("solver"))

// awaitSolver waits until the API server reaches the solver, if there is one.
func awaitSolver(ctx context.Context, c *remote.Cluster, progress Progress) error {
	found, err := solverAPI.list(ctx, c)
	if len(found) == 0 {
		return err
	}
	name := found[0].Name
	var why error
	err = briefly(ctx, func(ctx context.Context) error {
		return remote.Await(ctx, "the solver in "+c.Context, func() error {
			err := apiAvailable(ctx, c, name)
			if why == nil || ctx.Err() == nil {
				why = err
			}
			return err
		})
	})
	if silent(err) {
		progress.Warn("APIService %s is not available in %s (%v), and until it is, no namespace there finishes deleting; "+
			"let the API server reach TCP port 9443 of the solver's pod, or pass --set solver.enabled=false", name, c.Context, why)
		return nil
	}
	return err
}

// apiAvailable says why an APIService is not available.
func apiAvailable(ctx context.Context, c *remote.Cluster, name string) error {
	var obj unstructured.Unstructured
	obj.SetGroupVersionKind(solverAPI.kind)
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &obj); err != nil {
		return err
	}
	var api struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &api); err != nil {
		return err
	}
	switch available := meta.FindStatusCondition(api.Status.Conditions, "Available"); {
	case available == nil:
		return errors.New("the API server has not yet checked it")
	case available.Status != metav1.ConditionTrue:
		return fmt.Errorf("%s: %s", available.Reason, available.Message)
	}
	return nil
}
