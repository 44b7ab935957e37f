package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/provider"
)

// edit takes one set from some endpoints to others. Either side may be empty.
type edit struct {
	key      plan.Key
	from, to []endpoint
}

// Apply makes the changes, or leaves the zone as it was, or returns an error after which the engine lists it.
//
// It lists the zone first. That shows conflicts, gives the webhook its own
// endpoints back with whatever it hid in their labels, and is the state to return
// to. A webhook answers 500 both for a bad record and for an outage, having made
// any part of the changes. So after a failure Apply lists again: if that works, it
// takes back the part that was made, and can then truly say ErrRejected.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	before, err := p.read(ctx, zone)
	if err != nil {
		return err
	}
	edits, err := p.edits(ctx, before, changes)
	if err != nil {
		return err
	}
	for _, round := range rounds(zone, edits) {
		failure := p.post(ctx, round)
		if failure == nil {
			continue
		}
		if _, doubtful := errors.AsType[*refusal](failure); !doubtful {
			return unsettled(failure)
		}
		now, err := p.read(ctx, zone)
		if err != nil {
			return unsettled(err)
		}
		// A server whose write timeout is short hangs up on a batch that it has made in full.
		if slices.ContainsFunc(round, func(e edit) bool { return !p.codec.same(now[e.key], e.to) }) {
			if err := p.undo(ctx, zone, edits, now); err != nil {
				return unsettled(err)
			}
			return fmt.Errorf("%w: %w", provider.ErrRejected, failure)
		}
	}
	return nil
}

// unsettled keeps only an error's text, so that a throttle after a first write cannot tell the engine that nothing has changed.
func unsettled(err error) error { return errors.New(err.Error()) }

// edits checks changes against a listing, and puts them in the webhook's terms.
func (p *Provider) edits(ctx context.Context, listed listing, changes []provider.Change) ([]edit, error) {
	edits := make([]edit, len(changes))
	var wanted []endpoint
	for i, change := range changes {
		key := plan.KeyOf(*change.Set())
		edits[i] = edit{key: key, from: listed[key]}
		if exists := len(listed[key]) > 0; exists != (change.Old != nil) || exists && !p.codec.holds(listed[key], *change.Old) {
			return nil, fmt.Errorf("%w: the webhook does not list %s as expected", provider.ErrConflict, key)
		}
		if change.New != nil {
			wanted = append(wanted, p.codec.endpoint(*change.New))
		}
	}
	if len(wanted) == 0 {
		return edits, nil
	}

	// A webhook may count on what its adjustment adds and a set cannot hold, such as a label or a final dot.
	adjusted, err := p.adjust(ctx, wanted)
	if err != nil {
		return nil, err
	}
	forms := listing{}
	for _, e := range adjusted {
		forms[e.key()] = append(forms[e.key()], e)
	}
	for i, change := range changes {
		if e := &edits[i]; change.New != nil {
			if e.to = forms[e.key]; e.to == nil { // external-dns's own markers are never adjusted either
				e.to = []endpoint{p.codec.endpoint(*change.New)}
			}
		}
	}
	return edits, nil
}

// rounds splits edits into requests, since a webhook makes those of one request in any
// order. No set is ever without its marker, and a CNAME never meets another type.
func rounds(zone string, edits []edit) [][]edit {
	created := map[string][]string{}
	for _, e := range edits {
		if len(e.from) == 0 {
			created[e.key.Name] = append(created[e.key.Name], e.key.Type)
		}
	}
	var mark, makeWay, write, unmark []edit
	for _, e := range edits {
		marker, coming := strings.HasSuffix(e.key.Name, markerSuffix(zone)), created[e.key.Name]
		switch deletes := len(e.to) == 0; {
		case marker && deletes:
			unmark = append(unmark, e)
		case marker:
			mark = append(mark, e)
		case deletes && len(coming) > 0 && (e.key.Type == "CNAME" || slices.Contains(coming, "CNAME")):
			makeWay = append(makeWay, e)
		default:
			write = append(write, e)
		}
	}
	return slices.DeleteFunc([][]edit{mark, makeWay, write, unmark}, func(round []edit) bool { return len(round) == 0 })
}

// undo returns the sets of some edits from what they are now to what they were.
func (p *Provider) undo(ctx context.Context, zone string, edits []edit, now listing) error {
	var back []edit
	for _, e := range edits {
		if p.codec.same(now[e.key], e.from) {
			continue
		}
		ours := slices.Concat(p.codec.values(e.from), p.codec.values(e.to))
		if slices.ContainsFunc(p.codec.values(now[e.key]), func(value string) bool { return !slices.Contains(ours, value) }) {
			return fmt.Errorf("the webhook failed partway through a change, and someone else has changed %s meanwhile", e.key)
		}
		back = append(back, edit{key: e.key, from: now[e.key], to: e.from})
	}
	for _, round := range rounds(zone, back) {
		if err := p.post(ctx, round); err != nil {
			return fmt.Errorf("take back a change that failed partway: %w", err)
		}
	}
	return nil
}

// post sends one request's worth of edits.
func (p *Provider) post(ctx context.Context, edits []edit) error {
	create, updateOld, updateNew, remove := []endpoint{}, []endpoint{}, []endpoint{}, []endpoint{}
	for _, e := range edits {
		switch {
		case len(e.from) == 0:
			create = append(create, e.to...)
		case len(e.to) == 0:
			remove = append(remove, e.from...)
		default: // the two lists are paired, so a set must be one endpoint in each
			from, to := merge(e.from), merge(e.to)
			labels := map[string]string{}
			maps.Copy(labels, to.Labels)
			maps.Copy(labels, from.Labels)
			to.Labels = labels
			updateOld, updateNew = append(updateOld, from), append(updateNew, to)
		}
	}
	// external-dns v0.15 capitalises these keys, and later versions do not. A webhook in Go reads either, and others read only one.
	return p.client.call(ctx, http.MethodPost, "/records", map[string][]endpoint{
		"create": create, "updateOld": updateOld, "updateNew": updateNew, "delete": remove,
		"Create": create, "UpdateOld": updateOld, "UpdateNew": updateNew, "Delete": remove,
	}, nil)
}
