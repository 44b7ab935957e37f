package cloudflare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// batch is one transaction. Cloudflare runs its lists in this order, so an A makes way for a CNAME.
type batch struct {
	Deletes []reference `json:"deletes,omitempty"`
	Patches []*object   `json:"patches,omitempty"`
	Posts   []*object   `json:"posts,omitempty"`

	written []writtenSet
}

type reference struct {
	ID string `json:"id"`
}

// writtenSet is a change, and the objects that its set has afterwards in the order of their values.
type writtenSet struct {
	change  provider.Change
	objects []*object
}

// add adds the fewest operations that make a change. A transaction reaches
// Cloudflare's edge object by object, so a new value takes the place of an old
// one, rather than follow its delete. A patch also keeps the settings that Skein
// does not know, such as CNAME flattening.
func (b *batch) add(change provider.Change) error {
	var old, want provider.RecordSet
	if change.Old != nil {
		old = *change.Old
	}
	if change.New != nil {
		want = *change.New
	}
	oldValues, values := record.Values(old), record.Values(want)
	ids := strings.FieldsFunc(old.RemoteInfo[infoIDs], func(r rune) bool { return r == ',' })
	if len(ids) != len(oldValues) {
		return fmt.Errorf("%w: the IDs of %s %s are not known", provider.ErrConflict, old.Type, old.Name)
	}
	kept := map[string]string{} // IDs by value
	var spare []string
	for i, value := range oldValues {
		if kept[value] == "" && slices.Contains(values, value) {
			kept[value] = ids[i]
		} else {
			spare = append(spare, ids[i])
		}
	}

	was, _ := settingsOf(old) // it is from Cloudflare, and is only compared
	now, err := settingsOf(want)
	if err != nil {
		return reject(change, err)
	}
	if now.proxied {
		want.TTL = automaticTTL
	}
	objects := make([]*object, len(values))
	for i, value := range values {
		o := &object{ID: kept[value], Name: want.Name, Type: want.Type, TTL: want.TTL, Proxied: now.proxied}
		if err := o.setValue(value); err != nil {
			return reject(change, err)
		}
		objects[i] = o
		if o.ID != "" && was == now && old.TTL == want.TTL {
			continue
		}
		if o.ID == "" && len(spare) > 0 {
			o.ID, spare = spare[0], spare[1:]
		}
		if o.ID == "" {
			o.annotate(settings{}, now)
			b.Posts = append(b.Posts, o)
		} else {
			o.annotate(was, now)
			b.Patches = append(b.Patches, o)
		}
	}
	for _, id := range spare {
		b.Deletes = append(b.Deletes, reference{id})
	}
	if change.New != nil {
		b.written = append(b.written, writtenSet{change, objects})
	}
	return nil
}

// annotate sets the comment and the tags, where they change.
func (o *object) annotate(was, now settings) {
	if was.comment != now.comment {
		o.Comment = &now.comment
	}
	if was.tags != now.tags {
		o.Tags = now.tagList()
	}
}

// stage gives each written set its remote info, once the posts have their IDs.
func (b *batch) stage() {
	for _, set := range b.written {
		ids := make([]string, len(set.objects))
		for i, o := range set.objects {
			ids[i] = o.ID
		}
		set.change.StageRemoteInfo(map[string]string{infoIDs: strings.Join(ids, ",")})
	}
}

func reject(change provider.Change, why error) error {
	change.StageRejection(why.Error())
	return fmt.Errorf("%w: %w", provider.ErrRejected, why)
}
