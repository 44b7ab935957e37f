//go:build e2e

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestTheAzureExamplesGiveANameAndKeys(t *testing.T) {
	t.Parallel()
	const name = "azure." + harness.Zone
	lab := harness.UseLab(t)
	namespace := lab.NewNamespace("azure", lab.West)
	examples := func(verb ...string) {
		lab.MustRun(append([]string{"kubectl", "--context", "west", "-n", namespace}, append(verb, "-f", "../../examples/azure")...)...)
	}

	examples("apply")

	for _, resource := range []string{"group", "network", "apps", "public-ip", "dns-zone", "storage", "postgres"} {
		lab.West.AwaitReady(&v1alpha1.AzureResource{ObjectMeta: harness.Named(namespace, resource)})
	}
	ip := &corev1.ConfigMap{ObjectMeta: harness.Named(namespace, "public-ip")}
	lab.West.AwaitObject(ip, "to have the address", func() bool { return ip.Data["address"] != "" })
	lab.AwaitRecord(name, "A", ip.Data["address"])
	storage := &corev1.Secret{ObjectMeta: harness.Named(namespace, "storage")}
	lab.West.AwaitObject(storage, "to have two keys", func() bool { return len(storage.Data["key1"]) > 0 && len(storage.Data["key2"]) > 0 })
	if groups := azureGroups(lab); !strings.Contains(groups, "shop-example") {
		t.Fatalf("Azure has the groups %s, want shop-example", groups)
	}

	examples("delete", "--ignore-not-found", "--timeout=90s") // the group may take the others first

	lab.AwaitRecord(name, "A", "")
	lab.West.AwaitGone(storage)
	if groups := azureGroups(lab); strings.Contains(groups, "shop-example") {
		t.Errorf("Azure still has the groups %s", groups)
	}
}

// azureGroups asks the stand-in, in the way that docs/lab.md shows.
func azureGroups(lab *harness.Lab) string {
	return lab.MustRun("sh", "-ec", `
		arm=https://198.18.0.1:5443
		token=$(curl -fsS --cacert "$SKEIN_LAB_AZURE_CA" $arm/11111111-1111-1111-1111-111111111111/oauth2/v2.0/token \
			-d grant_type=client_credentials -d scope=$arm/.default \
			-d client_id=22222222-2222-2222-2222-222222222222 -d client_secret=stand-in | cut -d'"' -f4)
		curl -fsS --cacert "$SKEIN_LAB_AZURE_CA" -H "Authorization: Bearer $token" \
			"$arm/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups?api-version=2021-04-01"`)
}
