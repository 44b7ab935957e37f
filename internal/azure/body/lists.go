package body

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// labels returns what a list's item is known by, best first, as the last step of
// a path. Only a name is spelled out, since paths are shown in status.
func labels(item any) []string {
	var all []string
	if name := strings.ToLower(memberText(item, "name")); name != "" {
		all = append(all, nameLabel(name), nameLabel(name[strings.LastIndex(name, "/")+1:]))
	}
	if id := memberText(item, "id"); id != "" {
		all = append(all, "[#"+digest(foldID(id))+"]")
	}
	if principal := memberText(item, "objectId"); principal != "" { // a key vault's access policy
		all = append(all, "[#"+digest(strings.ToLower(principal+"/"+memberText(item, "applicationId")))+"]")
	}
	return all
}

func nameLabel(name string) string {
	if !plainKey.MatchString(name) {
		name = strconv.Quote(name)
	}
	return "[name=" + name + "]"
}

// labelled pairs the items of two lists by label. It returns nil unless each wanted item has one of its own.
func (p pair) labelled() map[string]pair {
	want, _ := p.want.([]any)
	have, _ := p.have.([]any)
	items := map[string]pair{}
	for _, item := range want {
		known := labels(item)
		if len(known) == 0 || items[known[0]].want != nil {
			return nil
		}
		items[known[0]] = p.item(item, nil)
	}
	for _, item := range have {
		for _, label := range labels(item) {
			if held, ok := items[label]; ok && (held.have == nil || !held.satisfied()) {
				items[label] = p.item(held.want, item)
				break
			}
		}
	}
	return items
}

func (p pair) item(want, have any) pair {
	return pair{want: want, have: have, verbatim: p.verbatim, required: true}
}

// items pairs each wanted item of a list with its counterpart, wherever that stands.
func (p pair) items() []pair {
	var items []pair
	if byLabel := p.labelled(); byLabel != nil {
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			items = append(items, byLabel[label])
		}
		return items
	}
	want, _ := p.want.([]any)
	have, _ := p.have.([]any)
	serves := p.match(want, have)
	for _, item := range want {
		items = append(items, p.item(item, nil))
	}
	var spare []any
	for h, item := range have {
		if w, ok := serves[h]; ok {
			items[w].have = item
		} else {
			spare = append(spare, item)
		}
	}
	for w, item := range items {
		if item.have == nil {
			items[w] = p.closest(item.want, spare)
		}
	}
	return items
}

// match gives as many wanted items as it can an item each that satisfies them, by
// Kuhn's algorithm. It maps indexes of have to indexes of want.
func (p pair) match(want, have []any) map[int]int {
	serves, tried := map[int]int{}, map[int]bool{}
	var place func(w int) bool
	place = func(w int) bool {
		for i := range have {
			h := (w + i) % len(have) // most lists keep their order
			if tried[h] || !p.item(want[w], have[h]).satisfied() {
				continue
			}
			tried[h] = true
			if other, taken := serves[h]; !taken || place(other) {
				serves[h] = w
				return true
			}
		}
		return false
	}
	for w := range want {
		if place(w) {
			clear(tried)
		}
	}
	return serves
}

// closest pairs want with what Azure most likely made of it, such as the same item without its password.
func (p pair) closest(want any, candidates []any) pair {
	best, bestScore, bestSeen := p.item(want, nil), -1, ""
	object, _ := want.(map[string]any)
	for _, candidate := range candidates {
		item, score := p.item(want, candidate), 0
		for key := range object {
			if item.member(key).satisfied() {
				score++
			}
		}
		if score < bestScore {
			continue
		}
		if seen := item.seen(); score > bestScore || seen < bestSeen { // order must not break a tie
			best, bestScore, bestSeen = item, score, seen
		}
	}
	return best
}
