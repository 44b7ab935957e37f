package armtest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

type resource struct {
	ref
	kind    kind
	doc     object   // without its inline children
	uses    []string // the keys of the resources that it refers to
	written []byte
	guid    string
	keys    [2]string
	running *operation
}

// store makes a resource match doc, which it keeps. Inline children that doc omits are deleted.
func (s *Server) store(target ref, doc object) *resource {
	r := s.resources[key(target.id)]
	if r == nil {
		r = &resource{ref: target, kind: kindOf(target.resourceType), doc: object{}, guid: newGUID(), keys: newKeys()}
		s.resources[key(target.id)] = r
	}
	if r.kind.children != "" {
		for _, c := range s.omitted(target, doc) {
			s.remove(key(c.id))
		}
		for id, body := range inlineChildren(target, doc) {
			if c, ok := parseID(id); ok {
				s.settle(s.store(c, body))
			}
		}
		delete(child(doc, "properties"), r.kind.children)
	}

	walk(doc["properties"], forget)
	walk(doc["properties"], func(o object, name string) {
		if spelt, ok := enums[key(text(o, name))]; ok {
			o[name] = spelt
		}
	})
	r.doc = merge(merge(r.expand(r.kind.defaults), doc), r.expand(r.kind.forced))
	r.doc["id"], r.doc["name"], r.doc["type"] = r.kind.spell(r.id), r.name, r.kind.spell(r.resourceType)
	if location := region(text(doc, "location")); location != "" {
		r.doc["location"] = location
		if r.is(postgresType) {
			r.doc["location"] = cmp.Or(displayNames[location], location)
		}
	}
	r.uses = references(target, doc)
	s.touch(r)
	return r
}

// touch gives a resource a new etag, and its parent too if that shows it.
func (s *Server) touch(r *resource) {
	if r.kind.etag != "" {
		r.doc["etag"] = fmt.Sprintf(r.kind.etag, newGUID())
	}
	if parent := s.resources[key(r.parent)]; parent != nil && r.inline() {
		s.touch(parent)
	}
}

func (s *Server) setState(r *resource, state string) {
	if !r.kind.stateless {
		child(r.doc, "properties")["provisioningState"] = state
	}
	s.touch(r)
}

// settle ends a resource's provisioning. Only now does a public IP get its address, from a range for documentation.
func (s *Server) settle(r *resource) {
	if properties := child(r.doc, "properties"); r.is(publicIPType) && properties["ipAddress"] == nil {
		properties["ipAddress"] = fmt.Sprint("203.0.113.", s.addresses%254+1)
		s.addresses++
	}
	s.setState(r, "Succeeded")
}

// remove deletes the resource with a key, and all inside it.
func (s *Server) remove(outer string) {
	for k, r := range s.resources {
		if within(outer, k) {
			s.touch(r)
			delete(s.resources, k)
			if r.is(vaultType) && child(r.doc, "properties")["enableSoftDelete"] == true {
				s.softDelete(r)
			}
		}
	}
}

// render returns a copy of a resource as a client sees it.
func (s *Server) render(r *resource) object {
	doc := clone(r.doc)
	if r.kind.children != "" {
		list := []any{}
		for _, c := range s.children(r.ref) {
			list = append(list, s.render(c))
		}
		child(doc, "properties")[r.kind.children] = list
	}
	return doc
}

func (s *Server) find(match func(key string, r *resource) bool) []*resource {
	var found []*resource
	for k, r := range s.resources {
		if match(k, r) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *resource) int { return strings.Compare(a.id, b.id) })
	return found
}

// children returns the inline children that a parent has.
func (s *Server) children(parent ref) []*resource {
	list := kindOf(parent.resourceType).children
	if list == "" {
		return nil
	}
	dir := key(parent.id + "/" + list)
	return s.find(func(k string, _ *resource) bool { return within(dir, k) && path.Dir(k) == dir })
}

// inlineChildren returns the children in a parent's body, by id.
func inlineChildren(parent ref, doc object) map[string]object {
	list := kindOf(parent.resourceType).children
	items, _ := child(doc, "properties")[list].([]any)
	bodies := map[string]object{}
	for _, item := range items {
		if body, ok := item.(object); ok {
			bodies[parent.id+"/"+list+"/"+cmp.Or(text(body, "name"), path.Base(text(body, "id")))] = body
		}
	}
	return bodies
}

// omitted returns the children that a PUT of doc would delete.
func (s *Server) omitted(parent ref, doc object) []*resource {
	kept := map[string]bool{}
	for id := range inlineChildren(parent, doc) {
		kept[key(id)] = true
	}
	return slices.DeleteFunc(s.children(parent), func(c *resource) bool { return kept[key(c.id)] })
}

// references returns the keys of other resources in groups that a body names, in fields such as id and subnetId.
func references(self ref, doc object) []string {
	var keys []string
	walk(doc["properties"], func(o object, name string) {
		r, ok := parseID(text(o, name))
		if k := key(r.id); ok && strings.HasSuffix(key(name), "id") && r.group != "" && within(subscriptionID, k) && !within(key(self.id), k) {
			keys = append(keys, k)
		}
	})
	slices.Sort(keys)
	return keys
}
