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

// itemsSatisfied is satisfied, for a list.
func (p pair) itemsSatisfied(want []any) bool {
	items := p.labelled()
	if items == nil {
		have, _ := p.have.([]any)
		return len(p.match(want, have)) == len(want)
	}
	for _, item := range items {
		if !item.satisfied() {
			return false
		}
	}
	return true
}

// itemsSeen is seen, for each wanted item of a list, wherever its counterpart stands.
func (p pair) itemsSeen(want []any) (seen []string) {
	if items := p.labelled(); items != nil {
		for _, label := range slices.Sorted(maps.Keys(items)) {
			seen = append(seen, items[label].seen())
		}
		return seen
	}
	have, _ := p.have.([]any)
	serves := p.match(want, have)
	seen = make([]string, len(want))
	var spare []any
	for h, item := range have {
		if w, ok := serves[h]; ok {
			seen[w] = p.item(want[w], item).seen()
		} else {
			spare = append(spare, item)
		}
	}
	for w, item := range want {
		if seen[w] == "" {
			seen[w] = p.closest(item, spare)
		}
	}
	return seen
}

// match gives as many wanted items as it can an item each that satisfies them, by
// Kuhn's algorithm. It maps indexes of have to indexes of want.
func (p pair) match(want, have []any) map[int]int {
	wantText, haveText := p.texts(want), p.texts(have)
	serves, tried := map[int]int{}, map[int]bool{}
	var place func(w int) bool
	place = func(w int) bool {
		for i := range have {
			h := (w + i) % len(have) // most lists keep their order
			unlike := wantText[w] != "" && haveText[h] != "" && wantText[w] != haveText[h]
			if unlike || tried[h] || !p.item(want[w], have[h]).satisfied() {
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

// texts spells a list's strings once, so that a long list of addresses is cheap to match.
func (p pair) texts(list []any) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		if _, ok := item.(string); ok {
			texts[i] = p.canonical(item)
		}
	}
	return texts
}

// closest is seen, for what Azure most likely made of want, such as the same item without its password.
func (p pair) closest(want any, candidates []any) string {
	if len(candidates) == 0 {
		return "lost"
	}
	best, bestScore := "", -1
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
		if seen := item.seen(); score > bestScore || seen < best { // order must not break a tie
			best, bestScore = seen, score
		}
	}
	return best
}
