//go:build e2e

package e2e

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestBadValuesAreRefusedWithTheirFieldNamed(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := func(subnet string) client.Object {
		config := harness.SliceConfig(harness.Unique("bad"), lab.East, lab.West)
		config.Spec.SliceSubnet = v1alpha1.Subnet(subnet)
		return config
	}
	record := func(address string) client.Object {
		return &v1alpha1.DNSRecord{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: harness.Unique("bad")},
			Spec:       v1alpha1.DNSRecordSpec{Name: "bad." + harness.Zone, RecordType: "A", Targets: []string{address}},
		}
	}
	for _, tc := range []struct {
		field string
		with  func(value string) client.Object
		good  string
		bad   []string
	}{
		{"spec.sliceSubnet", slice, "10.77.0.0/16", []string{"10.77.0.0/33", "10.77.0.1/16", "192.0.2.0/24", "a subnet"}},
		{"spec.targets", record, "192.0.2.10", []string{"192.0.2.300", "2001:db8::10", "web.example.test"}},
	} {
		// A dry run passes through admission, and leaves nothing behind.
		if err := lab.East.Create(t.Context(), tc.with(tc.good), client.DryRunAll); err != nil {
			t.Errorf("%s: %q is refused: %v", tc.field, tc.good, err)
		}
		for _, value := range tc.bad {
			err := lab.East.Create(t.Context(), tc.with(value), client.DryRunAll)
			if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), tc.field) {
				t.Errorf("%s: %q gives %v, want a refusal that names the field", tc.field, value, err)
			}
		}
	}
}
