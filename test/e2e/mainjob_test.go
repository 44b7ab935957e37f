//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestMainJob(t *testing.T) {
	lab := harness.UseLab(t)
	lab.RunDemo()

	var reply harness.Answer
	lab.Must(json.Unmarshal([]byte(lab.MustRun(harness.Curl("http://shop.example.test/")...)), &reply))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: reply.Namespace, Name: reply.Pod}}
	if err := lab.West.Reload(pod); err != nil {
		t.Fatalf("%+v answered, which is no pod in west: %v", reply, err)
	}

	lab.East.AwaitStatus("shop", "cluster east", "cluster west", "cluster north", "slice shop", "export web", "gateway shop", "route shop", "record shop.example.test")
	lab.West.AwaitStatus("shop", "cluster west", "cluster east", "slice shop", "export web")
	if table := lab.MustRun("skein", "status", "--context", "east"); !regexp.MustCompile(`(?m)^shop\.example\.test +A .*✓ ready$`).MatchString(table) {
		t.Errorf("skein status does not show the record as ready:\n%s", table)
	}

	if out := lab.RunDemo(); !strings.Contains(out, "curl http://shop.example.test/") {
		t.Errorf("a second demo does not say what to try next:\n%s", out)
	}
	lab.Must(lab.West.Reload(pod)) // and it replaced no pod
}

func TestSettingUpAgainRestartsNothing(t *testing.T) {
	lab := harness.UseLab(t)
	components := []string{"operator", "resolver", "node", "tunnel"}
	before := lab.North.SystemPods(components...)

	lab.MustRun("skein", "install", "--context", "north")
	lab.MustRun("skein", "join", "north", "--project", "demo", "--hub-context", "east", "--context", "north")

	after := lab.North.SystemPods(components...)
	if len(before) < len(components) || !slices.EqualFunc(before, after, func(a, b corev1.Pod) bool { return a.UID == b.UID }) {
		t.Errorf("north had %d of Skein's pods, and now has %d that are not all the same", len(before), len(after))
	}
}
