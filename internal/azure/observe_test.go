package azure_test

import "slices"

// Observe names what adoption would remove.
func storyPreview(s *story) {
	s.ready(s.makeGroup())
	id := s.group + addresses + "ip"
	s.azure.Edit(id, `{"location": "westeurope", "zones": ["1"], "tags": {"team": "shop", "cost": "7", "skein-owner": "them"}, "properties": {"dnsSettings": {"domainNameLabel": "shop"}}}`)
	ip := s.make("ip", addressSpec, "policy: Observe")
	s.ready(ip)
	want := []string{
		"sku.name", "sku.tier", "tags.cost", "zones", "properties.ddosSettings.protectionMode",
		"properties.dnsSettings.domainNameLabel", "properties.idleTimeoutInMinutes", "properties.publicIPAddressVersion",
	}
	if !slices.Equal(ip.Status.WouldRemove, want) {
		s.Errorf("adoption would remove %q, want %q", ip.Status.WouldRemove, want)
	}
	s.edit(ip, "policy: Manage, adoptFrom: them")
	s.cluster.AwaitObject(s, ip, func() bool { return ip.Status.Signature != "" && ip.Status.WouldRemove == nil })
	s.awaitField(id, "properties.dnsSettings", "")
}
