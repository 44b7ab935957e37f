package cloudflaretest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
)

// Record is one value, as the API shows it.
type Record struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Content  string          `json:"content"`
	Priority *int            `json:"priority,omitempty"`
	Data     map[string]any  `json:"data,omitempty"`
	TTL      int             `json:"ttl"`
	Proxied  bool            `json:"proxied"`
	Comment  string          `json:"comment"`
	Tags     []string        `json:"tags"`
	Settings map[string]bool `json:"settings"`
}

type batchRequest struct {
	Deletes []Record          `json:"deletes"`
	Patches []json.RawMessage `json:"patches"`
	Posts   []json.RawMessage `json:"posts"`
}

func (s *Server) batch(w http.ResponseWriter, r *http.Request, z *Zone) {
	var request batchRequest
	switch err := faketest.ReadJSON(r, &request); {
	case z.ReadOnly:
		fail(w, http.StatusForbidden, &apiError{Code: 10000, Message: "Authentication error"})
	case err != nil || r.Header.Get("Content-Type") != "application/json":
		fail(w, http.StatusBadRequest, badBody)
	case len(request.Deletes)+len(request.Patches)+len(request.Posts) > z.Plan.Batch:
		fail(w, http.StatusBadRequest, &apiError{Code: 1004, Message: fmt.Sprintf("A batch may have %d operations.", z.Plan.Batch)})
	default:
		draft := *z
		draft.Records = slices.Clone(z.Records)
		if result, err := s.transact(&draft, request); err != nil {
			fail(w, http.StatusBadRequest, err)
		} else {
			*z = draft
			succeed(w, result, nil)
		}
	}
}

var (
	badBody  = &apiError{Code: 9207, Message: "Request body is invalid."}
	noRecord = &apiError{Code: 81044, Message: "Record does not exist."}
)

// transact stops at the first error.
func (s *Server) transact(z *Zone, request batchRequest) (map[string][]Record, *apiError) {
	result := map[string][]Record{}
	take := func(id string) (r Record, ok bool) {
		i := slices.IndexFunc(z.Records, func(r Record) bool { return r.ID == id })
		if i >= 0 {
			r = z.Records[i]
			z.Records = slices.Delete(z.Records, i, i+1)
		}
		return r, i >= 0
	}
	put := func(list string, r Record, fields json.RawMessage) *apiError {
		r.Data, r.Priority, r.Tags = nil, nil, slices.Clone(r.Tags) // decoding must not write through to the zone
		decoder := json.NewDecoder(bytes.NewReader(fields))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&r) != nil {
			return badBody
		}
		if err := z.add(r); err != nil {
			return err
		}
		result[list] = append(result[list], z.Records[len(z.Records)-1])
		return nil
	}
	for _, target := range request.Deletes {
		r, ok := take(target.ID)
		if !ok {
			return nil, noRecord
		}
		result["deletes"] = append(result["deletes"], r)
	}
	for _, fields := range request.Patches {
		var target Record
		if json.Unmarshal(fields, &target) != nil {
			return nil, badBody
		}
		r, ok := take(target.ID)
		if !ok {
			return nil, noRecord
		}
		if err := put("patches", r, fields); err != nil {
			return nil, err
		}
	}
	for _, fields := range request.Posts {
		if err := put("posts", Record{ID: s.newID(), TTL: 1}, fields); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (z *Zone) add(r Record) *apiError {
	if r.Name != z.Name && !strings.HasSuffix(r.Name, "."+z.Name) {
		r.Name += "." + z.Name
	}
	if r.Proxied {
		r.TTL = 1
	}
	if why := r.check(z.Plan); why != nil {
		return &apiError{Code: 1004, Message: "DNS Validation Error", Chain: []apiError{*why}}
	}
	isHost := func(r *Record) bool { return r.Type == "A" || r.Type == "AAAA" || r.Type == "CNAME" }
	for i := range z.Records {
		switch other := &z.Records[i]; {
		case other.Name != r.Name:
		case other.Type == r.Type && other.Content == r.Content && (r.Priority == nil || *other.Priority == *r.Priority):
			return &apiError{Code: 81058, Message: "An identical record already exists."}
		case isHost(other) && isHost(&r) && (other.Type == "CNAME" || r.Type == "CNAME"):
			return &apiError{Code: 81053, Message: "An A, AAAA, or CNAME record with that host already exists."}
		}
	}
	if len(z.Records) >= z.Plan.Records {
		return &apiError{Code: 81045, Message: "Record quota exceeded."}
	}
	z.Records = append(z.Records, r)
	return nil
}

// check also derives the content of the types that are written as data.
func (r *Record) check(plan Plan) *apiError {
	d, valid := r.Data, true
	switch r.Type {
	case "A", "AAAA":
		address, err := netip.ParseAddr(r.Content)
		if err != nil || address.Is4() != (r.Type == "A") {
			return &apiError{Code: 9005, Message: "Content for " + r.Type + " record must be a valid address."}
		}
	case "CNAME", "NS", "PTR", "MX":
		_, valid = dns.IsDomainName(r.Content)
		valid = valid && (r.Type == "MX") == (r.Priority != nil) && (r.Content == "." || !strings.HasSuffix(r.Content, "."))
	case "TXT":
		valid = strings.HasPrefix(r.Content, `"`) && parses("TXT", r.Content)
	case "SRV":
		r.Content = fmt.Sprintf("%v %v %v", d["weight"], d["port"], d["target"])
		priority, ok := d["priority"].(float64)
		r.Priority, valid = new(int(priority)), ok && parses("SRV", "0 "+r.Content)
	case "CAA":
		r.Content = fmt.Sprintf(`%v %v "%v"`, d["flags"], d["tag"], d["value"])
		valid = len(d) == 3 && parses("CAA", r.Content)
	case "HTTPS", "SVCB":
		r.Content = fmt.Sprintf("%v %v %v", d["priority"], d["target"], d["value"])
		valid = len(d) == 3 && parses(r.Type, r.Content)
	default:
		valid = false
	}
	switch {
	case !valid:
		return &apiError{Code: 9007, Message: "Content for " + r.Type + " record is invalid."}
	case r.Proxied && r.Type != "A" && r.Type != "AAAA" && r.Type != "CNAME":
		return &apiError{Code: 9004, Message: "This record type cannot be proxied."}
	case r.TTL != 1 && (r.TTL < plan.MinTTL || r.TTL > 86400):
		return &apiError{Code: 9021, Message: fmt.Sprintf("TTL must be between %d and 86400 seconds, or 1 for Automatic.", plan.MinTTL)}
	case utf8.RuneCountInString(r.Comment) > plan.Comment:
		return &apiError{Code: 9313, Message: fmt.Sprintf("DNS record comment exceeds the maximum length of %d characters.", plan.Comment)}
	case len(r.Tags) > plan.Tags:
		return &apiError{Code: 9300, Message: fmt.Sprintf("DNS record has %d tags, exceeding the quota of %d.", len(r.Tags), plan.Tags)}
	}
	return nil
}

func parses(recordType, value string) bool {
	_, err := dns.NewRR(". " + recordType + " " + value)
	return err == nil
}
