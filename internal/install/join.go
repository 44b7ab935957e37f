package install

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// Member is a worker's place on a hub.
type Member struct {
	Project string
	Name    string
}

// Validate says what is wrong with the names. The hub's own rules are stricter.
func (m Member) Validate() error {
	const rule = "use lower-case letters, digits and inner hyphens, at most 63 of them"
	switch {
	case len(validation.IsDNS1123Label(m.Name)) > 0:
		return fmt.Errorf("%q cannot name a cluster; %s", m.Name, rule)
	case len(validation.IsDNS1123Label(m.Project)) > 0:
		return fmt.Errorf("%q cannot name a project; %s", m.Project, rule)
	}
	return nil
}

// credential is the data of a worker's Secret, on the hub or on the worker.
type credential map[string][]byte

var credentialKeys = []string{"endpoint", "ca.crt", "token", "namespace", "project", "cluster", "hubID"}

func (c credential) member() Member {
	return Member{Project: string(c["project"]), Name: string(c["cluster"])}
}

func (c credential) hubID() string { return string(c["hubID"]) }

// Join makes worker a member of a project on hub, and waits until both agree that it is.
func Join(ctx context.Context, hub, worker *remote.Cluster, m Member, progress Progress) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if err := errors.Join(needModule(ctx, hub, Hub), needModule(ctx, worker, Worker)); err != nil {
		return err
	}
	held, err := heldCredential(ctx, worker)
	if err != nil {
		return err
	}
	if was := held.member(); held != nil && was != m {
		return fmt.Errorf("%s has already joined project %q as %q, and a cluster joins only one; run the command with those names, or use another --context",
			worker.Context, was.Project, was.Name)
	}
	for _, c := range []*remote.Cluster{hub, worker} {
		if err := awaitOperator(ctx, c); err != nil {
			return err
		}
	}

	namespace, err := ensureProject(ctx, hub, m.Project)
	if err != nil {
		return err
	}
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: m.Name}}
	if err := getOrCreate(ctx, hub, "Cluster", cluster); err != nil {
		return err
	}
	issued, err := awaitCredential(ctx, hub, cluster)
	if err != nil {
		return err
	}
	if cluster.Status.Reported && held.hubID() != issued.hubID() {
		return fmt.Errorf("another cluster has joined project %s as %q; choose another name, or, if %s replaces that cluster, first run `kubectl --context %s -n %s delete clusters.skein.dev %s`",
			m.Project, m.Name, worker.Context, hub.Context, namespace, m.Name)
	}
	if err := saveCredential(ctx, worker, issued); err != nil {
		return err
	}
	if held != nil && held.hubID() != issued.hubID() {
		progress.Warn("%s held the credential of an earlier hub, at %s; it is replaced", worker.Context, held["endpoint"])
	}

	progress.Begin("%s has its credential; waiting for it to reach the hub at %s", worker.Context, issued["endpoint"])
	err = remote.Await(ctx, worker.Context+" to follow the hub", func() error {
		return errors.Join(hub.Ready(ctx, cluster), follows(ctx, worker, issued))
	})
	if err != nil {
		return err
	}
	progress.Done("%s has joined project %s as %s", worker.Context, m.Project, m.Name)
	return nil
}

// Joined returns the place that a worker holds a credential for, if it holds one.
func Joined(ctx context.Context, worker *remote.Cluster) (m Member, joined bool, err error) {
	held, err := heldCredential(ctx, worker)
	return held.member(), held != nil, err
}

// ensureProject returns the project's namespace.
func ensureProject(ctx context.Context, hub *remote.Cluster, name string) (string, error) {
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := getOrCreate(ctx, hub, "Project", project); err != nil {
		return "", err
	}
	err := remote.Await(ctx, "the hub to make the project's namespace", func() error {
		if err := hub.Ready(ctx, project); project.Status.Namespace == "" {
			return orElse(err, "the Project names no namespace")
		}
		return nil
	})
	return project.Status.Namespace, err
}

// getOrCreate is safe when several joins want the same object.
func getOrCreate(ctx context.Context, hub *remote.Cluster, kind string, obj client.Object) error {
	if err := hub.Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("create %s %s in %s: %w", kind, obj.GetName(), hub.Context, err)
	}
	if err := hub.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		return fmt.Errorf("read %s %s in %s: %w", kind, obj.GetName(), hub.Context, err)
	}
	if !obj.GetDeletionTimestamp().IsZero() {
		return fmt.Errorf("%s %s in %s is being deleted; run the command again when it is gone", kind, obj.GetName(), hub.Context)
	}
	return nil
}

// awaitCredential reloads cluster until the hub has issued its credential.
func awaitCredential(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster) (credential, error) {
	var secret corev1.Secret
	err := remote.Await(ctx, "the hub to issue a credential", func() error {
		if err := hub.Ready(ctx, cluster); cluster.Status.SecretName == "" {
			return orElse(err, "the Cluster names no Secret")
		}
		key := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Status.SecretName}
		if err := hub.Get(ctx, key, &secret); err != nil {
			return fmt.Errorf("read Secret %s: %w", key, err)
		}
		for _, field := range credentialKeys {
			if _, ok := secret.Data[field]; !ok {
				return fmt.Errorf("the Secret %s has no key %s", key, field)
			}
		}
		return nil
	})
	return secret.Data, err
}

func orElse(err error, message string) error {
	if err != nil {
		return err
	}
	return errors.New(message)
}

func hubSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.HubSecretName}}
}

// heldCredential returns nil if the worker has joined no hub.
func heldCredential(ctx context.Context, worker *remote.Cluster) (credential, error) {
	secret := hubSecret()
	if err := worker.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("read the hub's credential in %s: %w", worker.Context, err)
	}
	return secret.Data, nil
}

func saveCredential(ctx context.Context, worker *remote.Cluster, issued credential) error {
	secret := hubSecret()
	_, err := controllerutil.CreateOrUpdate(ctx, worker, secret, func() error {
		secret.Data = issued
		return nil
	})
	if err != nil {
		return fmt.Errorf("save the hub's credential in %s: %w", worker.Context, err)
	}
	return nil
}

// follows says why the worker does not yet follow the hub that issued a credential.
func follows(ctx context.Context, worker *remote.Cluster, issued credential) error {
	orders := &v1alpha1.WorkerOrders{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.OrdersName}}
	err := worker.Ready(ctx, orders)
	switch {
	case err != nil && orders.UID == "":
		return fmt.Errorf("%w; if %s cannot reach %s, install the hub with --set hub.endpoint=URL", err, worker.Context, issued["endpoint"])
	case err == nil && orders.Spec.HubID != issued.hubID():
		return fmt.Errorf("%s still has the orders of an earlier hub", worker.Context)
	}
	return err
}
