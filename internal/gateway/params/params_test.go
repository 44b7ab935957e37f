package params

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

func spec(t *testing.T, text string) *v1alpha1.NginxProxySpec {
	t.Helper()
	s := &v1alpha1.NginxProxySpec{}
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func deployment(fields string) string { return "kubernetes: {deployment: {" + fields + "}}" }

func TestMerge(t *testing.T) {
	for _, tc := range []struct{ name, class, own, want string }{
		{"the Gateway wins at depth", "logging: {errorLevel: info, accessLog: {disable: true}}", "logging: {accessLog: {disable: false}}", "logging: {errorLevel: info, accessLog: {disable: false}}"},
		{"an empty object undoes nothing", "kubernetes: {service: {type: NodePort}}", "kubernetes: {service: {}}", "kubernetes: {service: {type: NodePort}}"},
		{"zero is a value", deployment("replicas: 2"), deployment("replicas: 0"), deployment("replicas: 0")},
		{"lists are replaced", "compression: {mimeTypes: [a/b, c/d]}", "compression: {mimeTypes: [e/f]}", "compression: {mimeTypes: [e/f]}"},
		{"by an empty one too", deployment("pod: {tolerations: [{key: a}]}"), deployment("pod: {tolerations: []}"), deployment("pod: {tolerations: []}")},
		{"the class's patches stay", deployment("patches: [{value: {a: 1}}]"), deployment("replicas: 2"), deployment("replicas: 2, patches: [{value: {a: 1}}]")},
		{"another kind keeps the image", deployment("replicas: 2, container: {image: {tag: a}}"), "kubernetes: {daemonSet: {}}", "kubernetes: {daemonSet: {container: {image: {tag: a}}}}"},
		{"either way", "kubernetes: {daemonSet: {container: {image: {tag: a}}}}", deployment(""), deployment("container: {image: {tag: a}}")},
		{"a budget has one bound", deployment("podDisruptionBudget: {minAvailable: 1}"), deployment("podDisruptionBudget: {maxUnavailable: 5%}"), deployment("podDisruptionBudget: {maxUnavailable: 5%}")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			class := spec(t, tc.class)
			got, err := Merge(class, spec(t, tc.own))
			if diff := cmp.Diff(spec(t, tc.want), &got) + cmp.Diff(spec(t, tc.class), class); err != nil || diff != "" {
				t.Errorf("error %v; the sum, and then the class (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestMergeRefuses(t *testing.T) {
	for own, want := range map[string]string{
		deployment("container: {image: {tag: a}}"):                             "deployment.container.image may be set only",
		deployment("container: {lifecycle: {}}"):                               "lifecycle may be set only",
		deployment("container: {hostPorts: []}"):                               "hostPorts may be set only",
		deployment("container: {volumeMounts: [{name: a}]}"):                   "volumeMounts may be set only",
		deployment("patches: []"):                                              "deployment.patches may be set only",
		"kubernetes: {daemonSet: {pod: {volumes: [{name: a}]}}}":               "daemonSet.pod.volumes may be set only",
		"kubernetes: {service: {patches: [{value: {}}]}}":                      "service.patches may be set only",
		"rewriteClientIP: {mode: ProxyProtocol}":                               "no trustedAddresses",
		deployment("podDisruptionBudget: {}"):                                  "no bound",
		deployment("replicas: 3, autoscaling: {enable: true, maxReplicas: 2}"): "set it to 3 or more",
	} {
		if _, err := Merge(nil, spec(t, own)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", own, err, want)
		}
	}
	if _, err := Merge(spec(t, deployment("patches: [{value: {}}]")), spec(t, "kubernetes: {daemonSet: {}}")); err == nil {
		t.Error("another kind of workload escapes the class's patches")
	}
}

func TestSettings(t *testing.T) {
	if got := Settings(v1alpha1.NginxProxySpec{}); got != (routing.Settings{}) {
		t.Errorf("an empty spec gives %+v", got)
	}
	got := Settings(*spec(t, `logging: {errorLevel: info, accessLog: {disable: true}}, metrics: {disable: true}, ipFamily: dual,
		disableHTTP2: true, disableSNIHostValidation: true, workerProcesses: 2, workerConnections: 512, tableMemoryMiB: 8,
		rewriteClientIP: {mode: XForwardedFor, setIPRecursively: true, trustedAddresses: [{type: CIDR, value: " 10.1.2.3/8"}]},
		compression: {mimeTypes: [Text/CSS, " text/css", a/b]}`))
	want := routing.Settings{
		ErrorLevel: "info", Workers: 2, WorkerConnections: 512, MemoryMiB: 8, IPv6: true, DisableHTTP2: true, AnySNI: true, DisableAccessLog: true, DisableMetrics: true,
		ClientAddress: &routing.ClientAddress{Trusted: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}, Recursive: true},
		Compression:   &routing.Compression{Level: 1, MinLength: 20, Types: []string{"a/b", "text/css"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, with %+v and %+v", got, got.ClientAddress, got.Compression)
	}
}
