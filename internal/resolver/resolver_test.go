package resolver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/miekg/dns"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func newResolver(endpoints ...discoveryv1.Endpoint) *resolver {
	return &resolver{Reader: fake.NewClientBuilder().WithScheme(kube.NewScheme()).WithIndex(&discoveryv1.EndpointSlice{}, byImport, importOf).WithIndex(&v1alpha1.WorkerServiceImport{}, byAlias, aliasesOf).WithObjects(
		&v1alpha1.WorkerServiceImport{
			ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: "db.shop"},
			Spec:       v1alpha1.WorkerServiceImportSpec{ServiceDefinition: v1alpha1.ServiceDefinition{ServiceNamespace: "shop", ServiceName: "db", Aliases: []string{"db.corp.example", "lost.corp.example"}}},
			Status:     v1alpha1.WorkerServiceImportStatus{Aliases: []string{"db.corp.example"}},
		},
		&mcsv1beta1.ServiceImport{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: mcsv1beta1.ServiceImportSpec{
			Type: mcsv1beta1.ClusterSetIP, IPs: []string{"10.1.0.9"}, Ports: []mcsv1beta1.ServicePort{{Name: "http", Port: 80}, {Name: "quic", Protocol: "UDP", Port: 80}},
		}},
		&mcsv1beta1.ServiceImport{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: mcsv1beta1.ServiceImportSpec{Type: mcsv1beta1.Headless}},
		&discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-1", Labels: map[string]string{mcsv1beta1.LabelServiceName: "db", mcsv1beta1.LabelSourceCluster: "west"}},
			Ports:      []discoveryv1.EndpointPort{{Name: new("sql"), Port: new(int32(5432))}},
			Endpoints:  endpoints,
		},
	).Build()}
}

func TestAnswers(t *testing.T) {
	r := newResolver(
		discoveryv1.Endpoint{Addresses: []string{"10.1.0.1"}, Hostname: new("db-0")},
		discoveryv1.Endpoint{Addresses: []string{"10.1.0.2"}, Hostname: new("db-1"), Conditions: discoveryv1.EndpointConditions{Ready: new(false)}})
	for _, tc := range []struct{ query, want string }{
		{"A web.shop.svc.clusterset.local.", "NOERROR 10.1.0.9"},
		{"A WEB.Shop.svc.SLICE.local.", "NOERROR 10.1.0.9"},
		{"AAAA web.shop.svc.clusterset.local.", "NOERROR"},
		{"SRV _http._tcp.web.shop.svc.clusterset.local.", "NOERROR 0 1 80 web.shop.svc.clusterset.local."},
		{"A db.shop.svc.clusterset.local.", "NOERROR 10.1.0.1"},
		{"A db-0.west.db.shop.svc.clusterset.local.", "NOERROR 10.1.0.1"},
		{"A db-1.west.db.shop.svc.clusterset.local.", "NXDOMAIN"},
		{"SRV _sql._tcp.db.shop.svc.clusterset.local.", "NOERROR 0 1 5432 db-0.west.db.shop.svc.clusterset.local."},
		{"A west.db.shop.svc.clusterset.local.", "NOERROR"},
		{"A shop.svc.clusterset.local.", "NOERROR"},
		{"A clusterset.local.", "NOERROR"},
		{"A web.bank.svc.clusterset.local.", "NXDOMAIN"},
		{"A web.shop.clusterset.local.", "NXDOMAIN"},
		{"TXT dns-version.clusterset.local.", `NOERROR "1.0.0"`},
		{"SRV web.shop.svc.clusterset.local.", "NOERROR 0 1 80 web.shop.svc.clusterset.local."},
		{"A DB.corp.example.", "NOERROR 10.1.0.1"},
		{"A db-0.west.db.corp.example.", "NOERROR 10.1.0.1"},
		{"A lost.corp.example.", "REFUSED"},
		{"A .", "REFUSED"},
		{"A example.test.", "REFUSED"},
	} {
		kind, name, _ := strings.Cut(tc.query, " ")
		reply := r.answer(t.Context(), new(dns.Msg).SetQuestion(name, dns.StringToType[kind]))
		got := dns.RcodeToString[reply.Rcode]
		for _, rr := range reply.Answer {
			got += " " + strings.TrimPrefix(rr.String(), rr.Header().String())
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.query, got, tc.want)
		}
		if negative := len(reply.Answer) == 0 && reply.Rcode != dns.RcodeRefused; negative != (len(reply.Ns) == 1) {
			t.Errorf("%s: authority is %v; want an SOA exactly on a negative answer", tc.query, reply.Ns)
		}
	}
}

func TestALargeAnswerIsWholeOnlyOverTCP(t *testing.T) {
	var endpoints []discoveryv1.Endpoint
	for i := range 100 {
		endpoints = append(endpoints, discoveryv1.Endpoint{Addresses: []string{fmt.Sprint("10.1.0.", i)}})
	}
	r, query := newResolver(endpoints...), new(dns.Msg).SetQuestion("db.shop.svc.clusterset.local.", dns.TypeA)
	if reply := fit(r.answer(t.Context(), query), query, "udp"); !reply.Truncated || reply.Len() > dns.MinMsgSize {
		t.Errorf("over UDP: %d bytes, truncated %v", reply.Len(), reply.Truncated)
	}
	if reply := fit(r.answer(t.Context(), query), query, "tcp"); len(reply.Answer) != 100 {
		t.Errorf("over TCP: %d answers", len(reply.Answer))
	}
}

func TestANameThatIsTooLongSpoilsNoOther(t *testing.T) {
	long := strings.Repeat("x", 63)
	imp := &mcsv1beta1.ServiceImport{Spec: mcsv1beta1.ServiceImportSpec{Type: mcsv1beta1.Headless}}
	reply := dns.Msg{Answer: serviceRecords(long+"."+long+".svc.clusterset.local.", imp, []discoveryv1.EndpointSlice{{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{mcsv1beta1.LabelSourceCluster: long}},
		Ports:      []discoveryv1.EndpointPort{{Port: new(int32(80))}},
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{"10.1.0.1"}, Hostname: &long}, {Addresses: []string{"10.1.0.2"}}},
	}})}
	wire, err := reply.Pack()
	if err == nil {
		err = new(dns.Msg).Unpack(wire)
	}
	if err != nil || len(reply.Answer) != 4 {
		t.Errorf("got %v, %v; want both addresses, and the short pod's A and SRV", reply.Answer, err)
	}
}
