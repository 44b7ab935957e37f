package probe

const (
	// smallest is the size of a plain probe: the IP and ICMP headers, and a time.
	smallest = 36
	// lowestMTU is the size that every IPv4 host must accept.
	lowestMTU = 576
	// step is the multiple to which WireGuard pads, so sizes in between fare alike.
	step = 16
	// trialRounds is how long the answers to padded probes are waited for.
	trialRounds = 8
	// checkEvery is how many trials' time passes between checks.
	checkEvery = 5
	// surveyTrials is how many chances each size gets, so that one loss does not lower the MTU.
	surveyTrials = 2
)

// sizer finds a path's MTU. A check sends a probe of that size and one a step larger.
// If the first is lost or the second is answered, a survey tries every size.
type sizer struct {
	// limit is the MTU of the tunnel.
	limit int
	// round counts those of the current trial, rest the trials until the next check, and survey those left of a survey.
	round, rest, survey int
	// largest is the largest answer of this check or survey.
	largest int
}

func (s *sizer) restart()      { *s = sizer{limit: s.limit} }
func (s *sizer) hear(size int) { s.largest = max(s.largest, size) }

// size is the largest packet that a path is known to take.
func (s *sizer) size(mtu int) int {
	if mtu == 0 {
		return s.limit
	}
	return min(mtu, s.limit)
}

// begin returns the sizes of a round's padded probes.
func (s *sizer) begin(mtu int) (sizes []int) {
	switch {
	case s.round > 0:
	case s.survey > 0:
		for size := s.limit; size >= lowestMTU && size > s.largest; size = (size - 1) / step * step {
			sizes = append(sizes, size)
		}
	case s.rest == 0:
		s.largest = 0
		if sizes = []int{s.size(mtu)}; s.size(mtu) < s.limit {
			sizes = append(sizes, min(s.size(mtu)+step, s.limit))
		}
	}
	s.round = max(s.round, 1)
	return sizes
}

// end closes a round, and returns the path's MTU.
func (s *sizer) end(mtu int) int {
	if s.round == 0 {
		return mtu // no trial has begun
	}
	if s.round++; s.round <= trialRounds {
		return mtu
	}
	switch s.round = 0; {
	case s.survey > 0:
		if s.survey--; s.survey == 0 && s.largest >= s.limit {
			return 0
		} else if s.survey == 0 && s.largest >= lowestMTU {
			return s.largest
		}
	case s.rest > 0:
		s.rest--
	default:
		if s.rest = checkEvery - 1; s.largest != s.size(mtu) {
			s.survey = surveyTrials
		}
	}
	return mtu
}
