package demo

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
	"github.com/skein-project/skein/internal/testenv"
)

var labPlace = place{projectNamespace: "skein-demo", front: "east", back: "west"}

func labOptions(namespace string) Options {
	return Options{Namespace: namespace, Hostname: DefaultHostname, BackendImage: LabBackend}
}

func mustLoad(t *testing.T) *shop {
	t.Helper()
	s, err := loadShop()
	testenv.Must(t, err)
	return s
}

func TestTheLabGetsTheExampleAsItIsWritten(t *testing.T) {
	adapted := mustLoad(t)
	adapted.adapt(labOptions(DefaultNamespace), labPlace, true)
	if diff := cmp.Diff(mustLoad(t), adapted, cmp.AllowUnexported(shop{})); diff != "" {
		t.Errorf("(-written +applied):\n%s", diff)
	}
}

func TestApply(t *testing.T) {
	server := testenv.NewCluster(t)
	c, err := remote.New(t.Context(), "east", server.Config)
	testenv.Must(t, err)
	namespace := func(name string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	server.MustCreate(t, namespace(labPlace.projectNamespace))
	demoIn := func(namespace string) *demo {
		return &demo{Clusters: Clusters{Hub: c, Front: c, Back: c}, opts: labOptions(namespace)}
	}
	apply := func(t *testing.T, namespace string) (*shop, error) {
		s, d := mustLoad(t), demoIn(namespace)
		s.adapt(d.opts, labPlace, true)
		if err := d.checkNamespace(t.Context(), c); err != nil {
			return s, err
		}
		return s, d.apply(t.Context(), s)
	}

	t.Run("a second run keeps a user's scaling and changes nothing", func(t *testing.T) {
		s, err := apply(t, "shop")
		testenv.Must(t, err)
		testenv.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(&s.deployment), &s.deployment))
		s.deployment.Spec.Replicas = new(int32(3))
		testenv.Must(t, c.Update(t.Context(), &s.deployment))
		generations := func() (all []int64) {
			for _, obj := range append(s.backend(), &s.slice, &s.gateway, &s.route) {
				testenv.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
				all = append(all, obj.GetGeneration())
			}
			return all
		}
		before := generations()
		_, err = apply(t, "shop")
		testenv.Must(t, err)
		if diff := cmp.Diff(before, generations()); diff != "" {
			t.Errorf("generations (-before +after):\n%s", diff)
		}
	})
	t.Run("a stranger's Service stops every write", func(t *testing.T) {
		server.MustCreate(t, namespace("taken"), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "taken", Name: "web"},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
		})
		s, err := apply(t, "taken")
		wantError(t, err, "Service taken/web in east exists, and the demo did not make it")
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(&s.slice), &s.slice); !apierrors.IsNotFound(err) {
			t.Errorf("the slice was made: %v", err)
		}
	})
	t.Run("a stranger's pods are not put in the slice", func(t *testing.T) {
		server.MustCreate(t, namespace("busy"), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "busy", Name: "db"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db"}}},
		})
		_, err := apply(t, "busy")
		wantError(t, err, "such as db")
	})
	t.Run("one cluster cannot play both parts", func(t *testing.T) {
		wantError(t, demoIn("shop").identify(t.Context()), "the same cluster")
	})
	t.Run("another hub's worker is not moved", func(t *testing.T) {
		server.MustCreate(t, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.HubSecretName},
			StringData: map[string]string{"project": "prod", "cluster": "eu"},
		})
		_, err := demoIn("shop").seats(t.Context())
		wantError(t, err, "has joined project prod as eu, but not on east")
	})
}

func TestAsk(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Host {
		case DefaultHostname:
			fmt.Fprint(w, `{"pod": "web-1"}`)
		case "other.example.test":
			fmt.Fprint(w, "<h1>Welcome</h1>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer gateway.Close()
	if pod, err := ask(t.Context(), gateway.URL, DefaultHostname); pod != "web-1" {
		t.Errorf("got %q, %v", pod, err)
	}
	_, err := ask(t.Context(), gateway.URL, "other.example.test")
	wantError(t, err, "echo-basic")
	_, err = ask(t.Context(), gateway.URL, "unknown.example.test")
	wantError(t, err, "404")
}

func TestPublishes(t *testing.T) {
	spec := v1alpha1.DNSIntegrationSpec{Zones: []v1alpha1.DNSZone{" Example.Test. "}}
	if publishes(spec, DefaultHostname) {
		t.Error("an integration with no gateway source publishes")
	}
	spec.Sources = []v1alpha1.DNSSource{v1alpha1.DNSSourceGateway}
	for hostname, want := range map[string]bool{DefaultHostname: true, "example.test": true, "shop.counterexample.test": false} {
		if got := publishes(spec, hostname); got != want {
			t.Errorf("publishes(%q) = %v", hostname, got)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
