package dns

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// variables are a provider's environment.
type variables struct {
	// env is sorted. A Secret's values are references, so that they appear in no other object.
	env []corev1.EnvVar
	// digest changes with any value, those in Secrets too.
	digest string
}

// readVariables gathers an integration's variables. A Secret's are listed one by one, since envFrom would lose to env.
func readVariables(ctx context.Context, c client.Reader, in *v1alpha1.DNSIntegration) (variables, error) {
	env := map[string]corev1.EnvVar{
		"PB_INTEGRATION": {Value: in.Name},
		"PB_ZONES":       {Value: strings.Join(record.Zones(in), ",")},
	}
	for _, v := range in.Spec.Env {
		// The kubelet expands $(NAME), and turns $$ back into $.
		env[v.Name] = corev1.EnvVar{Value: strings.ReplaceAll(v.Value, "$", "$$"), ValueFrom: v.ValueFrom}
	}
	if ref := in.Spec.SecretRef; ref != nil {
		secret, err := readSecret(ctx, c, ref.Name)
		if err != nil {
			return variables{}, err
		}
		for _, k := range secretKeys(ref, secret) {
			env[k.Name] = corev1.EnvVar{ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: k.Key},
			}}
		}
	}

	var vars variables
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		v := env[name]
		v.Name = name
		vars.env, parts = append(vars.env, v), append(parts, v.String())
		if v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil {
			value, err := saltedValue(ctx, c, v.ValueFrom.SecretKeyRef)
			if err != nil {
				return variables{}, err
			}
			parts = append(parts, value)
		}
	}
	vars.digest = kube.Digest(parts...)
	return vars, nil
}

// saltedValue returns a key's value behind its Secret's UID, so that a reader of the digest cannot test guesses against it.
func saltedValue(ctx context.Context, c client.Reader, ref *corev1.SecretKeySelector) (string, error) {
	secret, err := readSecret(ctx, c, ref.Name)
	value, ok := secret.Data[ref.Key]
	switch {
	case ok:
		return string(secret.UID) + string(value), nil
	case ptr.Deref(ref.Optional, false):
		return "", nil
	case err != nil:
		return "", err
	}
	return "", kube.Waitf("SecretKeyMissing", "the Secret %s has no key %s; add it, or correct the key in the spec", kube.SystemKey(ref.Name), ref.Key)
}

func readSecret(ctx context.Context, c client.Reader, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	switch err := c.Get(ctx, kube.SystemKey(name), secret); {
	case apierrors.IsNotFound(err):
		return secret, kube.Waitf("SecretMissing", "there is no Secret %s in the namespace %s; create it there, or correct the name in the spec", name, v1alpha1.SystemNamespace)
	case err != nil:
		return secret, fmt.Errorf("read Secret %s: %w", kube.SystemKey(name), err)
	}
	return secret, nil
}

// secretKeys returns the keys that a reference picks, or else all that can name a variable.
func secretKeys(ref *v1alpha1.DNSSecretRef, secret *corev1.Secret) []v1alpha1.DNSSecretKey {
	if len(ref.Keys) > 0 {
		return ref.Keys
	}
	var keys []v1alpha1.DNSSecretKey
	for key := range secret.Data {
		if len(validation.IsEnvVarName(key)) == 0 {
			keys = append(keys, v1alpha1.DNSSecretKey{Key: key, Name: key})
		}
	}
	return keys
}

// usesSecret reports whether any of an integration's variables comes from a Secret.
func usesSecret(in *v1alpha1.DNSIntegration, name string) bool {
	return in.Spec.SecretRef != nil && in.Spec.SecretRef.Name == name || slices.ContainsFunc(in.Spec.Env, func(v v1alpha1.DNSVariable) bool {
		return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil && v.ValueFrom.SecretKeyRef.Name == name
	})
}
