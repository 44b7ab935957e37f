package route53test

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

func pageSize(r *http.Request, most int) int {
	if n, err := strconv.Atoi(r.FormValue("maxitems")); err == nil && n > 0 {
		return min(n, most)
	}
	return most
}

func getZone(w http.ResponseWriter, _ *http.Request, z *zone) {
	reply(w, http.StatusOK, "GetHostedZoneResponse", struct{ HostedZone *zone }{z})
}

func (s *Server) listZones(w http.ResponseWriter, r *http.Request) {
	order := func(a, b *zone) int {
		return cmp.Or(cmp.Compare(reversed(a.Name), reversed(b.Name)), cmp.Compare(a.ID, b.ID))
	}
	from := &zone{Name: canonicalName(r.FormValue("dnsname")), ID: "/hostedzone/" + r.FormValue("hostedzoneid")}
	zones := slices.DeleteFunc(slices.Clone(s.zones), func(z *zone) bool { return z.sets == nil || order(z, from) < 0 })
	slices.SortFunc(zones, order)
	page := struct {
		Zones       []*zone `xml:"HostedZones>HostedZone"`
		IsTruncated bool
		NextName    string `xml:"NextDNSName,omitempty"`
		NextID      string `xml:"NextHostedZoneId,omitempty"`
		MaxItems    int
	}{Zones: zones, MaxItems: pageSize(r, 100)}
	if n := page.MaxItems; len(zones) > n {
		page.Zones, page.IsTruncated, page.NextName, page.NextID = zones[:n], true, zones[n].Name, zones[n].ID[len("/hostedzone/"):]
	}
	reply(w, http.StatusOK, "ListHostedZonesByNameResponse", page)
}

func listSets(w http.ResponseWriter, r *http.Request, z *zone) {
	keys := slices.SortedFunc(maps.Keys(z.sets), setKey.compare)
	if name := r.FormValue("name"); name != "" {
		i, _ := slices.BinarySearchFunc(keys, setKey{reversed(canonicalName(name)), r.FormValue("type"), r.FormValue("identifier")}, setKey.compare)
		keys = keys[i:]
	}
	page := struct {
		Sets        []set `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated bool
		NextName    string `xml:"NextRecordName,omitempty"`
		NextType    string `xml:"NextRecordType,omitempty"`
		NextID      string `xml:"NextRecordIdentifier,omitempty"`
		MaxItems    int
	}{MaxItems: pageSize(r, 300)}
	for _, key := range keys {
		next := z.sets[key]
		if len(page.Sets) == page.MaxItems {
			page.IsTruncated, page.NextName, page.NextType, page.NextID = true, next.Name, next.Type, next.SetIdentifier
			break
		}
		page.Sets = append(page.Sets, next)
	}
	reply(w, http.StatusOK, "ListResourceRecordSetsResponse", page)
}
