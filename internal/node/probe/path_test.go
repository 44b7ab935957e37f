package probe

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func newTracker(verdict Verdict, limit int) *tracker {
	return &tracker{Path: Path{Findings: Findings{Verdict: verdict}}, sizer: sizer{limit: limit}, pace: 1}
}

// play runs one round over a path that carries packets of up to some size, and returns the bytes sent.
func (t *tracker) play(carries int, late bool) (sent int) {
	for _, size := range t.begin(false) {
		if sent += size; size <= carries {
			t.hear(size, false, time.Millisecond)
		}
	}
	t.end(late)
	return sent
}

func TestVerdicts(t *testing.T) {
	times := strings.Repeat
	silent := Signs{Overdue: true, Silent: true}
	for _, tc := range []struct {
		name   string
		before Verdict
		// rounds has a letter for each: answered, silent, or silent and late.
		rounds string
		want   Verdict
		signs  Signs
	}{
		{"a new path has time for a handshake", "", times("s", 23), "", silent},
		{"one answer makes it alive", "", "a", Alive, Signs{Fresh: true}},
		{"and three seconds of them, trusted", "", times("a", 30), Alive, Signs{}},
		{"three silent rounds are not silence", Alive, "sss", Alive, Signs{Overdue: true}},
		{"four are", Alive, "ssss", Alive, silent},
		{"twelve make it dead", Alive, times("s", 12), Dead, silent},
		{"but only in a row", Alive, times("sssa", 9), Alive, Signs{}},
		{"a starved prober waits longer", Alive, times("l", 15), Alive, Signs{Overdue: true}},
		{"but not for ever", Alive, times("l", 48), Dead, silent},
		{"a restart does not revive a path", Dead, "s", Dead, Signs{Overdue: true}},
		{"the first answer does", Dead, "sssssa", Alive, Signs{Fresh: true}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := newTracker(tc.before, 1380)
			for _, round := range tc.rounds {
				path.play(map[rune]int{'a': 1380}[round], round == 'l')
			}
			if path.Verdict != tc.want || path.Signs != tc.signs || path.MTU != 0 {
				t.Errorf("got %+v, want %q and %+v", path.Path, tc.want, tc.signs)
			}
		})
	}
}

func TestADistantPathIsNeverSilent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path, delay := newTracker("", 1380), rapid.IntRange(0, 7).Draw(t, "rounds of delay")
		path.pace = rapid.IntRange(1, 10).Draw(t, "pace")
		inFlight := make([][]int, delay)
		for range 200 {
			inFlight = append(inFlight, path.begin(false))
			for _, size := range inFlight[0] {
				path.hear(size, false, time.Duration(delay)*round)
			}
			inFlight = inFlight[1:]
			if path.end(false); path.Verdict == Dead || path.Verdict == Alive && path.Signs.Silent || path.MTU != 0 {
				t.Fatalf("got %+v", path.Path)
			}
		}
	})
}

func TestTheRoundTripChangesOnlyWhenThePathDoes(t *testing.T) {
	path := newTracker("", 1380)
	for _, tc := range []struct {
		name        string
		least, want time.Duration
	}{
		{"queues are not counted", 20 * time.Millisecond, 20 * time.Millisecond},
		{"jitter changes nothing", 23 * time.Millisecond, 20 * time.Millisecond},
		{"a longer way does", 40 * time.Millisecond, 40 * time.Millisecond},
		{"and a shorter one", 2 * time.Millisecond, 2 * time.Millisecond},
	} {
		for i := range 2 * window {
			path.hear(smallest, false, tc.least*time.Duration(4-i%4))
			path.end(false)
		}
		if path.RoundTrip != tc.want {
			t.Errorf("%s: got %v, want %v", tc.name, path.RoundTrip, tc.want)
		}
	}
}

func TestTheMTUFollowsThePath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.SampledFrom([]int{1280, 1380, 8940}).Draw(t, "limit")
		path := newTracker(Alive, limit)
		for _, carries := range rapid.SliceOf(rapid.IntRange(lowestMTU, limit+200)).Draw(t, "paths") {
			for range (checkEvery + surveyTrials) * trialRounds {
				path.play(carries, false)
			}
			want := carries / step * step
			if carries >= limit {
				want = 0
			}
			if path.MTU != want {
				t.Fatalf("a path that carries %d has MTU %d, want %d", carries, path.MTU, want)
			}
			sent := 0
			for range checkEvery * trialRounds {
				sent += path.play(carries, false)
			}
			if sent > checkEvery*trialRounds*smallest+2*limit {
				t.Fatalf("a steady path was sent %d bytes", sent)
			}
		}
	})
}

func TestTwoLostProbesDoNotLowerTheMTU(t *testing.T) {
	path := newTracker(Alive, 1380)
	for _, carries := range []int{1376, 1376, 1380} {
		for range trialRounds {
			if path.play(carries, false); path.MTU != 0 {
				t.Fatalf("the MTU fell to %d", path.MTU)
			}
		}
	}
}

func TestAStallingPathGetsLongerForAWhile(t *testing.T) {
	roundsToSilence := func(calmRounds int) (rounds int) {
		path := newTracker(Alive, 1380)
		path.play(1380, false)
		path.hear(smallest, false, 150*time.Millisecond)
		for range calmRounds {
			path.play(1380, false)
		}
		for ; !path.Signs.Silent; rounds++ {
			path.play(0, false)
		}
		return rounds
	}
	if soon, later := roundsToSilence(0), roundsToSilence(window); soon != silentAfter+4 || later != silentAfter {
		t.Errorf("it was silent after %d rounds, and ten seconds later after %d", soon, later)
	}
}
