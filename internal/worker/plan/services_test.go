package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

func annotated(key, value string) *mcsv1beta1.ServiceExport {
	return &mcsv1beta1.ServiceExport{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: value}}}
}

func TestAnnotations(t *testing.T) {
	for _, tc := range []struct{ key, value, want string }{
		{v1alpha1.AnnotationAliases, " DB.corp.example. ,\r\napi.corp.example,db.corp.example,", "[api.corp.example db.corp.example] all"},
		{v1alpha1.AnnotationAliases, "db", "full DNS names"},
		{v1alpha1.AnnotationAliases, "x.example:53{import}", "full DNS names"},
		{v1alpha1.AnnotationAllowFrom, "East", "[] east"},
		{v1alpha1.AnnotationAllowFrom, "", "[] none"},
		{v1alpha1.AnnotationAllowFrom, " * ", "[] all"},
		{v1alpha1.AnnotationAllowFrom, "east;north", "names of clusters"},
	} {
		export := annotated(tc.key, tc.value)
		allowed := Exported{AllowFrom: AllowFrom(export)}
		who := map[[2]bool]string{{true, true}: "all", {true, false}: "east", {false, false}: "none"}[[2]bool{allowed.Allows("east"), allowed.Allows("north")}]
		got := fmt.Sprint(Aliases(export), " ", who)
		if err := CheckExport(export); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: %q gives %q, want %q", tc.key, tc.value, got, tc.want)
		}
	}
}

func TestAnExportSaysWhyItHasNoEndpoint(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: []corev1.ServicePort{{Port: 80}}}}
	pods := map[string]v1alpha1.SlicePod{"new": {Name: "db-0", Addresses: map[string]string{"s": "10.1.0.2"}}}
	source := func(pod corev1.ObjectReference, ready bool, target *int32) []discoveryv1.EndpointSlice {
		return []discoveryv1.EndpointSlice{{
			Ports:     []discoveryv1.EndpointPort{{Port: target}},
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.244.0.5"}, TargetRef: &pod, Conditions: discoveryv1.EndpointConditions{Ready: &ready}}},
		}}
	}
	current, namesake, port := corev1.ObjectReference{Name: "db-0", UID: "new"}, corev1.ObjectReference{Name: "db-0", UID: "old"}, new(int32(3000))
	for reason, sources := range map[string][]discoveryv1.EndpointSlice{
		"":            source(current, true, port),
		"NoPods":      nil,
		"NoReadyPods": source(current, false, port),
		"NotInSlice":  source(namesake, true, port),
		"NoPorts":     source(current, true, nil),
	} {
		got := Export("s", service, sources, pods)
		if got.Lack.Reason != reason {
			t.Errorf("got %+v, want reason %q", got, reason)
		}
		if reason == "" && got.Groups[""].Endpoints[0].Hostname != "10-244-0-5" {
			t.Errorf("a pod with no hostname is exported as %+v", got.Groups)
		}
	}
}

func TestLeaveOut(t *testing.T) {
	for _, tc := range []struct {
		name string
		kind mcsv1beta1.ServiceImportType
		dead []string
		want string
	}{
		{"a dead cluster is left out", mcsv1beta1.ClusterSetIP, []string{"west"}, "east"},
		{"if all look dead, all are kept", mcsv1beta1.ClusterSetIP, []string{"east", "west"}, "east west"},
		{"but DNS names no dead pod", mcsv1beta1.Headless, []string{"east", "west"}, ""},
	} {
		var imported []*discoveryv1.EndpointSlice
		for _, cluster := range []string{"east", "west"} {
			imported = append(imported, &discoveryv1.EndpointSlice{
				ObjectMeta: metav1.ObjectMeta{Name: cluster, Labels: map[string]string{mcsv1beta1.LabelSourceCluster: cluster}},
				Endpoints:  []discoveryv1.Endpoint{{Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
			})
		}
		LeaveOut(imported, tc.kind, tc.dead)
		var ready []string
		for _, s := range imported {
			if *s.Endpoints[0].Conditions.Ready {
				ready = append(ready, s.Name)
			}
		}
		if got := strings.Join(ready, " "); got != tc.want {
			t.Errorf("%s: %q are ready, want %q", tc.name, got, tc.want)
		}
	}
}

func TestAnAliasGoesToItsHolderOrElseTheOlder(t *testing.T) {
	rivals := []v1alpha1.WorkerServiceImport{
		{ObjectMeta: metav1.ObjectMeta{Name: "newer", CreationTimestamp: metav1.NewTime(time.Unix(2, 0))}},
		{ObjectMeta: metav1.ObjectMeta{Name: "older", CreationTimestamp: metav1.NewTime(time.Unix(1, 0))}},
	}
	if !HoldsAlias("older", "a.example", rivals) || HoldsAlias("newer", "a.example", rivals) {
		t.Error("with no holder, the older did not win")
	}
	rivals[0].Status.Aliases = []string{"a.example"}
	if HoldsAlias("older", "a.example", rivals) || !HoldsAlias("newer", "a.example", rivals) {
		t.Error("the holder did not keep it")
	}
}
