package desectest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
)

// problems are an item's errors, by field.
type problems map[string][]string

func (s *Server) patch(w http.ResponseWriter, r *http.Request, z *Zone) {
	var bulk []Set
	if err := faketest.ReadJSON(r, &bulk); err != nil || r.Header.Get("Content-Type") != "application/json" {
		fail(w, http.StatusBadRequest, "JSON parse error")
		return
	}
	if z.Forbidden != "" && slices.ContainsFunc(bulk, func(set Set) bool { return set.Subname == z.Forbidden }) {
		fail(w, http.StatusForbidden, "Insufficient token permissions.")
		return
	}
	verdicts := make([]problems, len(bulk))
	index := map[[2]string]int{}
	next := slices.Clone(z.Sets)
	for i, set := range next {
		index[[2]string{set.Subname, set.Type}] = i
	}
	given := map[[2]string]bool{}
	for i := range bulk {
		key := [2]string{bulk[i].Subname, bulk[i].Type}
		if verdicts[i] = bulk[i].check(z.MinTTL); given[key] {
			verdicts[i]["non_field_errors"] = []string{"Same subname and type as in another position, but must be unique."}
		}
		given[key] = true
		if at, ok := index[key]; ok {
			next[at].TTL, next[at].Records = bulk[i].TTL, bulk[i].Records
		} else {
			next = append(next, bulk[i])
		}
	}
	isDelete := func(set Set) bool { return len(set.Records) == 0 }
	next = slices.DeleteFunc(next, isDelete)
	types := map[string][]string{}
	for _, set := range next {
		types[set.Subname] = append(types[set.Subname], set.Type)
	}
	for i, set := range bulk {
		if at := types[set.Subname]; !isDelete(set) && len(at) > 1 && slices.Contains(at, "CNAME") {
			verdicts[i]["non_field_errors"] = []string{"RRset with conflicting type present. (No other RRsets are allowed alongside CNAME.)"}
		}
	}
	if slices.ContainsFunc(verdicts, func(p problems) bool { return len(p) > 0 }) {
		faketest.WriteJSON(w, http.StatusBadRequest, verdicts)
		return
	}
	z.Sets = next
	s.number(z)
	faketest.WriteJSON(w, http.StatusOK, slices.DeleteFunc(bulk, isDelete))
}

var subnamePattern = regexp.MustCompile(`^(|(\*|[a-z0-9_-]{1,63})(\.[a-z0-9_-]{1,63})*)$`)

// check also rewrites the records in canonical form.
func (set *Set) check(minTTL int) problems {
	p := problems{}
	if len(set.Subname) > 178 || !subnamePattern.MatchString(set.Subname) {
		p["subname"] = []string{"Subname can only use (lowercase) a-z, 0-9, ., -, and _, and has at most 178 characters."}
	}
	if slices.Contains([]string{"SOA", "RRSIG", "NSEC3PARAM", "ALIAS"}, set.Type) {
		p["type"] = []string{"You cannot tinker with the " + set.Type + " RR set."}
	}
	switch {
	case set.Records == nil:
		p["records"] = []string{"This field may not be null."}
	case len(set.Records) == 0:
	case set.TTL < minTTL:
		p["ttl"] = []string{fmt.Sprintf("Ensure this value is greater than or equal to %d.", minTTL)}
	case set.TTL > 86400:
		p["ttl"] = []string{"Ensure this value is less than or equal to 86400."}
	case len(set.Records) > 4091 || len(strings.Join(set.Records, `","`)) > 64000:
		p["records"] = []string{"Total length of RRset exceeds limit."}
	case set.Type == "CNAME" && len(set.Records) > 1:
		p["records"] = []string{"CNAME RRset cannot have multiple records."}
	}
	for i, value := range set.Records {
		// With no origin, a host name needs its final dot.
		rr, ok := dns.NewZoneParser(strings.NewReader(". 0 IN "+set.Type+" "+value+"\n"), "", "").Next()
		if !ok || set.Type == "TXT" && !strings.HasPrefix(value, `"`) {
			p["records"] = append(p["records"], "Record syntax malformed: "+value)
			continue
		}
		set.Records[i] = strings.TrimPrefix(rr.String(), rr.Header().String())
	}
	return p
}
