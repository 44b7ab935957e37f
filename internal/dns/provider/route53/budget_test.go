package route53

import (
	"testing"
	"time"
)

func TestTheBudgetLetsBatchesOutAtTheAccountsRate(t *testing.T) {
	var b budget
	start := time.Now()
	now := start
	for range 20 {
		now = now.Add(b.wait(1000, now))
		if wait := b.wait(1000, now); wait != 0 {
			t.Fatalf("one wait was not enough; %v remain", wait)
		}
		b.spend(1000, now)
	}
	if got, want := now.Sub(start), (20000-1500)*time.Second/100; got != want {
		t.Errorf("20,000 changes took %v, want %v", got, want)
	}
}
