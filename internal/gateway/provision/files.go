package provision

import (
	"encoding/json"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/params"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/kube"
)

// credentialsDir is where a pod has the Secret of NGINX Plus and NGINX One.
const credentialsDir = "/var/run/secrets/nginx"

// Files are what a pod needs in its namespace before it can start.
type Files struct {
	Bootstrap *corev1.ConfigMap
	// Secrets are copied from those in Skein's namespace.
	Secrets []*corev1.Secret

	startedWith string
}

// Files returns them, given the Secrets that [Config.Sources] names, and the UID that identifies the cluster to NGINX One.
func (p Plan) Files(sources map[string]corev1.Secret, clusterID string) (Files, error) {
	secrets, err := p.pullSecrets(sources)
	if err != nil {
		return Files{}, err
	}
	startedWith := []string{strconv.Itoa(int(p.Parameters.TableMemoryMiB))}
	credentials := &corev1.Secret{ObjectMeta: ownedMeta(p.Gateway), Data: map[string][]byte{}}
	for _, c := range p.credentials() {
		value := c.read(sources[c.secret])
		if len(value) == 0 {
			return Files{}, kube.Waitf("BadSecret", "Secret %s has nothing under the key %s; add it", kube.SystemKey(c.secret), c.key)
		}
		credentials.Data[c.key], startedWith = value, append(startedWith, string(value))
	}
	if len(credentials.Data) > 0 {
		secrets = append(secrets, credentials)
	}

	settings, err := json.Marshal(params.Settings(p.Parameters))
	if err != nil {
		return Files{}, err
	}
	data := map[string]string{path.Base(routing.SettingsFile): string(settings)}
	if p.Plus.on() {
		data[path.Base(routing.PlusConfigFile)] = p.Plus.mgmt()
	}
	if p.One.on() {
		if data[path.Base(routing.AgentConfigFile)], err = p.One.agent(p.Gateway, clusterID); err != nil {
			return Files{}, err
		}
	}
	return Files{
		Bootstrap:   &corev1.ConfigMap{ObjectMeta: ownedMeta(p.Gateway), Data: data},
		Secrets:     secrets,
		startedWith: kube.Digest(append(startedWith, data[path.Base(routing.PlusConfigFile)], data[path.Base(routing.AgentConfigFile)])...),
	}, nil
}

func (p Plan) pullSecrets(sources map[string]corev1.Secret) (copies []*corev1.Secret, err error) {
	for _, name := range p.PullSecrets {
		source := sources[name]
		if source.Type != corev1.SecretTypeDockerConfigJson {
			return nil, kube.Waitf("BadSecret", "Secret %s/%s is not of the type %s; make it with `kubectl create secret docker-registry`",
				v1alpha1.SystemNamespace, name, corev1.SecretTypeDockerConfigJson)
		}
		secret := &corev1.Secret{
			ObjectMeta: ownedMeta(p.Gateway),
			Type:       source.Type,
			Data:       map[string][]byte{corev1.DockerConfigJsonKey: source.Data[corev1.DockerConfigJsonKey]},
		}
		secret.Name = p.pullSecretName(name)
		copies = append(copies, secret)
	}
	return copies, nil
}

func (p Plan) pullSecretName(source string) string {
	return kube.UniqueName("skein", p.Gateway.Name, source)
}
