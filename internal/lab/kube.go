//go:build linux

package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A client is the administrator of one cluster.
type client struct {
	kubernetes.Interface
	dynamic dynamic.Interface
}

func (l *Lab) restConfig(c cluster, dial func(ctx context.Context, network, address string) (net.Conn, error)) (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(l.path(kubeconfigFile))
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, c.Name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Dial, config.Proxy, config.QPS, config.WarningHandler = dial, http.ProxyURL(nil), -1, rest.NoWarnings{}
	return config, nil
}

// connect returns a client that works from outside the lab's network.
func (l *Lab) connect(c cluster) (*client, error) {
	config, err := l.restConfig(c, l.dial)
	if err != nil {
		return nil, err
	}
	typed, err1 := kubernetes.NewForConfig(config)
	untyped, err2 := dynamic.NewForConfig(config)
	return &client{Interface: typed, dynamic: untyped}, errors.Join(err1, err2)
}

// create makes each object of a YAML stream, unless it exists: what a user or
// Skein has changed since, as in CoreDNS's configuration, stays changed.
func (k *client) create(ctx context.Context, manifest []byte) error {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var obj unstructured.Unstructured
		if err := decoder.Decode(&obj.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if obj.Object == nil {
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind()) // right for every kind that the lab makes
		objects := k.dynamic.Resource(resource).Namespace(obj.GetNamespace())
		// Look first: a second Service is refused for its address, not as a duplicate.
		_, err := objects.Get(ctx, obj.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = objects.Create(ctx, &obj, metav1.CreateOptions{FieldManager: "skein-lab"})
		}
		if err != nil {
			return fmt.Errorf("create %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
}

// await polls until check passes. If it never does, await returns what it last said.
func await(ctx context.Context, check func(context.Context) error) error {
	const patience = 3 * time.Minute
	deadline := time.After(patience)
	for {
		try, cancel := context.WithTimeout(ctx, time.Minute)
		err := check(try)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("after %v, %w", patience, err)
		case <-time.After(250 * time.Millisecond):
		}
	}
}
