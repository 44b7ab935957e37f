package source

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dnsname"
)

// maxTargets is the most that a DNSRecord takes.
const maxTargets = 100

// wish is all that one object asks for.
type wish struct {
	// claims are by name.
	claims map[key][]claim
	// partial says that the object may mean other names too, so those that it had stay.
	partial  bool
	warnings []warning
	// read are the other objects that the wish depends on, whether or not they exist.
	read []key
}

// claim is an object's wish for one set.
type claim struct {
	// source asks for the set, and owner is to own its DNSRecord. They differ only for routes.
	source, owner corev1.ObjectReference
	created       time.Time

	name string
	// A claim with no targets is in doubt: whatever it has at the name stays as it is.
	recordType string
	targets    []string
	ttl        *int32
	setID      string
	// settings are for providers, under external-dns's names.
	settings map[string]string
	// failover is set if the targets are those of a shared Gateway, which is then gateway.
	failover *v1alpha1.DNSFailover
	gateway  corev1.ObjectReference
}

// warning is an Event. The status of a source belongs to its own controller.
// The recorder merges Events that differ only in their message, so the action names the subject.
type warning struct {
	on                      corev1.ObjectReference
	reason, action, message string
}

// object is a Kubernetes object that knows its kind.
type object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

func refTo(obj object) corev1.ObjectReference {
	apiVersion, kind := obj.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}

func refKey(ref corev1.ObjectReference) key { return key{ref.Kind, ref.Namespace, ref.Name} }

func (w *wish) add(c claim) {
	if w.claims == nil {
		w.claims = map[key][]claim{}
	}
	name := key{aName, c.owner.Namespace, c.name}
	w.claims[name] = append(w.claims[name], c)
}

// point claims a name for addresses or host names: an A and an AAAA set, or else a CNAME,
// which stands alone and has one target. With none, the claim is in doubt.
func (w *wish) point(c claim, name string, targets []string) {
	byType := map[string][]string{}
	for _, target := range targets {
		if recordType, value := classify(target); value != "" {
			byType[recordType] = append(byType[recordType], value)
		}
	}
	c.name = name
	for _, c.recordType = range []string{"A", "AAAA"} {
		if c.targets = distinct(byType[c.recordType]); len(c.targets) > 0 {
			c.targets = c.targets[:min(len(c.targets), maxTargets)]
			w.add(c)
			delete(byType, "CNAME")
		}
	}
	if hosts := byType["CNAME"]; len(hosts) > 0 {
		c.recordType, c.targets = "CNAME", []string{slices.Min(hosts)}
		w.add(c)
	} else if len(byType) == 0 {
		w.add(c)
	}
}

// classify returns the type of record that points to a target, and the target's canonical form.
func classify(target string) (recordType, value string) {
	value = dnsname.Canonical(target)
	switch addr, err := netip.ParseAddr(value); {
	case err != nil:
		return "CNAME", value
	case addr.Unmap().Is4():
		return "A", addr.Unmap().String()
	default:
		return "AAAA", addr.String()
	}
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// checkName says why no record can have a canonical name.
func checkName(name string) error {
	_, err := record.Set(&v1alpha1.DNSRecordSpec{Name: name}, name)
	return errors.Unwrap(err) // without the name of the DNSRecord's field
}

// checkValues says why no record of a type can have some values.
func checkValues(recordType string, values ...string) error {
	_, err := record.Set(&v1alpha1.DNSRecordSpec{Name: "any.invalid", RecordType: recordType, Targets: values}, "invalid")
	return errors.Unwrap(err)
}

// checkTarget says why a target is neither an address nor a host name.
func checkTarget(target string) error {
	if strings.Trim(target, "0123456789.") == "" {
		return checkValues("A", target) // a mistyped address would pass for a host name
	}
	return checkValues(classify(target))
}
