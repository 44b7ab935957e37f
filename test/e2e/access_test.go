//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestAccessAllOpensEveryPort(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("open", lab.East, lab.West)
	server := lab.West.ExportListener(slice)
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitConnect(server.At(harness.ExportedTCP))
	caller.MustNotConnect(server.At(harness.PrivateTCP))

	slice.Edit("access: All")

	caller.AwaitConnect(server.At(harness.PrivateTCP))
}

func TestAllowFromLimitsWhichClustersConnect(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("allow", lab.Clusters()...)
	web := lab.West.ExportEcho(slice, "web", harness.Annotated(v1alpha1.AnnotationAllowFrom, "east"))
	own, allowed, other := lab.West.StartTools(slice.Namespace), lab.East.StartTools(slice.Namespace), lab.North.StartTools(slice.Namespace)
	own.AwaitAnswers(web)
	allowed.AwaitAnswers(web)
	other.AwaitInSlice(slice)
	other.MustNotConnect(web.PodAddress())
	lab.North.AwaitNotReady(&v1alpha1.WorkerServiceImport{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, v1alpha1.ServiceObjectName(slice.Namespace, "web"))}, "NotOffered")

	lab.West.Edit(web.Export, fmt.Sprintf("metadata: {annotations: {%s: north}}", v1alpha1.AnnotationAllowFrom))

	other.AwaitAnswers(web)
	allowed.MustNotConnect(web.PodAddress())
}
