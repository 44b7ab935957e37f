package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=create;patch;delete

const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"

	reasonExport = "ExportFailed"
)

func destination(export v1alpha1.AzureExport) (kind, name string) {
	if export.Secret != "" {
		return kindSecret, export.Secret
	}
	return kindConfigMap, export.ConfigMap
}

// export writes a resource's exports. An object is written whole or not at all, and one that cannot be holds up no other.
func (p *pass) export(ctx context.Context, w wish, have body.Document) error {
	replies := map[string]body.Document{"": have}
	data := map[string]map[string]string{}
	var problem error
	for i, export := range p.res.Spec.Exports {
		action := strings.ToLower(export.Action)
		if replies[action] == nil {
			text, err := p.account.Action(ctx, w.id, export.Action, w.apiVersion)
			if err != nil {
				return err
			}
			if replies[action], err = body.Parse(text); err != nil {
				return kube.Waitf(reasonExport, "the reply of %s is not a JSON object", export.Action)
			}
		}
		kind, name := destination(export)
		at := kind + "/" + name
		if _, seen := data[at]; !seen {
			data[at] = map[string]string{}
		}
		switch _, found, err := replies[action].Get(string(export.Path)); {
		case err != nil:
			data[at], problem = nil, invalid(fmt.Sprintf("spec.exports[%d].path", i), err)
		case !found:
			data[at], problem = nil, kube.Waitf(reasonExport, "Azure has no %s in %s; if it never will, correct spec.exports[%d].path",
				export.Path, cmp.Or(export.Action, "the resource"), i)
		case data[at] != nil:
			data[at][export.Key] = replies[action].Text(string(export.Path))
		}
	}

	names := slices.Sorted(maps.Keys(data))
	p.memo.exports = nil
	for _, at := range names {
		if data[at] != nil {
			p.memo.exports = append(p.memo.exports, p.exportObject(at, data[at]))
		}
	}
	for _, at := range p.res.Status.Exported {
		if !slices.Contains(names, at) {
			if err := p.deleteExport(ctx, at); err != nil {
				return err
			}
		}
	}
	p.res.Status.Exported = names
	return cmp.Or(p.applyExports(ctx), problem)
}

// exportObject returns the ConfigMap or Secret that KIND/NAME stands for.
func (p *pass) exportObject(at string, data map[string]string) client.Object {
	kind, name, _ := strings.Cut(at, "/")
	meta := metav1.ObjectMeta{Namespace: p.res.Namespace, Name: name, OwnerReferences: kube.ControlledBy(p.res, resourceKind)}
	if kind == kindConfigMap {
		return &corev1.ConfigMap{ObjectMeta: meta, Data: data}
	}
	secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	return secret
}

func (p *pass) applyExports(ctx context.Context) (problem error) {
	for _, wanted := range p.memo.exports {
		// Apply would take over one that another part of Skein made with no owner, such as a credential.
		live := wanted.DeepCopyObject().(client.Object)
		live.SetOwnerReferences(nil)
		err := p.live.Get(ctx, client.ObjectKeyFromObject(wanted), live)
		if holder := metav1.GetControllerOf(live); err == nil && (holder == nil || holder.Kind != resourceKind.Kind || holder.Name != p.res.Name) {
			err = kube.Waitf(reasonExport, "%s exists and is not this object's; remove it, or export to another name", wanted.GetName())
		} else if client.IgnoreNotFound(err) == nil {
			err = kube.Apply(ctx, p.live, wanted.DeepCopyObject().(client.Object))
		}
		if _, waiting := errors.AsType[*kube.Waiting](err); apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			err = kube.Waitf(reasonExport, "%v", err)
		} else if err != nil && !waiting {
			return err
		}
		problem = cmp.Or(problem, err)
	}
	return problem
}

func (p *pass) deleteExport(ctx context.Context, at string) error {
	obj := p.exportObject(at, nil)
	obj.SetOwnerReferences(nil)
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil || !metav1.IsControlledBy(obj, p.res) {
		return client.IgnoreNotFound(err)
	}
	return kube.Delete(ctx, p.live, obj)
}

// restoreExports puts back exports that were edited or deleted between reads. After a restart it
// does not know their values, so it brings the read forward if one is missing.
func (p *pass) restoreExports(ctx context.Context) error {
	if p.memo.exports != nil {
		return p.applyExports(ctx)
	}
	for _, at := range p.res.Status.Exported {
		obj := p.exportObject(at, nil)
		if err := p.live.Get(ctx, client.ObjectKeyFromObject(obj), obj); apierrors.IsNotFound(err) {
			p.memo.until = time.Time{}
		} else if err != nil {
			return fmt.Errorf("read %s: %w", at, err)
		}
	}
	return nil
}
