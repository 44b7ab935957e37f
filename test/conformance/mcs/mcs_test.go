// Package mcs runs the Multi-Cluster Services conformance suite, unchanged.
// Use `make conformance SUITE=mcs`.
//
// It is a module of its own, so that Skein's does not depend on Ginkgo.
package mcs

import (
	"testing"

	"sigs.k8s.io/mcs-api/conformance"
)

func TestConformance(t *testing.T) { conformance.TestConformance(t) }
