//go:build stories && linux

package stories

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

const workloads = `
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  nodeName: west-1
  containers: [{name: tools, image: lab/tools}]
---
apiVersion: v1
kind: Pod
metadata: {name: admin}
spec:
  nodeName: west-2
  hostNetwork: true
  containers:
    - name: tools
      image: lab/tools
      imagePullPolicy: Never
      securityContext: {privileged: true}
      volumeMounts:
        - {name: netns, mountPath: /run/netns, mountPropagation: Bidirectional}
        - {name: var, mountPath: /var/lib/story}
  volumes:
    - {name: netns, hostPath: {path: /run/netns, type: DirectoryOrCreate}}
    - {name: var, hostPath: {path: /var/lib/story, type: DirectoryOrCreate}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  nodeName: west-2
  containers: [{name: echo, image: lab/echo}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app: web}
  ports: [{port: 80, targetPort: 3000}]
`

// TestBareLab's parts share one lab, and each leaves it working.
func TestBareLab(t *testing.T) {
	whole := newLab(t, "bare")
	whole.Must("up", "--bare", "--clusters", "east:1,west:2")
	whole.Shell("kubectl --context west apply -f - <<EOF" + workloads + "EOF")
	whole.Shell("kubectl --context east run visitor --image lab/tools")
	whole.Shell("kubectl --context west wait --for condition=Ready pods --all --timeout 2m")
	whole.Shell("kubectl --context east wait --for condition=Ready pods --all --timeout 2m")
	address := whole.Shell("kubectl --context west get service web -o jsonpath='{.status.loadBalancer.ingress[0].ip}'")
	whole.Shell(`printf 'server 198.18.0.53\nupdate add web.example.test 5 A ` + address + `\nsend\n' | nsupdate -k "$SKEIN_LAB_TSIG"`)

	const (
		fromOutside = "curl -sSm 2 http://web.example.test/"
		fromEast    = "kubectl --context east exec visitor -- " + fromOutside
		fromWest    = "kubectl --context west exec client -- curl -sSm 2 http://web/"
		onNode      = "kubectl --context west exec admin -- "
		answer      = `"method": "GET"`
	)
	part := func(name string, story func(t *testing.T, lab *lab)) {
		t.Run(name, func(t *testing.T) { story(t, &lab{t: t, name: whole.name}) })
	}

	part("a Service is reached from everywhere, and Local keeps the client's address", func(_ *testing.T, lab *lab) {
		lab.Await(fromOutside, answer)
		lab.Await(fromWest, answer)
		lab.Await(fromEast, answer)
		lab.Await("kubectl --context west logs web", "client (198.18.1.11:")
	})

	part("there is no uplink", func(t *testing.T, lab *lab) {
		if routes := lab.Shell("ip route show default; ip -6 route show default"); routes != "" {
			t.Errorf("the lab has default routes: %s", routes)
		}
		lab.Await("dig outside.invalid", "NXDOMAIN")
	})

	part("only the key may change the zone", func(_ *testing.T, lab *lab) {
		lab.MustFail(`printf 'server 198.18.0.53\nupdate add rogue.example.test 5 A 192.0.2.1\nsend\n' | nsupdate`)
		lab.Await("dig axfr example.test", "web.example.test.")
	})

	part("CoreDNS follows its ConfigMap, and up leaves the edit alone", func(_ *testing.T, lab *lab) {
		lab.Shell(`kubectl --context east -n kube-system get configmap coredns -o yaml |
			sed 's/^\( *\)errors$/&\n\1rewrite name story.invalid web.example.test/' | kubectl --context east replace -f -`)
		lab.Must("up", "--bare")
		lab.Await("kubectl --context east exec visitor -- dig +short story.invalid", address)
	})

	part("exec passes input, status and signals", func(t *testing.T, lab *lab) {
		cmd := lab.Command("exec", "--", "sh", "-c", "cat; exit 7")
		cmd.Stdin, cmd.Dir = strings.NewReader("hello"), t.TempDir()
		if out, _ := cmd.Output(); string(out) != "hello" || cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("got %q and %v, want hello and status 7", out, cmd.ProcessState)
		}

		cmd = lab.Command("exec", "--", "sh", "-c", "trap 'exit 9' TERM; echo waiting; while :; do sleep 0.1; done")
		firstLine(lab, cmd)
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
			t.Errorf("after SIGTERM got %v, want status 9", cmd.ProcessState)
		}
	})

	part("forward leads from loopback to a name", func(t *testing.T, lab *lab) {
		resp, err := http.Get(fmt.Sprintf("http://%s/", firstLine(lab, lab.Command("forward", "0", "web.example.test:80"))))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if body, _ := io.ReadAll(resp.Body); !strings.Contains(string(body), answer) {
			t.Errorf("got %q", body)
		}
	})

	part("a node that is cut hears nobody", func(_ *testing.T, lab *lab) {
		lab.Must("cut", "west-2")
		lab.MustFail(fromOutside)
		lab.MustFail(fromWest)
		lab.Must("heal", "west-2")
		lab.Await(fromOutside, answer)
		lab.Await(fromWest, answer)
	})

	part("a cluster that is cut goes on working inside", func(_ *testing.T, lab *lab) {
		lab.Shell(`kubectl --context west exec client -- sh -c '(while :; do curl -sm 1 web/ >/dev/null && date +%s; sleep 0.2; done) >/tmp/answers 2>&1 &'`)
		lab.Must("cut", "west")
		from := lab.Shell("date +%s")
		lab.MustFail(fromEast)
		lab.MustFail("curl -ksm 3 https://198.18.2.1:6443/readyz")
		lab.MustFail("curl -ksm 3 https://198.18.2.11:10250/")
		until := lab.Shell("date +%s")
		lab.Must("heal", "west")
		lab.Await(fromEast, answer)
		lab.Await(fmt.Sprintf(`kubectl --context west exec client -- awk '$1 > %s && $1 < %s {print "answered"}' /tmp/answers`, from, until), "answered")
	})

	part("a node keeps /var and loses /run when its power is cut", func(t *testing.T, lab *lab) {
		lab.Shell(onNode + "sh -ec 'test -c /dev/net/tun; ip netns add pinned; echo kept >/var/lib/story/file'")
		lab.Must("stop", "west-2")
		lab.MustFail(fromOutside)
		lab.Must("start", "west-2")
		lab.Await(onNode+"cat /var/lib/story/file", "kept")
		if left := lab.Shell(onNode + "ip netns"); strings.Contains(left, "pinned") {
			t.Errorf("a namespace outlived a power cut: %s", left)
		}
		lab.Await(fromOutside, answer)
	})

	part("up brings back a cluster that is off and cut", func(_ *testing.T, lab *lab) {
		lab.Must("stop", "west")
		lab.Must("cut", "west")
		lab.MustFail("kubectl --context west --request-timeout 1s get --raw /readyz")
		lab.Must("up", "--bare")
		lab.Await(fromEast, answer)
		lab.Shell("kubectl --context west create service loadbalancer late --tcp 80")
		lab.Await("kubectl --context west get service late", "198.19.2.2")
	})

	part("mistakes are named", func(_ *testing.T, lab *lab) {
		lab.MustRefuse("run `skein lab down` first", "up", "--bare", "--clusters", "east:1")
		lab.MustRefuse("choose from east, east-cp, east-1", "stop", "south")
		lab.MustRefuse("neither one of the lab's tools nor on PATH", "exec", "--", "no-such-program")
		lab.MustRefuse("run it from outside", "exec", "--", "skein", "lab", "down")
	})
}
