//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Pings is a pod that pings another fifty times a second. Any faster, and ping would spin.
type Pings struct{ pod *Tools }

// StartPings returns once the pings are answered. The slice needs `access: All`.
func (c *Cluster) StartPings(node string, to *Tools) *Pings {
	c.lab.t.Helper()
	script := fmt.Sprintf("until ping -c 1 -W 1 %[1]s >/dev/null; do sleep 0.1; done; exec ping -n -i 0.02 %[1]s", to.SliceAddress())
	p := &Pings{c.StartScript(to.pod.Namespace, Unique("ping"), node, script)}
	p.awaitAnswerAfter(0)
	return p
}

var pingAnswer = regexp.MustCompile(`bytes from .* icmp_seq=(\d+) `)

// awaitAnswerAfter returns the numbers of all answered pings, in order, once there is one above seq.
func (p *Pings) awaitAnswerAfter(seq int) (answered []int) {
	lab := p.pod.cluster.lab
	lab.t.Helper()
	lab.Await("an answer to "+p.pod.String(), func() error {
		answered = p.pod.loggedNumbers(pingAnswer)
		if slices.Sort(answered); len(answered) == 0 || answered[len(answered)-1] <= seq {
			return fmt.Errorf("no ping after number %d has one", seq)
		}
		return nil
	})
	return answered
}

// MustHaveLostNone fails if any ping so far, or its answer, was lost.
func (p *Pings) MustHaveLostNone() {
	t := p.pod.cluster.lab.t
	t.Helper()
	// A later answer shows up a loss at the very end, and gives those that were overtaken time to arrive.
	const margin = 25
	last := slices.Max(p.awaitAnswerAfter(0))
	answered := p.awaitAnswerAfter(last + margin)
	var lost []int
	for seq := 1; seq <= last+1; seq++ {
		if _, found := slices.BinarySearch(answered, seq); !found {
			lost = append(lost, seq)
		}
	}
	if len(lost) > 0 {
		t.Errorf("%s, which started at %s, lost %d of %d pings: %v", p.pod, p.pod.pod.Status.StartTime.Format(time.TimeOnly), len(lost), last, lost)
	}
}

// Flood is one TCP connection, on which iperf3 sends all that it can until the story ends.
type Flood struct{ receiver *Tools }

// StartFlood floods a slice from one cluster to another.
func (s Slice) StartFlood(from, to *Cluster) *Flood {
	s.lab.t.Helper()
	receiver := to.StartScript(s.Namespace, Unique(s.Namespace), "", "exec iperf3 --server --forceflush --format k --interval 2")
	receiver.Export(corev1.ServicePort{Port: 5201})
	from.StartScript(s.Namespace, "flood", "", fmt.Sprintf("until iperf3 --client %s --connect-timeout 1000 --time 0 --length 16K; do sleep 0.2; done", receiver.SliceAddress()))
	return &Flood{receiver}
}

var floodRate = regexp.MustCompile(`(\d+)[.\d]* Kbits/sec`)

// Holds fails unless the data arrived at a rate within bounds, in each of the last two periods of two seconds.
func (f *Flood) Holds(leastKbps, mostKbps int) error {
	f.receiver.cluster.lab.t.Helper()
	rates := f.receiver.loggedNumbers(floodRate)
	if n := len(rates); n < 2 || slices.Min(rates[n-2:]) < leastKbps || slices.Max(rates[n-2:]) > mostKbps {
		return fmt.Errorf("%s got %v kbit/s, want the last two from %d to %d", f.receiver, rates, leastKbps, mostKbps)
	}
	return nil
}

// loggedNumbers returns the first group of each match in the pod's log.
func (p *Tools) loggedNumbers(pattern *regexp.Regexp) (numbers []int) {
	p.cluster.lab.t.Helper()
	for _, match := range pattern.FindAllStringSubmatch(p.cluster.logs(p.pod.Namespace, p.pod.Name), -1) {
		number, err := strconv.Atoi(match[1])
		p.cluster.lab.Must(err)
		numbers = append(numbers, number)
	}
	return numbers
}
