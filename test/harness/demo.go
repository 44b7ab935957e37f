//go:build e2e || stories || bench

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/status"
)

// RunDemo runs `skein demo`, with any flags. If the shop was not there before, it is removed when the story ends.
func (l *Lab) RunDemo(flags ...string) string {
	l.t.Helper()
	shop := SliceConfig("shop")
	if err := l.East.Reload(shop); err != nil {
		l.Must(client.IgnoreNotFound(err))
		l.Cleanup(func(ctx context.Context) error {
			var errs []error
			for _, c := range []*Cluster{l.East, l.West} {
				errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: shop.Name}})))
			}
			return errors.Join(append(errs, client.IgnoreNotFound(l.East.Delete(ctx, shop)))...)
		})
	}
	return l.MustRun(append([]string{"skein", "demo", "--timeout", "170s"}, flags...)...)
}

// AwaitStatus waits until `skein status -o json`, for one namespace, has rows
// of these kinds and names, and nothing that is not ready.
func (c *Cluster) AwaitStatus(namespace string, want ...string) {
	c.lab.t.Helper()
	c.lab.Await("skein status in "+c.Context, func() error {
		var report status.Report
		if err := json.Unmarshal([]byte(c.lab.MustRun("skein", "status", "--context", c.Context, "-n", namespace, "-o", "json")), &report); err != nil {
			return err
		}
		var (
			have []string
			errs []error
		)
		add := func(row string, state status.State) {
			if have = append(have, row); !state.Ready {
				errs = append(errs, fmt.Errorf("%s: %s", row, state.Reason))
			}
		}
		for _, row := range report.Clusters.Items {
			add("cluster "+row.Name, row.State)
		}
		for _, row := range report.Slices.Items {
			add("slice "+row.Name, row.State)
		}
		for _, row := range report.Exports.Items {
			add("export "+row.Name, row.State)
		}
		for _, row := range report.Gateways.Items {
			add("gateway "+row.Name, row.State)
		}
		for _, row := range report.Routes.Items {
			add("route "+row.Name, row.State)
		}
		for _, row := range report.Records.Items {
			add("record "+row.FQDN, row.State)
		}
		for _, row := range want {
			if !slices.Contains(have, row) {
				errs = append(errs, fmt.Errorf("no %s among %q", row, have))
			}
		}
		return errors.Join(errs...)
	})
}
