package armtest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"path"
	"strconv"
	"strings"
)

func (s *Server) get(c *call, target ref) *reply {
	if target.is(deletedVaultType) {
		return s.getDeletedVault(target)
	}
	if r := s.resources[key(target.id)]; r != nil {
		s.advance(r.running)
	}
	r := s.resources[key(target.id)] // that may have ended its deletion
	if r == nil {
		return s.notFound(target)
	}
	if etag := text(r.doc, "etag"); etag != "" {
		c.header.Set("Etag", etag)
	}
	return &reply{200, s.render(r)}
}

func (s *Server) notFound(target ref) *reply {
	return cmp.Or(checkGrouped(target), s.checkPlace(target), refuse(404, cmp.Or(kindOf(target.resourceType).notFound, "ResourceNotFound"), "The Resource '%s/%s' was not found.", target.resourceType, target.name))
}

// list answers for a collection, and for the resources of a group or the subscription: the top-level ones, and children with a location.
func (s *Server) list(c *call) *reply {
	collection := key(c.path)
	member, ok := parseID(c.path + "/name")
	match := func(k string, _ *resource) bool { return path.Dir(k) == collection }
	if outer, all := strings.CutSuffix(collection, "/resources"); all {
		member, ok = parseID(path.Dir(c.path) + "/providers/Any/type/name")
		match = func(k string, r *resource) bool {
			return within(outer, k) && (r.topLevel() || r.group != "" && !r.is(groupType) && !r.inline() && text(r.doc, "location") != "")
		}
	}
	if !ok {
		return refuse(404, "InvalidResourceType", "'%s' is neither a resource nor a collection.", c.path)
	}
	if r := s.checkPlace(member); r != nil {
		return r
	}
	found := s.find(match)
	skip, _ := strconv.Atoi(c.URL.Query().Get("$skiptoken"))
	skip = min(max(skip, 0), len(found))
	end := min(skip+s.settings.PageSize, len(found))
	values := []any{}
	for _, r := range found[skip:end] {
		values = append(values, s.render(r))
		s.advance(r.running)
	}
	page := object{"value": values}
	if end < len(found) {
		page["nextLink"] = c.url(c.URL.EscapedPath()) + "&%24skiptoken=" + strconv.Itoa(end)
	}
	return &reply{200, page}
}

func (s *Server) put(c *call, target ref) *reply {
	doc, err := decode(c.body)
	if err != nil {
		return refuse(400, "InvalidRequestContent", "The request content was invalid and could not be deserialized: %v.", err)
	}
	if r := cmp.Or(checkName(target), checkGrouped(target), s.checkPlace(target), s.checkProvider(target)); r != nil {
		return r
	}
	if r := s.checkIdle(target); r != nil {
		return r
	}
	old := s.resources[key(target.id)]
	if r := cmp.Or(checkEtag(c, old), checkLocation(target, old, doc), s.checkReferences(target, doc), s.checkVault(target, old, doc)); r != nil {
		return r
	}
	for _, lost := range s.omitted(target, doc) {
		if r := s.checkUnused(lost); r != nil {
			return r
		}
	}

	status := 200
	switch {
	case old != nil:
		carryOver(old, doc)
	case target.is(vaultType):
		delete(s.deleted, key(deletedVaultID(target, doc)))
	default:
		status = 201
	}
	r := s.store(target, doc)
	r.written = c.body
	s.setState(r, cmp.Or(r.kind.working, "Updating"))
	if s.begin(c, r, r.kind.put, func() { s.settle(r) }) == byLocation {
		return &reply{status: 202}
	}
	if status == 201 && target.is(identityType) {
		c.header.Set("Location", text(r.doc, "id")) // relative, and nothing to poll
	}
	return &reply{status, s.render(r)}
}

// carryOver adds to a PUT's body what the resource keeps in spite of it.
func carryOver(old *resource, doc object) {
	was, properties := child(old.doc, "properties"), child(doc, "properties")
	if old.is(publicIPType) {
		properties["ipAddress"] = was["ipAddress"]
	}
	if old.kind.keepsOmitted {
		if doc["tags"] == nil {
			doc["tags"] = old.doc["tags"]
		}
		maps.Copy(was, properties)
		doc["properties"] = was
	}
}

func (s *Server) delete(c *call, target ref) *reply {
	r := s.resources[key(target.id)]
	if r == nil && target.is(groupType) {
		return cmp.Or(checkName(target), s.notFound(target))
	}
	if r == nil {
		return cmp.Or(checkName(target), s.checkPlace(target), &reply{status: 204})
	}
	if refusal := cmp.Or(s.checkIdle(target), checkEtag(c, r), s.checkUnused(r)); refusal != nil {
		return refusal
	}
	s.setState(r, "Deleting")
	if s.begin(c, r, r.kind.delete, func() { s.remove(key(r.id)) }) == atOnce {
		return &reply{status: 200}
	}
	return &reply{status: 202}
}

func (s *Server) action(c *call, id, name string) *reply {
	target, ok := parseID(id)
	if ok && target.is(deletedVaultType) && key(name) == "purge" {
		return s.purge(c, target)
	}
	if !ok || key(name) != "listkeys" {
		return refuse(404, "InvalidResourceType", "The stand-in has no action '%s' for '%s'.", name, id)
	}
	r := s.resources[key(id)]
	if r == nil && key(target.name) == "rootmanagesharedaccesskey" { // comes with a Service Bus namespace
		r = s.resources[key(target.parent)]
	}
	switch {
	case r == nil:
		return s.notFound(target)
	case r.running != nil && r.is(storageType):
		s.advance(r.running)
		return refuse(409, "StorageAccountIsNotProvisioned", "The storage account provisioning state must be 'Succeeded' before executing the operation.")
	case r.is(storageType):
		return &reply{200, object{"keys": []object{
			{"keyName": "key1", "value": r.keys[0], "permissions": "FULL"},
			{"keyName": "key2", "value": r.keys[1], "permissions": "FULL"},
		}}}
	}
	keys := object{"keyName": target.name, "primaryKey": r.keys[0], "secondaryKey": r.keys[1]}
	if key(r.namespace()) == "microsoft.servicebus" {
		prefix := "Endpoint=sb://" + path.Base(target.parent) + ".servicebus.windows.net/;SharedAccessKeyName=" + target.name + ";SharedAccessKey="
		keys["primaryConnectionString"], keys["secondaryConnectionString"] = prefix+r.keys[0], prefix+r.keys[1]
	}
	return &reply{200, keys}
}

func newKeys() [2]string {
	b := make([]byte, 128)
	rand.Read(b)
	return [2]string{base64.StdEncoding.EncodeToString(b[:64]), base64.StdEncoding.EncodeToString(b[64:])}
}
