package router

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/knftables"
)

const tableName = "skein"

// item is one thing in the nftables table that depends on the state.
type item struct {
	kind itemKind
	// name is that of a set, map or chain.
	name string
	// value is a map's value for the key, or a chain's rules, one to a line.
	key, value string
}

// The kinds are in the order in which they can be added: each may name the ones before it.
type itemKind int

const (
	// clientSetItem is a set in which the kernel remembers clients, for affinity.
	clientSetItem itemKind = iota
	chainItem
	elementItem
)

type items []item

func (all *items) element(set, key string) { all.entry(set, key, "") }
func (all *items) clientSet(name string)   { *all = append(*all, item{kind: clientSetItem, name: name}) }

func (all *items) entry(set, key, value string) {
	*all = append(*all, item{elementItem, set, key, value})
}

func (all *items) chain(name string, rules ...string) {
	*all = append(*all, item{kind: chainItem, name: name, value: strings.Join(rules, "\n")})
}

// table is what the kernel holds. Imports may share an item, which stays for as long as any uses it.
type table struct {
	base    items
	imports map[string]Import
	uses    map[item]int
}

// setRules changes the table in one transaction, so no packet sees half of it.
// Connections survive even a whole reload: their state is in conntrack.
func (r *Router) setRules(ctx context.Context, want State) error {
	changed := make(map[string]Import, len(want.Imports))
	if r.loaded != nil {
		for name := range r.loaded.imports {
			changed[name] = Import{}
		}
	}
	maps.Copy(changed, want.Imports)
	return r.edit(ctx, baseItems(want), changed)
}

// edit replaces the table's base and some of its imports.
func (r *Router) edit(ctx context.Context, base items, imports map[string]Import) error {
	t, known := r.loaded, r.loaded != nil
	if !known {
		t = &table{imports: map[string]Import{}, uses: map[item]int{}}
		r.parties.forgetTargets()
	}
	var before, after items
	if !slices.Equal(t.base, base) {
		before, after, t.base = slices.Clone(t.base), slices.Clone(base), base
	}
	var was, is []Service
	for name, imp := range imports {
		old := t.imports[name]
		if reflect.DeepEqual(old, imp) {
			continue
		}
		before, after = append(before, importItems(old)...), append(after, importItems(imp)...)
		was, is = append(was, old.Services...), append(is, imp.Services...)
		if t.imports[name] = imp; reflect.ValueOf(imp).IsZero() {
			delete(t.imports, name)
		}
	}
	r.parties.replaceTargets(was, is)
	gone, come := t.count(before, after)
	if len(gone)+len(come) == 0 {
		return nil
	}
	r.loaded = nil
	err := r.ns.Do(func() error {
		if !known {
			return r.reload(ctx, come)
		}
		tx := r.nft.NewTransaction()
		change(tx, gone, come)
		return r.nft.Run(ctx, tx)
	})
	if err == nil {
		r.loaded = t
	}
	return err
}

// count notes a change of uses, and returns the items that lost their last or gained their first, sorted by kind.
func (t *table) count(before, after items) (gone, come items) {
	for _, it := range after {
		if t.uses[it]++; t.uses[it] == 1 {
			come = append(come, it)
		}
	}
	for _, it := range before {
		if t.uses[it]--; t.uses[it] == 0 {
			delete(t.uses, it)
			gone = append(gone, it)
		}
	}
	byKind := func(a, b item) int { return cmp.Compare(a.kind, b.kind) }
	slices.SortStableFunc(gone, byKind)
	slices.SortStableFunc(come, byKind)
	return gone, come
}

// reload replaces whatever the table holds, but for the clients that the kernel has remembered, and what it has counted.
func (r *Router) reload(ctx context.Context, want items) error {
	old, err := r.nft.ListAll(ctx)
	if err != nil && !knftables.IsNotFound(err) {
		return err
	}
	keep := map[string]bool{}
	for _, outcome := range byBlocks {
		keep[string(outcome)] = true
	}
	for _, it := range want {
		if it.kind == clientSetItem {
			keep[it.name] = true
		}
	}
	tx := r.nft.NewTransaction()
	tx.Add(&knftables.Table{})
	tx.Flush(&knftables.Table{})
	for _, name := range old["map"] {
		tx.Delete(&knftables.Map{Name: name})
	}
	for _, name := range old["set"] {
		if !keep[name] {
			tx.Delete(&knftables.Set{Name: name})
		}
	}
	for _, name := range old["chain"] {
		tx.Delete(&knftables.Chain{Name: name})
	}
	skeleton(tx)
	change(tx, nil, want)
	if err := r.nft.Run(ctx, tx); err != nil {
		return err
	}
	// These exist only once a rule has made the kernel load conntrack.
	return setSysctls(map[string]string{
		// Only a SYN starts a connection, so one that was forgotten stays ended.
		"netfilter/nf_conntrack_tcp_loose": "0",
		// A late segment of a known connection is not invalid, and must not cause a reset.
		"netfilter/nf_conntrack_tcp_be_liberal": "1",
	})
}

// change adds the steps that remove some items and add others. A chain that is in both is only given new rules.
func change(tx *knftables.Transaction, gone, come items) {
	refilled := map[string]bool{}
	for _, it := range come {
		if it.kind == chainItem {
			refilled[it.name] = true
		}
	}
	for _, it := range slices.Backward(gone) {
		switch it.kind {
		case elementItem:
			tx.Delete(it.element())
		case chainItem:
			if tx.Flush(&knftables.Chain{Name: it.name}); !refilled[it.name] {
				tx.Delete(&knftables.Chain{Name: it.name})
			}
		case clientSetItem:
			tx.Delete(&knftables.Set{Name: it.name})
		}
	}
	for _, it := range come {
		switch it.kind {
		case clientSetItem:
			tx.Add(&knftables.Set{Name: it.name, Type: "ipv4_addr", Flags: []knftables.SetFlag{knftables.DynamicFlag, knftables.TimeoutFlag}})
		case chainItem:
			tx.Add(&knftables.Chain{Name: it.name})
			for rule := range strings.Lines(it.value) {
				tx.Add(&knftables.Rule{Chain: it.name, Rule: strings.TrimSpace(rule)})
			}
		case elementItem:
			tx.Add(it.element())
		}
	}
}

func (it item) element() *knftables.Element {
	if it.value == "" {
		return &knftables.Element{Set: it.name, Key: []string{it.key}}
	}
	return &knftables.Element{Map: it.name, Key: []string{it.key}, Value: []string{it.value}}
}
