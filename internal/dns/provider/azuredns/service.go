package azuredns

// service is what differs between public and private zones.
type service struct {
	kind, role               string
	resourceType, version    string
	listPath, pageSize       string
	writesPerMinute, maxSets int
	types                    []string
	// body returns what to PUT.
	body func(properties) any
}

var public = service{
	kind: "public", role: "DNS Zone Contributor",
	resourceType: "dnsZones", version: "2018-05-01",
	listPath: "recordsets", pageSize: "1000",
	writesPerMinute: 200, maxSets: 10000,
	types: []string{"A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SRV", "TXT"},
	body:  func(p properties) any { return map[string]properties{"properties": p} },
}

var private = service{
	kind: "private", role: "Private DNS Zone Contributor",
	resourceType: "privateDnsZones", version: "2024-06-01",
	listPath: "ALL", pageSize: "100",
	writesPerMinute: 60, maxSets: 25000,
	types: []string{"A", "AAAA", "CNAME", "MX", "PTR", "SRV", "TXT"},
	body:  func(p properties) any { return map[string]privateProperties{"properties": privateProperties(p)} },
}

// recordSet is a set as either service lists it: JSON names match in any case.
type recordSet struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Type       string     `json:"type"`
	Etag       string     `json:"etag"`
	Properties properties `json:"properties"`
}

type properties struct {
	TTL            uint32            `json:"TTL"`
	Metadata       map[string]string `json:"metadata,omitempty"`
	Target         resource          `json:"targetResource,omitzero"`
	AutoRegistered bool              `json:"isAutoRegistered,omitzero"`
	A              []aRecord         `json:"ARecords,omitempty"`
	AAAA           []aaaaRecord      `json:"AAAARecords,omitempty"`
	CAA            []caaRecord       `json:"caaRecords,omitempty"`
	CNAME          *cnameRecord      `json:"CNAMERecord,omitempty"`
	MX             []mxRecord        `json:"MXRecords,omitempty"`
	NS             []nsRecord        `json:"NSRecords,omitempty"`
	PTR            []ptrRecord       `json:"PTRRecords,omitempty"`
	SOA            *soaRecord        `json:"SOARecord,omitempty"`
	SRV            []srvRecord       `json:"SRVRecords,omitempty"`
	TXT            []txtRecord       `json:"TXTRecords,omitempty"`
}

type privateProperties struct {
	TTL            uint32            `json:"ttl"`
	Metadata       map[string]string `json:"metadata,omitempty"`
	Target         resource          `json:"-"`
	AutoRegistered bool              `json:"-"`
	A              []aRecord         `json:"aRecords,omitempty"`
	AAAA           []aaaaRecord      `json:"aaaaRecords,omitempty"`
	CAA            []caaRecord       `json:"-"`
	CNAME          *cnameRecord      `json:"cnameRecord,omitempty"`
	MX             []mxRecord        `json:"mxRecords,omitempty"`
	NS             []nsRecord        `json:"-"`
	PTR            []ptrRecord       `json:"ptrRecords,omitempty"`
	SOA            *soaRecord        `json:"-"`
	SRV            []srvRecord       `json:"srvRecords,omitempty"`
	TXT            []txtRecord       `json:"txtRecords,omitempty"`
}

type resource struct {
	ID string `json:"id"`
}
