package probe

import (
	"testing"

	"pgregory.net/rapid"
)

// play runs one round over a path that carries packets of up to some size, and returns the bytes sent.
func (t *tracker) play(carries int, late bool) (sent int) {
	for _, size := range t.begin() {
		if sent += size; size <= carries {
			t.hear(size)
		}
	}
	t.end(late)
	return sent
}

func TestVerdicts(t *testing.T) {
	for _, tc := range []struct {
		name   string
		before Verdict
		// rounds has a letter for each: answered, silent, or silent and late.
		rounds string
		want   Verdict
	}{
		{"a new path has no verdict", "", "ss", ""},
		{"one answer makes it alive", "", "a", Alive},
		{"three silent rounds make it dead", Alive, "sss", Dead},
		{"but only in a row", Alive, "ssassass", Alive},
		{"a starved prober waits longer", Alive, "lllllll", Alive},
		{"but not for ever", Alive, "llllllllllll", Dead},
		{"a restart does not revive a path", Dead, "s", Dead},
		{"the first answer does", Dead, "sssa", Alive},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := tracker{Path: Path{Verdict: tc.before}, limit: 1380}
			for _, round := range tc.rounds {
				path.play(map[rune]int{'a': 1380}[round], round == 'l')
			}
			if path.Verdict != tc.want || path.MTU != 0 {
				t.Errorf("got %+v, want %q", path.Path, tc.want)
			}
		})
	}
}

func TestTheMTUFollowsThePath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := tracker{limit: rapid.SampledFrom([]int{1280, 1380, 8940}).Draw(t, "limit")}
		for _, carries := range rapid.SliceOf(rapid.IntRange(lowestMTU, path.limit+200)).Draw(t, "paths") {
			for range checkEvery + surveyRounds {
				path.play(carries, false)
			}
			want := carries / step * step
			if carries >= path.limit {
				want = 0
			}
			if path.MTU != want {
				t.Fatalf("a path that carries %d has MTU %d, want %d", carries, path.MTU, want)
			}
			sent := 0
			for range checkEvery {
				sent += path.play(carries, false)
			}
			if sent > checkEvery*smallest+2*path.limit {
				t.Fatalf("a steady path was sent %d bytes", sent)
			}
		}
	})
}

func TestTwoLostProbesDoNotLowerTheMTU(t *testing.T) {
	path := tracker{limit: 1380}
	for _, carries := range []int{1376, 1376, 1380} {
		if path.play(carries, false); path.MTU != 0 {
			t.Fatalf("the MTU fell to %d", path.MTU)
		}
	}
}
