package provision

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestAnyGatewayNameFits(t *testing.T) {
	for _, name := range []string{"edge", "1.edge", strings.Repeat("x", 253)} {
		svc := Service(&gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil)
		if errs := validation.IsDNS1035Label(svc.Name); len(errs) > 0 {
			t.Errorf("Service name %q: %v", svc.Name, errs)
		}
		if errs := metavalidation.ValidateLabels(svc.Labels, nil); len(errs) > 0 {
			t.Errorf("labels for %q: %v", name, errs)
		}
		if got := svc.Labels[gatewayv1.GatewayNameLabelKey] + svc.Annotations[gatewayv1.GatewayNameLabelKey]; got != name {
			t.Errorf("the Service is marked for %q, want %q", got, name)
		}
	}
}

func TestInfrastructureCannotReplaceSkeinsLabels(t *testing.T) {
	gw := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "edge"}}
	gw.Spec.Infrastructure = &gatewayv1.GatewayInfrastructure{Labels: map[gatewayv1.LabelKey]gatewayv1.LabelValue{"team": "a", labelName: "other"}}
	if got := Deployment(gw, "image", "pem").Spec.Template.Labels; got["team"] != "a" || got[labelName] != Name("edge") {
		t.Errorf("pod labels are %v, want the team's and Skein's own name", got)
	}
	if got := Grant(gw, nil).Labels; got["team"] != "" {
		t.Errorf("the grant, in Skein's namespace, has a tenant's label: %v", got)
	}
}
