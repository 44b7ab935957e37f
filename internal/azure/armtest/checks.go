package armtest

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Each check returns a refusal, or nil.

func checkName(target ref) *reply {
	if k := kindOf(target.resourceType); !cmp.Or(k.names, anyName).MatchString(target.name) {
		return refuse(400, cmp.Or(k.badName, "InvalidResourceName"), "'%s' is not a valid name for %s.", target.name, target.resourceType)
	}
	return nil
}

// checkGrouped refuses a type that lives in a group, or a child of one, anywhere else. ARM looks for it in a group with no name.
func checkGrouped(target ref) *reply {
	outermost := strings.Join(strings.SplitN(target.resourceType, "/", 3)[:2], "/")
	if target.group == "" && kindOf(outermost).located {
		return refuse(404, "ResourceNotFound", "The Resource '%s/%s' under resource group '<null>' was not found.", target.resourceType, target.name)
	}
	return nil
}

func (s *Server) checkPlace(target ref) *reply {
	switch {
	case target.group == "":
	case s.resources[key(target.group)] == nil && !target.is(groupType):
		return refuse(404, "ResourceGroupNotFound", "Resource group '%s' could not be found.", path.Base(target.group))
	case s.resources[key(target.parent)] == nil && !target.is(groupType):
		return refuse(404, "ParentResourceNotFound", "Failed to perform the operation on '%s', because the parent resource '%s' could not be found.", target.resourceType, target.parent)
	}
	return nil
}

func (s *Server) checkProvider(target ref) *reply {
	namespace := key(target.namespace())
	state := s.providers[namespace]
	if state == "Registering" {
		delete(s.providers, namespace) // this is the look that ends it
	}
	if state != "" {
		return refuse(409, "MissingSubscriptionRegistration", "The subscription is not registered to use namespace '%s'. See https://aka.ms/rps-not-found for how to register subscriptions.", target.namespace())
	}
	return nil
}

// checkIdle refuses while the resource, its group, its parent or an inline child has an operation.
func (s *Server) checkIdle(target ref) *reply {
	for _, r := range append(s.children(target), s.resources[key(target.group)], s.resources[key(target.parent)], s.resources[key(target.id)]) {
		if r == nil || r.running == nil {
			continue
		}
		s.advance(r.running)
		if r.is(groupType) {
			return refuse(409, "ResourceGroupBeingDeleted", "The resource group '%s' is in deprovisioning state and cannot perform this operation.", r.name)
		}
		return refuse(409, "AnotherOperationInProgress", "Another operation on this or dependent resource is in progress.")
	}
	return nil
}

func checkEtag(c *call, r *resource) *reply {
	match := c.Header.Get("If-Match")
	stale := match != "" && (r == nil || match != "*" && r.kind.etag != "" && match != text(r.doc, "etag"))
	if stale || r != nil && c.Header.Get("If-None-Match") == "*" {
		return refuse(412, "PreconditionFailed", "Precondition failed.")
	}
	return nil
}

func checkLocation(target ref, old *resource, doc object) *reply {
	switch location := region(text(doc, "location")); {
	case !kindOf(target.resourceType).located:
	case location == "":
		return refuse(400, "LocationRequired", "The location property is required for this definition.")
	case old != nil && old.doc["location"] != nil && location != region(text(old.doc, "location")):
		return refuse(409, "InvalidResourceLocation", "The resource '%s' already exists in location '%s'. A resource with the same name cannot be created in location '%s'.", old.name, old.doc["location"], location)
	}
	return nil
}

func (s *Server) checkReferences(target ref, doc object) *reply {
	for _, k := range references(target, doc) {
		switch used := s.resources[k]; {
		case used == nil:
			return refuse(400, "InvalidResourceReference", "Resource %s referenced by resource %s was not found.", k, target.id)
		case used.running != nil:
			s.advance(used.running)
			cause := refuse(429, "ReferencedResourceNotProvisioned", "Cannot proceed with operation because resource %s used by resource %s is not in Succeeded state.", used.id, target.id)
			return &reply{429, object{"error": object{"code": "RetryableError", "message": "A retryable error occurred.", "details": []any{cause.body["error"]}}}}
		}
	}
	return nil
}

// checkUnused refuses to delete a network resource that something outside r refers to.
func (s *Server) checkUnused(r *resource) *reply {
	outer := key(r.id)
	inside := func(k string) bool { return within(outer, k) && strings.Contains(k, "/microsoft.network/") }
	users := s.find(func(k string, user *resource) bool {
		return !within(outer, k) && slices.ContainsFunc(user.uses, inside)
	})
	if len(users) == 0 {
		return nil
	}
	code := "InUseResourceCannotBeDeleted"
	if r.is(publicIPType) {
		code = "PublicIPAddressCannotBeDeleted"
	} else if within("microsoft.network/virtualnetworks", key(r.resourceType)) {
		code = "InUseSubnetCannotBeDeleted"
	}
	return refuse(400, code, "%s is in use by %s and cannot be deleted.", r.name, users[0].id)
}
