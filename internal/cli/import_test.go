package cli

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/importer"
	"github.com/skein-project/skein/internal/testenv"
)

func TestImport(t *testing.T) {
	golden(t, "import", transcript(t,
		"import -f testdata/import/phonebook.yaml -n shop",
		"import -f testdata/import/example.test.zone",
		"import",
		"import -f testdata/import -n Shop",
		"import -f testdata/import --zone https://example.test",
		"import -f testdata/import --integration Public",
	))
}

func TestImportAzure(t *testing.T) {
	const (
		shown    = "import -f testdata/import-azure/shown.json"
		template = "import -f testdata/import-azure/template.json"
		network  = " --api-version Microsoft.Network/"
	)
	golden(t, "import-azure", transcript(t,
		"import -f testdata/import-azure/aso.yaml -n shop",
		shown+network+"virtualnetworks=2024-03-01"+network+"virtualNetworks/subnets=2024-03-01"+network+"publicIPAddresses=2024-03-01",
		shown,
		template+" --resource-group /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop",
		template,
		shown+" --api-version 2024-03-01",
		shown+network+"natGateways=latest",
	))
}

// applyImported creates what an import makes of some input, as kubectl would.
func applyImported(t *testing.T, c client.Client, path, stdin string) {
	t.Helper()
	result, err := importer.Import([]string{path}, strings.NewReader(stdin), importer.Options{
		Namespace: "default", ResourceGroup: "shop", APIVersions: map[string]string{
			"microsoft.network/virtualnetworks": "2024-03-01", "microsoft.network/virtualnetworks/subnets": "2024-03-01", "microsoft.network/publicipaddresses": "2024-03-01",
		},
	})
	testenv.Must(t, err)
	var out bytes.Buffer
	testenv.Must(t, result.WriteYAML(&out))
	decoder := yaml.NewYAMLToJSONDecoder(&out)
	for range result.Objects {
		var obj unstructured.Unstructured
		testenv.Must(t, decoder.Decode(&obj))
		testenv.Must(t, c.Create(t.Context(), &obj, client.FieldValidation("Strict")))
	}
	if err := decoder.Decode(&unstructured.Unstructured{}); !errors.Is(err, io.EOF) {
		t.Errorf("after the last object: %v", err)
	}
}

func TestTheAPITakesWhatIsImported(t *testing.T) {
	server := testenv.NewCluster(t)
	server.MustCreate(t, &corev1.Namespace{ObjectMeta: testenv.Named("", "mail")})
	applyImported(t, server, "testdata/import", "")
	applyImported(t, server, "testdata/import-azure", "")

	// Each of these is at the edge of a rule. The importer may keep it or name it, but not let the API refuse it.
	applyImported(t, server, "-", `$ORIGIN edge.test.
$TTL 2147483647
`+strings.Repeat("x", 63)+` A 192.0.2.1
-  A 192.0.2.1
_  TXT ""
*  PTR tld.
a.*.b A 192.0.2.1
0/25 CNAME a
a\.b A 192.0.2.1
root CNAME .
ip CNAME 192.0.2.1.
mapped AAAA ::ffff:192.0.2.1
null MX 0 .
none SRV 0 0 0 .
empty CAA 0 issue ""
alias SVCB 0 tld.
sub._skein.x TXT x
long TXT `+strings.Repeat(`"`+strings.Repeat("x", 255)+`" `, 17))
}
