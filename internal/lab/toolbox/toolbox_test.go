package toolbox

import (
	"os"
	"strings"
	"testing"
)

func TestPinsAgreeWithTheModules(t *testing.T) {
	for file, want := range map[string]string{
		"go.mod":                  strings.Replace(gatewayAPI, "@", " ", 1),
		"tools/lab/go.mod":        strings.Replace(gatewayAPI, "@", "/conformance ", 1),
		"tools/kubernetes/go.mod": "k8s.io/kubernetes v" + KubernetesVersion,
	} {
		if text, err := os.ReadFile("../../../" + file); !strings.Contains(string(text), want) {
			t.Errorf("%s does not require %s (%v)", file, want, err)
		}
	}
}

func TestAnUnknownGroupListsTheKnown(t *testing.T) {
	if _, err := Setup(t.Context(), nil, "all"); err == nil || !strings.Contains(err.Error(), "lint test lab") {
		t.Errorf("got %v", err)
	}
}
