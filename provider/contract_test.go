package provider_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

// flawed is a sound service with one of the mistakes that the contract is there to catch.
type flawed struct {
	*memory
	flaw string
}

func (f flawed) List(ctx context.Context, name string) ([]provider.RecordSet, error) {
	sets, err := f.memory.List(ctx, name)
	for i := range sets {
		set := &sets[i]
		switch f.flaw {
		case "one value":
			set.Values = set.Values[:1]
		case "no final dot":
			set.Values = slices.Clone(set.Values)
			set.Values[0] = strings.TrimSuffix(set.Values[0], ".")
		case "escaped wildcard":
			set.Name = strings.Replace(set.Name, "*", `\052`, 1)
		}
	}
	if f.flaw == "any zone" {
		err = nil
	}
	return sets, err
}

func (f flawed) Apply(ctx context.Context, name string, changes []provider.Change) error {
	if f.flaw == "sorts values" {
		slices.Sort(changes[0].Set().Values)
	}
	err := f.memory.Apply(ctx, name, changes)
	switch {
	case f.flaw == "stages nothing":
		changes[0].StageRemoteInfo(nil)
	case f.flaw == "not atomic" && errors.Is(err, provider.ErrRejected):
		delete(f.sets, [3]string{changes[0].Old.Name, changes[0].Old.Type})
	case f.flaw == "hides conflicts" && errors.Is(err, provider.ErrConflict):
		return nil
	}
	return err
}

// A test cannot fail and pass at once, so each flaw is tried in a process of its own.
func TestTheContractCatchesFlaws(t *testing.T) {
	const variable = "SKEIN_TEST_FLAW"
	if flaw := os.Getenv(variable); flaw != "" {
		providertest.Run(t, flawed{&memory{limits: provider.Limits{Conditional: true}}, flaw}, zone)
		return
	}
	for flaw, want := range map[string]string{
		"any zone":         "an empty zone",
		"one value":        "A host.skein-contract.example.test is listed wrongly",
		"no final dot":     "CNAME alias.skein-contract.example.test is listed wrongly",
		"escaped wildcard": "A *.skein-contract.example.test is not listed",
		"sorts values":     "Apply modified its changes",
		"stages nothing":   "its last write staged",
		"not atomic":       "FAIL: TestTheContractCatchesFlaws/a_rejected_batch_changes_nothing",
		"hides conflicts":  "want ErrConflict",
	} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+flaw)
		if out, err := child.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: want a failure that says %q, got %v\n%s", flaw, want, err, out)
		}
	}
}
