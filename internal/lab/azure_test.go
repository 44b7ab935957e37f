//go:build linux

package lab

import (
	"bytes"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestTheAzureAccountTrustsTheStandIn(t *testing.T) {
	azure, err := newAzureStandIn()
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := facts{Azure: azure}.render("azure.yaml")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := bytes.Cut(manifest, []byte("\n---\n"))
	var account v1alpha1.AzureAccount
	if err := yaml.UnmarshalStrict(text, &account); err != nil {
		t.Fatal(err)
	}
	want := v1alpha1.AzureCloud{Endpoint: "https://198.18.0.1:5443", AuthorityHost: "https://198.18.0.1:5443", CABundle: string(azure.CA)}
	if account.Spec.Cloud != want {
		t.Errorf("the cloud is %+v, want %+v", account.Spec.Cloud, want)
	}
}
