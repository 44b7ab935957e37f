package armtest

const deletedVaultType = "Microsoft.KeyVault/locations/deletedVaults"

func deletedVaultID(vault ref, doc object) string {
	return providersPath + "/Microsoft.KeyVault/locations/" + region(text(doc, "location")) + "/deletedVaults/" + vault.name
}

func (s *Server) softDelete(r *resource) {
	id := deletedVaultID(r.ref, r.doc)
	s.deleted[key(id)] = object{"id": id, "name": r.name, "type": "Microsoft.KeyVault/deletedVaults", "properties": object{
		"vaultId": r.id, "location": r.doc["location"], "tags": r.doc["tags"],
		"purgeProtectionEnabled": child(r.doc, "properties")["enablePurgeProtection"] == true,
	}}
}

func (s *Server) getDeletedVault(target ref) *reply {
	if doc := s.deleted[key(target.id)]; doc != nil {
		return &reply{200, doc}
	}
	return refuse(404, "DeletedVaultNotFound", "The specified deleted vault '%s' does not exist.", target.name)
}

func (s *Server) purge(c *call, target ref) *reply {
	found := s.getDeletedVault(target)
	if found.status != 200 {
		return found
	}
	properties := child(found.body, "properties")
	if properties["purgeProtectionEnabled"] == true {
		return refuse(405, "MethodNotAllowed", "Operation 'DeletedVaultPurge' is not allowed.")
	}
	vault, _ := parseID(text(properties, "vaultId"))
	s.begin(c, &resource{ref: vault, doc: object{}}, byLocation, func() { delete(s.deleted, key(target.id)) })
	return &reply{status: 202}
}

// checkVault lets a deleted vault's name be used only to recover that vault.
func (s *Server) checkVault(target ref, old *resource, doc object) *reply {
	if !target.is(vaultType) || old != nil {
		return nil
	}
	deleted := s.deleted[key(deletedVaultID(target, doc))]
	switch recovers := key(text(child(doc, "properties"), "createMode")) == "recover"; {
	case deleted == nil && recovers:
		return refuse(400, "SoftDeletedVaultDoesNotExist", "A soft deleted vault with the given name does not exist.")
	case deleted != nil && (!recovers || key(text(child(deleted, "properties"), "vaultId")) != key(target.id)):
		return refuse(409, "ConflictError", "A vault with the same name already exists in deleted state. You need to either recover or purge existing key vault.")
	}
	return nil
}
