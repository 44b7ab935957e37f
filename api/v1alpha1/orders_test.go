package v1alpha1

import "testing"

func TestHolds(t *testing.T) {
	slice := WorkerSliceConfigSpec{Namespaces: []string{"team-*", "team-b-own", "k*", "s*"}, Except: []string{"team-b*", "team-a-lent"}}
	for namespace, want := range map[string]bool{
		"team-a":       true,
		"team-a-lent":  false,
		"team-b-x":     false,
		"team-b-own":   true,
		"other":        false,
		"kiosk":        true,
		"kube-system":  false,
		"skein-system": false,
	} {
		if got := slice.Holds(namespace); got != want {
			t.Errorf("Holds(%q) = %v, want %v", namespace, got, want)
		}
	}
}
