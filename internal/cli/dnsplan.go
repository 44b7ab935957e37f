package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dnsplan"
	"github.com/skein-project/skein/provider"
)

// shortList is how many lines are shown of a list whose rest can do no harm unseen.
const shortList = 20

type planPrinter struct {
	out io.Writer
	all bool
}

func (p planPrinter) linef(format string, args ...any) {
	fmt.Fprintln(p.out, printable(fmt.Sprintf(format, args...)))
}

func (p planPrinter) print(plan *dnsplan.Plan) {
	for _, in := range plan.Integrations {
		p.integration(in)
		p.linef("")
	}
	if len(plan.Unrouted) > 0 {
		p.refusals("", plan.Unrouted)
		p.linef("")
	}
	if len(plan.LeftOut) > 0 {
		rows := make([][]string, len(plan.LeftOut))
		for i, text := range plan.LeftOut {
			rows[i] = []string{"✗ " + text}
		}
		p.section("", "Left out of the input", rows, shortList)
		p.linef("")
	}
	s := plan.Summary
	p.linef("%d to create, %d to change, %d to adopt, %d to delete, %d unchanged. Nothing was written.", s.Create, s.Update, s.Adopt, s.Delete, s.Unchanged)
	if s.OK {
		p.linef("✓ nothing would be refused, and every quota holds")
	}
}

func (p planPrinter) integration(in dnsplan.Integration) {
	p.linef("DNSIntegration %s", in.Integration)
	if in.Problem != "" {
		p.linef("  ✗ %s", in.Problem)
	}
	if in.Outdated {
		p.linef("  ! the input has another spec for it, and this plan is for the one in the cluster")
	}
	if in.Observing {
		p.linef("  ! its policy is Observe; this is what Sync would do")
	}
	if in.DeletesHeld {
		p.linef("  ! the deletes are more than its maxDeletes, and would wait for approval")
	}
	for _, zone := range in.Zones {
		p.zone(zone)
	}
}

func (p planPrinter) zone(z preview.Zone) {
	const indent = "    "
	if z.Problem != "" {
		p.linef("  Zone %s: ✗ %s", z.Name, z.Problem)
		return
	}
	p.linef("  Zone %s: %d unchanged", z.Name, z.Unchanged)
	var created, changed, adopted, altered, deleted, unclaimed [][]string
	retimed := map[string][][]string{}
	for _, c := range z.Changes {
		switch {
		case c.Old == nil:
			created = append(created, p.row("+", *c.New, c.Record))
		case c.New == nil:
			deleted = append(deleted, p.row("-", *c.Old, c.Record))
		case dnsplan.Retimes(c):
			verb := "Change"
			if c.Action == preview.Adopt {
				verb = "Adopt and change"
			}
			title := fmt.Sprintf("%s only the TTL, from %d to %d", verb, c.Old.TTL, c.New.TTL)
			retimed[title] = append(retimed[title], p.row("~", *c.New, c.Record))
		case c.Action != preview.Adopt:
			changed = append(changed, p.difference(c)...)
		case dnsplan.Alters(c):
			altered = append(altered, p.difference(c)...)
		default:
			adopted = append(adopted, p.row("=", *c.New, c.Record))
		}
	}
	for _, set := range z.Unclaimed {
		unclaimed = append(unclaimed, slices.Delete(p.row("?", set, ""), 1, 2))
	}
	p.section(indent, "Create", created, shortList)
	p.section(indent, "Adopt as they are", adopted, shortList)
	for _, title := range slices.Sorted(maps.Keys(retimed)) {
		p.section(indent, title, retimed[title], shortList)
	}
	// What changes a live answer is never cut short.
	p.section(indent, "Adopt and change", altered, len(altered))
	p.section(indent, "Change", changed, len(changed))
	p.section(indent, "Delete", deleted, len(deleted))
	p.refusals(indent, z.Refused)
	p.section(indent, "Leave to external-dns, because no record claims them", unclaimed, shortList)
	if q := z.Quota; q.Writes > 0 {
		p.linef("%sQuota, markers included:", indent)
		p.linef("%s  sets     %s", indent, usage(q.Sets))
		p.linef("%s  records  %s", indent, usage(q.Records))
		p.linef("%s  writes   %s", indent, writes(q))
	}
}

// section prints a table under a title. A row whose first cell is empty continues the one before.
func (p planPrinter) section(indent, title string, rows [][]string, limit int) {
	if len(rows) == 0 {
		return
	}
	p.linef("%s%s (%d):", indent, title, len(slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return row[0] == "" })))
	shown := rows
	if !p.all && len(rows) > limit {
		shown = rows[:limit]
	}
	w := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, row := range shown {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(w, indent+"  "+strings.Join(row, "\t"))
	}
	w.Flush()
	if more := len(rows) - len(shown); more > 0 {
		p.linef("%s  and %d more; --all shows them", indent, more)
	}
}

// refusals cuts each reason short by itself, so that a thousand of one cannot hide another.
func (p planPrinter) refusals(indent string, refused []preview.Refusal) {
	byReason := map[string][][]string{}
	for _, r := range refused {
		byReason[r.Reason] = append(byReason[r.Reason], []string{"✗ " + r.Record, r.Message})
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		p.section(indent, "Refuse, with the reason "+reason, byReason[reason], shortList/2)
	}
}

func (p planPrinter) row(mark string, set provider.RecordSet, rec string) []string {
	content := list(record.Values(set))
	if p.all || mark == "-" {
		content = strings.Join(record.Values(set), ",")
	}
	return []string{mark + " " + setName(set), rec, fmt.Sprint("ttl ", set.TTL), strings.TrimSpace(content + " " + properties(set))}
}

// difference shows both sides in full, because they may differ in one character at the end.
func (p planPrinter) difference(c preview.Change) [][]string {
	side := func(set provider.RecordSet) string {
		return strings.TrimSpace(strings.Join(record.Values(set), ",") + " " + properties(set))
	}
	return [][]string{
		{"~ " + setName(*c.New), c.Record, "from", fmt.Sprint("ttl ", c.Old.TTL), side(*c.Old)},
		{"", "", "to", fmt.Sprint("ttl ", c.New.TTL), side(*c.New)},
	}
}

func setName(set provider.RecordSet) string {
	return strings.TrimSpace(set.Name + " " + set.Type + " " + set.SetID)
}

func properties(set provider.RecordSet) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(set.Properties)) {
		pairs = append(pairs, name+"="+set.Properties[name])
	}
	if len(pairs) == 0 {
		return ""
	}
	return "(" + strings.Join(pairs, ", ") + ")"
}

func usage(u preview.Usage) string {
	text := fmt.Sprintf("%d → %d", u.Before, u.After)
	if u.Peak > max(u.Before, u.After) {
		text += fmt.Sprintf(", %d on the way", u.Peak)
	}
	switch {
	case dnsplan.Exceeds(u):
		return fmt.Sprintf("%s; ✗ the limit is %d, so have it raised, or move fewer records", text, u.Limit)
	case u.Limit > 0:
		return fmt.Sprintf("%s; the limit is %d", text, u.Limit)
	}
	return text
}

func writes(q preview.Quota) string {
	text := fmt.Sprint(q.Writes)
	if q.Duration > 0 {
		text += ", in at least " + period(max(q.Duration, time.Second))
	}
	var rates []string
	for _, rate := range slices.SortedFunc(slices.Values(q.Rates), func(a, b provider.Rate) int { return cmp.Compare(a.Per, b.Per) }) {
		rates = append(rates, fmt.Sprintf("%d in %s", rate.Calls, period(rate.Per)))
	}
	if len(rates) > 0 {
		text += "; the limit is " + strings.Join(rates, ", ")
	}
	return text
}

// period writes 24h and not 24h0m0s.
func period(d time.Duration) string {
	if d > time.Second {
		d = d.Round(time.Second)
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
