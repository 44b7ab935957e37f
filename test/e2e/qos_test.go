//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/test/harness"
)

func TestPacketsArriveWithTheirSlicesDSCP(t *testing.T) {
	t.Parallel()
	const af41, ef = 34, 46
	lab := harness.UseLab(t)
	slice := lab.NewSliceWith("qosProfileDetails: {dscpClass: AF41}", "dscp", lab.West, lab.North)
	mirror := lab.North.StartScript(slice.Namespace, "mirror", "", `exec socat UDP4-RECVFROM:7,ip-recvtos,fork 'SYSTEM:read _; echo $SOCAT_IP_TOS'`)
	mirror.Export(corev1.ServicePort{Port: 7, Protocol: corev1.ProtocolUDP})
	sender := lab.West.StartToolsOn(slice.Namespace, lab.West.OtherNode())
	ask := fmt.Sprintf("echo | socat - UDP4:%s:7 | awk '{print $1 / 4}'", mirror.SliceAddress()) // the low two bits are ECN's

	sender.AwaitOutput(ask, fmt.Sprint(af41))

	slice.Edit("qosProfileDetails: {dscpClass: EF}")
	sender.AwaitOutput(ask, fmt.Sprint(ef))
}
