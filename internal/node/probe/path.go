package probe

// Verdict says whether a path carries packets.
type Verdict string

// The verdicts. A path has none until it has answered or has had time to.
const (
	Alive Verdict = "alive"
	Dead  Verdict = "dead"
)

// Path is what is known of the way to one address.
type Path struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// MTU is the size of the largest packet that gets through, or 0 if none is known not to.
	MTU int `json:"mtu,omitempty"`
}

const (
	// A silent round adds to a path's doubt, and enough doubt makes it dead. A
	// round that ended late adds less: the tunnel may have been starved of CPU too.
	doubtOnTime, doubtLate, doubtDead = 4, 1, 12

	// smallest is the size of a plain probe: the IP and ICMP headers.
	smallest = 28
	// lowestMTU is the size that every IPv4 host must accept.
	lowestMTU = 576
	// step is the multiple to which WireGuard pads, so sizes in between fare alike.
	step = 16
	// checkEvery is how many rounds pass between checks of the MTU.
	checkEvery = 5
	// surveyRounds is how many chances each size gets, so that one loss does not lower the MTU.
	surveyRounds = 2
)

// tracker decides what to send along one path, and what the answers mean. It
// counts rounds and not time, so a pause of this process proves nothing.
//
// A check sends a probe of the path's MTU and one a step larger. If the first
// is lost or the second is answered, a survey tries every size.
type tracker struct {
	Path
	// limit is the MTU of the tunnel.
	limit int
	doubt int
	// rest counts the rounds until the next check, and survey those left of a survey.
	rest, survey int
	// answered is about this round; largest is about this check or survey.
	answered bool
	largest  int
}

func (t *tracker) mtu() int {
	if t.MTU == 0 {
		return t.limit
	}
	return min(t.MTU, t.limit)
}

// begin starts a round, and returns the sizes of its probes.
func (t *tracker) begin() []int {
	t.answered = false
	sizes := []int{smallest}
	switch {
	case t.doubt > 0 && t.Verdict != Dead:
		return []int{smallest, smallest, smallest} // a lossy path is not a dead one
	case t.doubt > 0:
	case t.survey > 0:
		for size := t.limit; size >= lowestMTU && size > t.largest; size = (size - 1) / step * step {
			sizes = append(sizes, size)
		}
	case t.rest == 0:
		t.largest = 0
		sizes = append(sizes, t.mtu())
		if t.mtu() < t.limit {
			sizes = append(sizes, min(t.mtu()+step, t.limit))
		}
	}
	return sizes
}

// hear takes an answer, to a probe of any round.
func (t *tracker) hear(size int) {
	t.Verdict, t.answered, t.largest = Alive, true, max(t.largest, size)
}

// end closes a round.
func (t *tracker) end(late bool) {
	switch {
	case !t.answered:
		doubt := doubtOnTime
		if late {
			doubt = doubtLate
		}
		if t.doubt = min(t.doubt+doubt, doubtDead); t.doubt == doubtDead {
			t.Verdict = Dead
		}
		t.rest, t.survey = 0, 0 // it may come back by another way
	case t.doubt > 0:
		t.doubt = 0
	case t.survey > 0:
		if t.survey--; t.survey == 0 && t.largest >= t.limit {
			t.MTU = 0
		} else if t.survey == 0 && t.largest >= lowestMTU {
			t.MTU = t.largest
		}
	case t.rest > 0:
		t.rest--
	default:
		t.rest = checkEvery - 1
		if t.largest != t.mtu() {
			t.survey = surveyRounds
		}
	}
}
