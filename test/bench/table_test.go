//go:build bench && linux

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

type row struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	// Goal and Met are absent from a baseline, and from a figure that is only for information.
	Goal string `json:"goal,omitempty"`
	Met  *bool  `json:"met,omitempty"`
}

type table []row

type goal struct {
	text string
	met  func(float64) bool
}

func under(limit float64) goal {
	return goal{fmt.Sprint("< ", limit), func(v float64) bool { return v < limit }}
}

func atMost(limit float64) goal {
	return goal{fmt.Sprint("<= ", limit), func(v float64) bool { return v <= limit }}
}

func atLeast(limit float64) goal {
	return goal{fmt.Sprint(">= ", limit), func(v float64) bool { return v >= limit }}
}

// note adds a row with no goal.
func (t *table) note(name string, value float64, unit string) {
	*t = append(*t, row{Name: name, Value: math.Round(value*100) / 100, Unit: unit})
}

// judge adds a row with a goal.
func (t *table) judge(name string, value float64, unit string, g goal) {
	t.note(name, value, unit)
	last := &(*t)[len(*t)-1]
	last.Goal, last.Met = g.text, new(g.met(value))
}

func (t *table) print(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "NAME\tVALUE\tUNIT\tGOAL\tMET")
	for _, r := range *t {
		met := ""
		if r.Met != nil {
			met = map[bool]string{true: "yes", false: "NO"}[*r.Met]
		}
		fmt.Fprintf(w, "%s\t%v\t%s\t%s\t%s\n", r.Name, r.Value, r.Unit, r.Goal, met)
	}
	return w.Flush()
}

func (t *table) save(path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(t); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// percentile returns, in milliseconds, the least sample that p per cent of the samples do not exceed.
func percentile(samples []time.Duration, p int) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return milliseconds(sorted[(len(sorted)*p+99)/100-1])
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
