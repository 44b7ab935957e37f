//go:build stories

package faults

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

// verdictTime is the longest that a dead cluster's address may stay, and so how long a live one's must be seen to.
const verdictTime = 30 * time.Second

// shareName serves one name from east and from west.
func shareName(lab *harness.Lab, prefix string) (web *harness.Echo, east, west *harness.Site) {
	web = lab.West.ExportEcho(lab.NewSlice(prefix, lab.East, lab.West), "web")
	east, west = lab.East.Share(web, "site"), lab.West.Share(web, "site")
	lab.AwaitName(east, west)
	return web, east, west
}

func TestTheFailoverDemo(t *testing.T) {
	lab := useLab(t)
	if out := lab.RunDemo(); !strings.Contains(out, "demo --failover") {
		t.Errorf("the demo does not suggest the failover:\n%s", out)
	}
	lab.Finally(func() { lab.Start("east") })
	out := lab.RunDemo("--failover")
	t.Log(out)
	figure := func(label string) int {
		match := regexp.MustCompile(label + ` +(\d+)`).FindStringSubmatch(out)
		if match == nil {
			t.Fatalf("the demo does not print %q", label)
		}
		n, err := strconv.Atoi(match[1])
		lab.Must(err)
		return n
	}
	if took := time.Duration(figure("address withdrawn")) * time.Second; took > verdictTime {
		t.Errorf("the address was withdrawn after %v, want at most %v", took, verdictTime)
	}
	if failed, all := figure("failed"), figure("requests"); failed > all/10 {
		t.Errorf("%d of %d requests failed", failed, all)
	}

	lab.RunDemo()
	if addresses := strings.Fields(lab.MustRun("dig", "+short", "shop."+harness.Zone)); len(addresses) != 1 {
		t.Errorf("after the plain demo, the shop has the addresses %v", addresses)
	}
}

func TestADrainedGatewayLeavesItsNameUnlessItIsTheLast(t *testing.T) {
	lab := useLab(t)
	_, east, west := shareName(lab, "drain")

	east.Annotate(v1alpha1.AnnotationDrain, "true")
	lab.AwaitName(west)
	east.AwaitEvent(string(v1alpha1.DNSDrained))

	west.Annotate(v1alpha1.AnnotationDrain, "true")
	west.AwaitEvent(v1alpha1.ReasonLastAddress)
	if addresses := strings.Fields(lab.MustRun("dig", "+short", west.Hostname)); !slices.Contains(addresses, west.Address.String()) {
		t.Errorf("with both drained, the name has the addresses %v", addresses)
	}

	east.Annotate(v1alpha1.AnnotationDrain, "false")
	lab.AwaitName(east)
	west.Annotate(v1alpha1.AnnotationDrain, "false")
	lab.AwaitName(east, west)
}

func TestAGatewayWithNoProxyLeavesItsName(t *testing.T) {
	lab := useLab(t)
	web, east, west := shareName(lab, "zero")
	second := lab.West.Share(web, "second")
	lab.AwaitName(east, west, second)

	west.Scale(0)
	lab.AwaitName(east, second)
	west.AwaitEvent(string(v1alpha1.DNSNotServing))
	second.Scale(0)
	lab.AwaitName(east)

	east.Scale(0)
	east.AwaitEvent(v1alpha1.ReasonLastAddress)
	if lab.MustRun("dig", "+short", east.Hostname) == "" {
		t.Error("with no proxy anywhere, the name has no address")
	}

	west.Scale(1)
	lab.AwaitName(west)
	east.Scale(1)
	lab.AwaitName(east, west)
}

func TestAPartitionRemovesNeitherAddress(t *testing.T) {
	lab := useLab(t)
	_, east, west := shareName(lab, "split")

	heal := lab.Partition(lab.East, lab.West)
	lab.MustKeepName(2*verdictTime, east, west)
	for _, site := range []*harness.Site{east, west} {
		owners := site.Record().Status.Owners
		if !slices.ContainsFunc(owners, func(o v1alpha1.DNSSetOwner) bool { return o.Unreachable }) {
			t.Errorf("a cluster did not notice the partition: %+v", owners)
		}
	}
	heal()
	lab.MustKeepName(verdictTime/2, east, west)
}

func TestRoutineChangesWriteNothingToDNS(t *testing.T) {
	lab := useLab(t)
	_, east, west := shareName(lab, "quiet")
	lab.MustKeepName(verdictTime/3, east, west)
	serial, generation := lab.Serial(), west.Record().Generation

	lab.West.Restart("operator")
	west.AddListener(8080)
	west.Scale(2)
	lab.MustKeepName(verdictTime, east, west)
	if now := lab.Serial(); now != serial || west.Record().Generation != generation {
		t.Errorf("the zone's serial went from %s to %s, and the record's generation from %d to %d", serial, now, generation, west.Record().Generation)
	}
}

func TestANameBecomesSharedAndBackWithNoGap(t *testing.T) {
	lab := useLab(t)
	site := lab.West.Publish(lab.West.ExportEcho(lab.NewSlice("gap", lab.West), "web"))
	for _, value := range []string{"shared", "true"} {
		site.Annotate(v1alpha1.AnnotationDNS, value)
		lab.MustKeepName(5*time.Second, site)
		rec := site.Record()
		if lab.West.AwaitReady(rec); rec.Spec.Shared != (value == "shared") {
			t.Errorf("with %q, the record is %+v", value, rec.Spec)
		}
	}
}
