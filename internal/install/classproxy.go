package install

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/charts/skein"
	"github.com/skein-project/skein/internal/remote"
)

// hasClassProxy reports whether the chart gives its GatewayClass an NginxProxy.
func (s settings) hasClassProxy() bool {
	found, _, _ := unstructured.NestedFieldNoCopy(s.values, Gateway, "nginxProxy")
	spec, _ := found.(values)
	return len(spec) > 0
}

// ensureProxyKind creates the CRD of NginxProxy, marked for the release to adopt.
// Helm refuses a release with an object whose kind is not yet served, even if it has the CRD too.
func ensureProxyKind(ctx context.Context, c *remote.Cluster) error {
	var crd apiextensionsv1.CustomResourceDefinition
	text, err := skein.Files.ReadFile("files/crds/skein.dev_nginxproxies.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &crd)
	}
	if err != nil {
		return fmt.Errorf("read the CRD of NginxProxy: %w", err)
	}
	metav1.SetMetaDataLabel(&crd.ObjectMeta, v1alpha1.LabelManagedBy, "Helm")
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "meta.helm.sh/release-name", releaseName)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "meta.helm.sh/release-namespace", v1alpha1.SystemNamespace)
	if err := c.Create(ctx, &crd); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("create CRD %s: %w", crd.Name, err)
	}
	return remote.Await(ctx, "the CRD of NginxProxy in "+c.Context, func() error {
		missing, err := unserved(c, v1alpha1.GroupVersion.String(), crd.Spec.Names.Plural)
		if len(missing) > 0 {
			return errors.New("it is not served yet")
		}
		return err
	})
}
