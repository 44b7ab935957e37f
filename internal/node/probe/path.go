package probe

import "time"

// Verdict says whether a path carries packets.
type Verdict string

// The verdicts. A path has none until it has answered or has had time to.
const (
	Alive Verdict = "alive"
	Dead  Verdict = "dead"
)

// Path is what is known of the way to one address.
type Path struct {
	Findings
	Signs Signs `json:"-"`
}

// Findings change rarely, and are worth keeping and reporting.
type Findings struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// MTU is the size of the largest packet that gets through, or 0 if none is known not to.
	MTU int `json:"mtu,omitempty"`
	// Draining means that the far end asks senders to prefer the other lane.
	Draining bool `json:"draining,omitempty"`
	// RoundTrip is the shortest of recent probes, give or take a quarter or a millisecond.
	RoundTrip time.Duration `json:"roundTrip,omitempty"`
}

// Signs come and go within seconds. They are enough to change lanes on, which costs nothing if they mislead.
type Signs struct {
	// Overdue means that an answer should have come by now, and Silent that several should.
	Overdue, Silent bool
	// Fresh means that the path has only just begun to answer, or stopped draining.
	Fresh bool
}

// Spans of time, in rounds.
const (
	silentAfter, deadAfter = 4, 12
	// unknownAfter gives a new path time for a handshake.
	unknownAfter = 24
	freshFor     = 30
	// deadPace is the quickest that a dead path is probed.
	deadPace = 5
	// maxSlack bounds how much longer a distant or stalling path is waited for.
	maxSlack = 5
	// window is how long the shortest round trip is looked for.
	window = 100
	// roundWeight is the doubt of a silent round. One that ended late has a weight of 1:
	// the tunnel may have been starved of CPU too.
	roundWeight = 4
)

// tracker decides what to send along one path, and what the answers mean. It
// counts rounds and not time, so a pause of this process proves nothing. Any
// answer counts, however late, so a full queue is not taken for a cut.
type tracker struct {
	Path
	sizer sizer
	// pace is the number of rounds from one probe to the next while they are answered, and rest counts them down.
	pace, rest int
	// asked means that nothing has been heard since the last probe.
	asked bool
	// doubt is the weight of the rounds that have ended that way.
	doubt int
	// fresh counts down the rounds until the path is no longer so.
	fresh int
	// shortest is the least round trip of the window, which is age rounds old.
	shortest time.Duration
	age      int
	// lag is the most by which recent answers were later than the round trip. It halves in 44 rounds.
	lag time.Duration
}

// begin starts a round, and returns the sizes of its probes. In a hurry, it probes whatever its pace.
func (t *tracker) begin(hurry bool) (sizes []int) {
	dead := t.Verdict == Dead
	if t.rest--; t.rest <= 0 || (hurry || t.asked) && !dead {
		sizes = []int{smallest}
		if t.Signs.Overdue && !dead {
			sizes = []int{smallest, smallest, smallest} // a lossy path is not a dead one
		}
		if t.asked, t.rest = true, t.pace; dead {
			t.rest = max(t.pace, deadPace)
		}
	}
	if t.Verdict == Alive && !t.Signs.Overdue {
		sizes = append(sizes, t.sizer.begin(t.MTU)...)
	}
	return sizes
}

// hear takes an answer, to a probe of any round.
func (t *tracker) hear(size int, draining bool, roundTrip time.Duration) {
	if t.Verdict != Alive || t.Signs.Silent || t.Draining {
		t.fresh = freshFor
	}
	if t.Verdict != Alive || t.RoundTrip == 0 {
		t.RoundTrip, t.shortest, t.age = rounded(roundTrip), roundTrip, 0
	}
	if t.shortest == 0 || roundTrip < t.shortest {
		t.shortest = roundTrip
	}
	// The first answers may have waited for a handshake.
	if roundTrip < t.RoundTrip {
		t.adopt(roundTrip)
	} else if t.age > 0 {
		t.lag = max(t.lag, min(roundTrip-t.RoundTrip, maxSlack*round))
	}
	t.Verdict, t.Draining, t.Signs = Alive, draining, Signs{Fresh: t.fresh > 0}
	t.asked, t.doubt = false, 0
	t.sizer.hear(size)
}

// end closes a round.
func (t *tracker) end(late bool) {
	switch {
	case t.asked && late:
		t.doubt++
	case t.asked:
		t.doubt += roundWeight
	default:
		t.lag -= t.lag / 64
	}
	// As with TCP's timer, a path that has been stalling gets longer.
	waited := t.doubt/roundWeight - min(int((t.RoundTrip+3*t.lag)/round), maxSlack)
	t.fresh = max(t.fresh-1, 0)
	t.Signs = Signs{Overdue: waited > 0, Silent: waited >= silentAfter, Fresh: t.fresh > 0}
	if t.Verdict == Alive && waited >= deadAfter || waited >= unknownAfter {
		t.Findings = Findings{Verdict: Dead, MTU: t.MTU}
	}
	if t.Signs.Silent {
		t.sizer.restart() // it may come back by another way
	} else if t.Verdict == Alive {
		t.MTU = t.sizer.end(t.MTU)
	}
	if t.age++; t.age >= window {
		if t.Verdict == Alive && t.shortest > 0 {
			t.adopt(t.shortest)
		}
		t.shortest, t.age = 0, 0
	}
}

// adopt takes a round trip that is really another, so that jitter changes no status.
func (t *tracker) adopt(roundTrip time.Duration) {
	if (roundTrip - t.RoundTrip).Abs() >= max(t.RoundTrip/4, time.Millisecond) {
		t.RoundTrip = rounded(roundTrip)
	}
}

func rounded(d time.Duration) time.Duration {
	const unit = 100 * time.Microsecond
	return max(d.Round(unit), unit)
}
