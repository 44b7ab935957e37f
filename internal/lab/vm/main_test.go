//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestOnlyAProgramThatSucceedsPasses(t *testing.T) {
	for _, tc := range []struct {
		name, console, shown string
		passes               bool
	}{
		{"success", "PASS\r\nguest: exit status 0\r\n", "PASS\n", true},
		{"failure", "FAIL\r\nguest: exit status 123\r\n", "FAIL\n", false},
		{"a kernel that dies", "PASS\r\nKernel panic", "PASS\nKernel panic\n", false},
		{"a machine that never starts", "", "\n", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var shown strings.Builder
			if err := follow(strings.NewReader(tc.console), &shown); (err == nil) != tc.passes || shown.String() != tc.shown {
				t.Errorf("got %v after %q, want passes=%v after %q", err, &shown, tc.passes, tc.shown)
			}
		})
	}
}
