package install

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// minTokenLife is the least that a TokenRequest may ask for.
const minTokenLife = 10 * time.Minute

// Login asks for a kubeconfig for one of a project's users.
type Login struct {
	Project string
	User    string
	// Duration is how long the token should last. The API server may shorten it.
	Duration time.Duration
	// Server, if set, replaces the address at which the caller reaches the hub.
	Server string
}

// Validate says what is wrong with the request, as far as that can be told without a cluster.
func (l Login) Validate() error {
	if l.Duration < minTokenLife {
		return fmt.Errorf("--duration %v is shorter than Kubernetes allows; pass 10m or more", l.Duration)
	}
	if u, err := url.Parse(l.Server); l.Server != "" && (err != nil || u.Scheme != "https" || u.Host == "") {
		return fmt.Errorf("--server %q is not an API server's address; pass one such as https://hub.example.com:6443", l.Server)
	}
	return cmp.Or(validName("user", l.User), validName("project", l.Project))
}

// Kubeconfig returns a kubeconfig with a new token, and when that expires. Its
// context, cluster and user are all named USER@PROJECT, so that it merges with others.
func Kubeconfig(ctx context.Context, hub *remote.Cluster, l Login) (*clientcmdapi.Config, time.Time, error) {
	if err := l.Validate(); err != nil {
		return nil, time.Time{}, err
	}
	server, err := serverOf(hub, l.Server)
	if err != nil {
		return nil, time.Time{}, err
	}
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: l.Project}}
	if err := readProject(ctx, hub, project); err != nil {
		return nil, time.Time{}, err
	}
	if err := hasUser(hub, project, l.User); err != nil {
		return nil, time.Time{}, err
	}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(l.Duration.Seconds()))}}
	err = remote.Await(ctx, "a token for "+l.User, func() error {
		if err := hub.Ready(ctx, project); reason(project) == "" || project.Status.Accounts[l.User] == "" {
			return orElse(err, "the Project's status has no account for the user")
		}
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: project.Status.Namespace, Name: project.Status.Accounts[l.User]}}
		return hub.SubResource("token").Create(ctx, account, token)
	})
	if apierrors.IsForbidden(err) {
		return nil, time.Time{}, fmt.Errorf("you may not make tokens in project %s; ask an administrator of the hub: %w", l.Project, err)
	}
	if err != nil {
		return nil, time.Time{}, err
	}

	name := l.User + "@" + l.Project
	return &clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: project.Status.Namespace}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token.Status.Token}},
	}, token.Status.ExpirationTimestamp.Time, nil
}

func readProject(ctx context.Context, hub *remote.Cluster, project *v1alpha1.Project) error {
	switch err := hub.Get(ctx, client.ObjectKeyFromObject(project), project); {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("%s is not a hub; pass --context with the hub's", hub.Context)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%s has no project %q; see `kubectl --context %s get projects.skein.dev`", hub.Context, project.Name, hub.Context)
	case err != nil:
		return fmt.Errorf("read Project %s in %s: %w", project.Name, hub.Context, err)
	}
	return nil
}

// hasUser goes by the spec, since the status lags behind a user who was just added or removed.
func hasUser(hub *remote.Cluster, project *v1alpha1.Project, user string) error {
	users := slices.Concat(project.Spec.ServiceAccount.ReadOnly, project.Spec.ServiceAccount.ReadWrite)
	if slices.Contains(users, user) {
		return nil
	}
	slices.Sort(users)
	return fmt.Errorf("project %s has no user %q; it has: %s\n  add the user to spec.serviceAccount.readOnly or readWrite, with `kubectl --context %s edit projects.skein.dev %s`",
		project.Name, user, cmp.Or(strings.Join(slices.Compact(users), ", "), "none"), hub.Context, project.Name)
}

// serverOf describes the hub's API server with no reference to a file on this machine.
func serverOf(hub *remote.Cluster, address string) (*clientcmdapi.Cluster, error) {
	cfg := hub.Config
	server := &clientcmdapi.Cluster{Server: cfg.Host, TLSServerName: cfg.ServerName, CertificateAuthorityData: cfg.CAData, InsecureSkipTLSVerify: cfg.Insecure}
	if address != "" {
		server.Server, server.TLSServerName = address, "" // as kubectl's --server does
	}
	if len(cfg.CAData) == 0 && cfg.CAFile != "" {
		var err error
		if server.CertificateAuthorityData, err = os.ReadFile(cfg.CAFile); err != nil {
			return nil, fmt.Errorf("read the CA of %s: %w", hub.Context, err)
		}
	}
	return server, nil
}
