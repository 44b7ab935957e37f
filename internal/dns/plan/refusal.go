package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Refusal says why a claim is not granted.
type Refusal struct{ Reason, Message string }

// The reasons of a [Refusal].
const (
	ReasonHeld          = "Held"
	ReasonNotOwned      = "NotOwned"
	ReasonCNAMEConflict = "CNAMEConflict"
	ReasonDelegated     = "Delegated"
)

func refusef(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func otherOwner(id string) string { return "another owner, " + id + "," }

// HeldBy reports whether the message of a [Refusal] blames an owner.
func HeldBy(message, owner string) bool {
	return strings.Contains(message, "is held by "+otherOwner(owner))
}

// refuse says why a claim cannot be granted after those ahead of it, or returns nil.
func (s Snapshot) refuse(c Claim, ahead []Claim) *Refusal {
	key := KeyOf(c.Set)
	if cut, ok := s.Zone.delegation(key); ok {
		return refusef(ReasonDelegated, "the zone %s delegates %s to other servers, so it would never serve %s; write the record to the zone %[2]s",
			s.Zone.name, cut, key)
	}
	if holder := s.holder(key, c.Record, c.Shared, ahead); holder != "" {
		return refusef(ReasonHeld, "%s is held by %s; remove it there, use another name, or share the set among records in namespaces of one name", key, holder)
	}
	if refusal := s.refuseAdoption(c, ahead); refusal != nil {
		return refusal
	}
	if hidden, ok := s.Zone.wouldHide(c); ok {
		return refusef(ReasonHeld, "delegating %s would hide %s, which is not this namespace's; remove that first, or use another name", key.Name, hidden)
	}
	for _, other := range s.clashes(key, ahead) {
		if why := s.immovable(other, c, ahead); why != "" {
			if other.Type == key.Type {
				return refusef(ReasonHeld, "sets of one name and type must all have an identifier, and %s %s; remove that, or use another name", other, why)
			}
			return refusef(ReasonCNAMEConflict, "a CNAME cannot share its name with another type, and %s %s; remove that, or use another name", other, why)
		}
	}
	return nil
}

// refuseAdoption looks at a set that no Skein has marked.
func (s Snapshot) refuseAdoption(c Claim, ahead []Claim) *Refusal {
	key := KeyOf(c.Set)
	if s.Zone.owns(key) || len(s.Zone.foreignMarkers(key)) > 0 || s.Zone.bequeathed(key) {
		return nil
	}
	if owner, ok := s.Zone.externalOwner(key); ok {
		return refusef(ReasonHeld, "%s is held by the external-dns owner %.255q; to take it over, name that in the DNSIntegration's spec.adoptFrom", key, owner)
	}
	if s.Zone.Set(key) != nil && !c.Adopt && !slices.ContainsFunc(ahead, wants(key)) {
		return refusef(ReasonNotOwned, "%s exists and has no ownership marker, so Skein leaves it alone; to take it over, set spec.adopt, "+
			"and adopt in the DNSIntegration's spec.allow", key)
	}
	return nil
}

// holder describes the Skein that keeps a set from a record, or returns "" if none does.
func (s Snapshot) holder(key Key, rec, shared string, ahead []Claim) string {
	if rival, ok := s.Zone.rival(key, shared); ok {
		if len(rival.parts) > 0 {
			return fmt.Sprintf("%s for its DNSRecord %.320q", otherOwner(rival.owner), rival.parts[0].record)
		}
		return "another owner, " + rival.owner
	}
	if i := slices.IndexFunc(ahead, wants(key)); i >= 0 && (shared == "" || ahead[i].Shared != shared) {
		return "DNSRecord " + ahead[i].Record
	}
	if m, _ := s.Zone.marker(key); shared == "" || m.shared != shared {
		for _, p := range m.parts {
			if p.record != rec && s.Standing(p.record) == Stuck {
				return "DNSRecord " + p.record
			}
		}
	}
	if name, ok := s.Zone.newerMarker(key); ok {
		return "a newer version of Skein, with the marker " + name
	}
	return ""
}

// immovable says why a set cannot make way for a claim, or returns "" if it can.
func (s Snapshot) immovable(key Key, c Claim, ahead []Claim) string {
	if holder := s.holder(key, c.Record, "", ahead); holder != "" {
		return "is held by " + holder
	}
	if s.Zone.owns(key) {
		if s.UpsertOnly {
			return "is kept by the policy UpsertOnly"
		}
		return ""
	}
	if owner, ok := s.Zone.externalOwner(key); ok {
		return fmt.Sprintf("is held by the external-dns owner %.255q", owner)
	}
	return "exists and was not made by Skein"
}

// clashes returns the sets, in the zone or claimed, that cannot stand beside a set: because one of the
// two is a CNAME (RFC 1034, section 3.6.2), or because they have one type and only one has an identifier.
func (s Snapshot) clashes(key Key, claims []Claim) (keys []Key) {
	consider := func(other Key) {
		signing := other.Type == "RRSIG" || other.Type == "NSEC" // allowed by RFC 4035, section 2.5
		clash := (other.Type == "CNAME") != (key.Type == "CNAME") || other.Type == key.Type && (other.SetID == "") != (key.SetID == "")
		if clash && !signing && !slices.Contains(keys, other) {
			keys = append(keys, other)
		}
	}
	for _, set := range s.Zone.sets[key.Name] {
		consider(KeyOf(set))
	}
	for _, c := range claims {
		consider(KeyOf(c.Set))
	}
	slices.SortFunc(keys, compareKeys)
	return keys
}
