package route53test

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type change struct {
	Action string
	Set    set `xml:"ResourceRecordSet"`
}

// changeSets takes CREATE and DELETE. It leaves out UPSERT, which is not conditional and which the provider must never send.
func (s *Server) changeSets(w http.ResponseWriter, r *http.Request, z *zone) {
	var in struct {
		Changes []change `xml:"ChangeBatch>Changes>Change"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&in); err != nil || len(in.Changes) == 0 || len(in.Changes) > 1000 {
		s.refuse(w, http.StatusBadRequest, "InvalidInput", "Invalid XML ; a batch has 1 to 1000 changes")
		return
	}
	for _, c := range in.Changes {
		if message := c.Set.malformed(); message != "" {
			s.refuse(w, http.StatusBadRequest, "InvalidInput", message)
			return
		}
	}
	if !s.changes.take(len(in.Changes), s.Now()) {
		s.refuse(w, http.StatusBadRequest, "Throttling", "Rate exceeded")
		return
	}
	after, messages := s.try(z, in.Changes)
	if len(messages) > 0 {
		reply(w, http.StatusBadRequest, "InvalidChangeBatch", struct {
			Messages []string `xml:"Messages>Message"`
		}{messages})
		return
	}
	z.sets = after
	reply(w, http.StatusOK, "ChangeResourceRecordSetsResponse", struct {
		ID          string    `xml:"ChangeInfo>Id"`
		Status      string    `xml:"ChangeInfo>Status"`
		SubmittedAt time.Time `xml:"ChangeInfo>SubmittedAt"`
	}{fmt.Sprint("/change/C", s.Calls()), "PENDING", s.Now().UTC()})
}

// try returns the zone's sets after the changes, and all that is wrong with them.
func (s *Server) try(z *zone, changes []change) (after map[setKey]set, messages []string) {
	after = maps.Clone(z.sets)
	var values, characters int
	for _, c := range changes {
		set := c.Set.canonical()
		for _, record := range set.values() {
			values, characters = values+1, characters+len(record.Value)
		}
		old, exists := after[set.key()]
		name := fmt.Sprintf("resource record set [name='%s', type='%s']", set.Name, set.Type)
		switch {
		case c.Action == "DELETE" && !exists:
			messages = append(messages, "Tried to delete "+name+" but it was not found")
		case c.Action == "DELETE" && !old.equal(set):
			messages = append(messages, "Tried to delete "+name+" but the values provided do not match the current values")
		case c.Action == "DELETE":
			delete(after, set.key())
		case c.Action != "CREATE":
			messages = append(messages, "The fake does not take "+c.Action)
		case exists:
			messages = append(messages, "Tried to create "+name+" but it already exists")
		default:
			if message := z.refusal(after, set); message != "" {
				messages = append(messages, message)
			}
			after[set.key()] = set
		}
	}
	switch {
	case values > 1000:
		return nil, []string{"Number of records limit of 1000 exceeded."}
	case characters > 32000:
		return nil, []string{"RDATA character limit of 32000 exceeded."}
	case len(after) > s.quota && len(after) > len(z.sets):
		return nil, []string{fmt.Sprintf("The zone's limit of %d resource record sets is exceeded.", s.quota)}
	}
	return after, messages
}

// refusal says why a new set cannot join the others, or is "".
func (z *zone) refusal(sets map[setKey]set, s set) string {
	refused := fmt.Sprintf("RRSet of type %s with DNS name %s is not permitted ", s.Type, s.Name)
	switch {
	case !strings.HasSuffix("."+s.Name, "."+z.Name):
		return fmt.Sprintf("RRSet with DNS name %s is not permitted in zone %s", s.Name, z.Name)
	case s.Type == "CNAME" && s.Name == z.Name:
		return refused + "at apex in zone " + z.Name
	case len(s.values()) > 400, s.Type == "CNAME" && len(s.values()) > 1:
		return refused + "to have so many records"
	}
	for i, record := range s.values() {
		if !validValue(s.Type, record.Value) || slices.Contains(s.values()[:i], record) {
			return fmt.Sprintf("Invalid Resource Record: 'FATAL problem: the value is not valid for %s, encountered with '%s''", s.Type, record.Value)
		}
	}
	own := s.key()
	inZone := s.AliasTarget != nil && "/hostedzone/"+s.AliasTarget.Zone == z.ID
	targetFound := false
	for key := range sets {
		targetFound = targetFound || inZone && key.recordType == s.Type && sets[key].Name == s.AliasTarget.DNSName
		switch {
		case key.name != own.name:
		case key.recordType != "CNAME" && s.Type == "CNAME":
			return refused + "as it conflicts with other records with the same DNS name in zone " + z.Name
		case key.recordType == "CNAME" && s.Type != "CNAME":
			return refused + "because a conflicting RRSet of type CNAME with the same DNS name already exists in zone " + z.Name
		case key.recordType == s.Type && !slices.Equal(sets[key].policies(), s.policies()):
			return refused + "beside a set with another routing policy"
		}
	}
	if inZone && !targetFound {
		return fmt.Sprintf("Tried to create an alias that targets %s, type %s in zone %s, but that target was not found", s.AliasTarget.DNSName, s.Type, s.AliasTarget.Zone)
	}
	return ""
}
