package demo

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/examples"
	"github.com/skein-project/skein/internal/remote"
)

const (
	// labelExample is on every object of examples/shop, whether the demo applied it or a person did.
	labelExample = "skein.dev/example"
	// labelGatewayName is on the pods that are made for a Gateway.
	labelGatewayName = "gateway.networking.k8s.io/gateway-name"
	// exampleName is the value of both.
	exampleName = "shop"

	fieldOwner = client.FieldOwner("skein-demo")
)

// shop is the objects of examples/shop.
type shop struct {
	slice      v1alpha1.SliceConfig
	namespace  corev1.Namespace
	deployment appsv1.Deployment
	service    corev1.Service
	export     mcsv1beta1.ServiceExport
	gateway    gatewayv1.Gateway
	route      gatewayv1.HTTPRoute
}

func (s *shop) backend() []client.Object {
	return []client.Object{&s.deployment, &s.service, &s.export}
}
func (s *shop) frontend() []client.Object { return []client.Object{&s.gateway, &s.route} }

func loadShop() (*shop, error) {
	s := &shop{}
	for file, objects := range map[string][]client.Object{
		"shop/slice.yaml":     {&s.slice},
		"shop/namespace.yaml": {&s.namespace},
		"shop/backend.yaml":   s.backend(),
		"shop/gateway.yaml":   s.frontend(),
	} {
		text, err := examples.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		documents := strings.Split(string(text), "\n---")
		if len(documents) != len(objects) {
			return nil, fmt.Errorf("examples/%s has %d objects, and the demo knows %d", file, len(documents), len(objects))
		}
		for i, document := range documents {
			if err := yaml.UnmarshalStrict([]byte(document), objects[i]); err != nil {
				return nil, fmt.Errorf("examples/%s: %w", file, err)
			}
		}
	}
	return s, nil
}

// adapt replaces the lab's names with the user's.
func (s *shop) adapt(opts Options, at place, published bool) {
	s.slice.Namespace, s.slice.Name = at.projectNamespace, opts.Namespace
	s.slice.Spec.Clusters = v1alpha1.ClusterSet{at.front, at.back}
	s.slice.Spec.NamespaceIsolationProfile.ApplicationNamespaces[0].Namespace = opts.Namespace
	s.moveTo(opts.Namespace)
	s.deployment.Spec.Template.Spec.Containers[0].Image = opts.BackendImage
	s.route.Spec.Hostnames = []gatewayv1.Hostname{gatewayv1.Hostname(opts.Hostname)}
	if !published {
		delete(s.gateway.Annotations, v1alpha1.AnnotationDNS)
	}
}

func (s *shop) moveTo(namespace string) {
	s.namespace.Name = namespace
	for _, obj := range append(s.backend(), s.frontend()...) {
		obj.SetNamespace(namespace)
	}
}

// address returns the Gateway's, once it has one.
func (s *shop) address() string { return s.gateway.Status.Addresses[0].Value }

// apply writes the shop, but only if none of its names is another's.
func (d *demo) apply(ctx context.Context, s *shop) error {
	parts := []struct {
		cluster *remote.Cluster
		objects []client.Object
	}{
		{d.Hub, []client.Object{&s.slice}},
		{d.Back, s.backend()},
		{d.Front, s.frontend()},
	}
	for _, part := range parts {
		for _, obj := range part.objects {
			if err := checkFree(ctx, part.cluster, obj); err != nil {
				return err
			}
		}
	}
	for _, c := range []*remote.Cluster{d.Front, d.Back} {
		if err := c.Create(ctx, s.namespace.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create namespace %s in %s: %w", s.namespace.Name, c.Context, err)
		}
	}
	for _, part := range parts {
		for _, obj := range part.objects {
			if err := applyObject(ctx, part.cluster, obj); err != nil {
				return fmt.Errorf("apply %s: %w", describe(part.cluster, obj), err)
			}
		}
	}
	return nil
}

func applyObject(ctx context.Context, c *remote.Cluster, obj client.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	delete(fields, "status")
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: fields}), fieldOwner, client.ForceOwnership)
}

func ours(obj client.Object) bool { return obj.GetLabels()[labelExample] == exampleName }

func describe(c *remote.Cluster, obj client.Object) string {
	return fmt.Sprintf("%s %s in %s", reflect.TypeOf(obj).Elem().Name(), client.ObjectKeyFromObject(obj), c.Context)
}

func checkFree(ctx context.Context, c *remote.Cluster, obj client.Object) error {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	switch err := c.Get(ctx, client.ObjectKeyFromObject(obj), live); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("read %s: %w", describe(c, obj), err)
	case !ours(live):
		return fmt.Errorf("%s exists, and the demo did not make it; pass -n with another namespace", describe(c, obj))
	case !live.DeletionTimestamp.IsZero():
		return fmt.Errorf("%s is being deleted; run the demo again when it is gone", describe(c, obj))
	}
	return nil
}

// checkNamespace refuses a namespace in which somebody else runs pods, because they would join the slice.
func (d *demo) checkNamespace(ctx context.Context, c *remote.Cluster) error {
	var namespace corev1.Namespace
	switch err := c.Get(ctx, client.ObjectKey{Name: d.opts.Namespace}, &namespace); {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("read namespace %s in %s: %w", d.opts.Namespace, c.Context, err)
	case !namespace.DeletionTimestamp.IsZero():
		return fmt.Errorf("namespace %s in %s is being deleted; run the demo again when it is gone", namespace.Name, c.Context)
	case ours(&namespace):
		return nil
	}
	pods, err := c.Pods(ctx, namespace.Name, &metav1.LabelSelector{})
	if err != nil {
		return fmt.Errorf("in %s: %w", c.Context, err)
	}
	for _, pod := range pods {
		if !ours(&pod) && pod.Labels[labelGatewayName] != exampleName {
			return fmt.Errorf("namespace %s in %s holds pods that the demo did not make, such as %s, and they would join its slice; pass -n with another namespace",
				namespace.Name, c.Context, pod.Name)
		}
	}
	return nil
}
