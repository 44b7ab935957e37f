package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/internal/remote"
)

// TokenRequest asks for a join token.
type TokenRequest struct {
	Project string
	TTL     time.Duration
}

// Validate says what is wrong with the request, as far as that can be told without a cluster.
func (r TokenRequest) Validate() error {
	if r.TTL < time.Second {
		return fmt.Errorf("--ttl %v leaves no time to use the token; pass a duration such as 24h", r.TTL)
	}
	return ValidateProject(r.Project)
}

// ValidateProject says why a name cannot be a project's.
func ValidateProject(name string) error { return validName("project", name) }

// IssuedToken is a new token, and what its holder needs to know.
type IssuedToken struct {
	Token token.Token
	// Object is the token's public half, on the hub.
	Object *v1alpha1.JoinToken
	// Domains are those that the project searches.
	Domains []string
}

// CreateToken makes a join token, and the project if that is missing. The secret never reaches the hub.
func CreateToken(ctx context.Context, hub *remote.Cluster, r TokenRequest) (*IssuedToken, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	if err := unlessForbidden(cmp.Or(needModule(ctx, hub, Hub), needModule(ctx, hub, Discovery))); err != nil {
		return nil, err
	}
	namespace, err := ensureProject(ctx, hub, r.Project)
	if err != nil {
		return nil, err
	}
	var searches v1alpha1.SearchDomainList
	if err := listDiscovery(ctx, hub, &searches, namespace); err != nil {
		return nil, err
	}

	secret := token.New(r.Project)
	object := &v1alpha1.JoinToken{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: token.Name(secret.PublicKey())},
		Spec:       v1alpha1.JoinTokenSpec{PublicKey: secret.PublicKey(), Expires: metav1.NewTime(time.Now().Add(r.TTL))},
	}
	if err := registerToken(ctx, hub, object, r.Project); err != nil {
		// Nobody has seen the secret, so an object that cannot be removed admits nobody.
		_ = briefly(context.WithoutCancel(ctx), func(ctx context.Context) error { return hub.Delete(ctx, object) })
		return nil, err
	}
	secret.HubKey = object.Status.HubKey

	issued := &IssuedToken{Token: secret, Object: object}
	for _, search := range searches.Items {
		issued.Domains = append(issued.Domains, dnsname.Canonical(search.Spec.Domain))
	}
	return issued, nil
}

// registerToken creates a JoinToken, and waits until its status names the hub's key.
func registerToken(ctx context.Context, hub *remote.Cluster, object *v1alpha1.JoinToken, project string) error {
	if err := admitted(ctx, hub, func() error { return hub.Create(ctx, object) }); err != nil {
		return fmt.Errorf("create a JoinToken in %s: %w", hub.Context, explainForbidden(err, project))
	}
	return remote.Await(ctx, "the hub to name its key", func() error {
		if err := hub.Ready(ctx, object); object.Status.HubKey == "" {
			return fmt.Errorf("%w; check that Skein's operator runs in %s, with the discovery module", orElse(err, "the JoinToken names no key"), hub.Context)
		}
		return nil
	})
}

// Tokens returns a project's JoinTokens, the first to expire first.
func Tokens(ctx context.Context, hub *remote.Cluster, project string) ([]v1alpha1.JoinToken, error) {
	var list v1alpha1.JoinTokenList
	if err := listInProject(ctx, hub, &list, project); err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.JoinToken) int { return a.Spec.Expires.Compare(b.Spec.Expires.Time) })
	return list.Items, nil
}

// RevokeToken deletes a JoinToken, given its name or the token itself. It fails if
// there is none, so that a mistyped name cannot pass for a revocation.
func RevokeToken(ctx context.Context, hub *remote.Cluster, project, nameOrToken string, progress Progress) error {
	name := strings.ToLower(strings.TrimSpace(nameOrToken))
	if t, err := token.Parse(nameOrToken); err == nil {
		name = token.Name(t.PublicKey())
	}
	tokens, err := Tokens(ctx, hub, project)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tokens, func(t v1alpha1.JoinToken) bool { return t.Name == name })
	if i < 0 {
		return fmt.Errorf("project %s has no token %q; see `skein token list --project %[1]s`", project, name)
	}
	if err := hub.Delete(ctx, &tokens[i]); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete JoinToken %s in %s: %w", name, hub.Context, explainForbidden(err, project))
	}
	progress.Done("%s is revoked; the clusters that have joined with it stay", name)
	return nil
}

// listInProject lists one of discovery's kinds in a project that must exist.
func listInProject(ctx context.Context, hub *remote.Cluster, list client.ObjectList, name string) error {
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := readProject(ctx, hub, project); err != nil || project.Status.Namespace == "" {
		return err
	}
	return listDiscovery(ctx, hub, list, project.Status.Namespace)
}

func listDiscovery(ctx context.Context, hub *remote.Cluster, list client.ObjectList, namespace string) error {
	switch err := hub.List(ctx, list, client.InNamespace(namespace)); {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("%s does not have the discovery module; run `skein install --context %[1]s --set modules.discovery.enabled=true`", hub.Context)
	case err != nil:
		return fmt.Errorf("read namespace %s in %s: %w", namespace, hub.Context, err)
	}
	return nil
}

func explainForbidden(err error, project string) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("that takes an administrator of the hub, or a read-write user of project %s: %w", project, err)
	}
	return err
}
