package source

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
)

// ledger holds what each object wishes, indexed by the names that it claims and by what it read to decide.
type ledger struct {
	wishes             map[key]wish
	claimants, readers index
}

func newLedger() ledger {
	return ledger{wishes: map[key]wish{}, claimants: index{}, readers: index{}}
}

// set takes an object's whole wish, and returns the names at which its claims changed.
func (l ledger) set(object key, w wish) (changed []key) {
	old := l.wishes[object]
	for _, k := range old.read {
		l.readers.remove(k, object)
	}
	for _, k := range w.read {
		l.readers.add(k, object)
	}
	for name := range old.claims {
		if w.claims[name] == nil {
			l.claimants.remove(name, object)
			changed = append(changed, name)
		}
	}
	for name, claims := range w.claims {
		if !reflect.DeepEqual(claims, old.claims[name]) {
			l.claimants.add(name, object)
			changed = append(changed, name)
		}
	}
	if l.wishes[object] = w; reflect.ValueOf(w).IsZero() {
		delete(l.wishes, object)
	}
	return changed
}

// claims returns all the claims on a name.
func (l ledger) claims(name key) (claims []claim) {
	for object := range l.claimants[name] {
		claims = append(claims, l.wishes[object].claims[name]...)
	}
	return claims
}

type index map[key]sets.Set[key]

func (x index) add(k, object key) {
	if x[k] == nil {
		x[k] = sets.New[key]()
	}
	x[k].Insert(object)
}

func (x index) remove(k, object key) {
	if x[k].Delete(object).Len() == 0 {
		delete(x, k)
	}
}
