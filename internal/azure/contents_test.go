package azure_test

import (
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/armtest"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/testenv"
)

// mustBeWhole checks that no object is being deleted, and that nothing in Azure has been.
func (s *story) mustBeWhole(objects ...*v1alpha1.AzureResource) {
	s.Helper()
	for _, res := range objects {
		testenv.Must(s, s.cluster.Get(s.Context(), client.ObjectKeyFromObject(res), res))
		if !res.DeletionTimestamp.IsZero() || s.azure.Count(http.MethodDelete, res.Status.ID) != 0 {
			s.Errorf("%s was deleted, though its group has to stay", res.Name)
		}
	}
}

// A group that has to stay loses nothing, whatever keeps it.
func storyBlocked(s *story) {
	rg, ip, network := s.makeGroup(), s.make("ip", addressSpec), s.make("net", networkSpec)
	subnet, kept := s.make("sub", subnetSpec, "policy: DetachOnDelete"), s.make("kept", addressSpec, "policy: DetachOnDelete")
	lodger := s.make("lodger", addressSpec, inside(s.group))
	s.ready(ip, network, subnet, kept, lodger)
	stranger := s.group + addresses + "a-stranger"
	s.azure.Edit(stranger, `{"location": "westeurope"}`)

	s.delete(rg)
	s.await(rg, "InUse", "blocked/lodger")
	s.remove(lodger)
	s.await(rg, "InUse", stranger)
	s.azure.Remove(stranger)
	s.await(rg, "InUse", kept.Status.ID)
	s.edit(kept, "policy: Manage")
	s.await(rg, "InUse", subnet.Status.ID)
	s.remove(subnet)
	s.refresh(rg, "now")
	s.await(rg, "InUse", subnet.Status.ID)
	s.mustBeWhole(ip, network, kept)

	s.azure.Remove(subnet.Status.ID)
	if s.cluster.AwaitGone(s, rg); s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}

// What Azure made for a child does not keep that child from being deleted.
func storyImplicit(s *story) {
	rg := s.makeGroup()
	vm := s.make("vm", "type: Microsoft.Compute/virtualMachines, owner: {name: rg}, body: {location: westeurope}")
	s.ready(vm)
	disk := s.group + "/providers/Microsoft.Compute/disks/os"
	machine, _ := body.Parse(s.azure.Resource(vm.Status.ID))
	s.azure.Edit(disk, `{"location": "westeurope", "managedBy": "`+vm.Status.ID+`", "tags": `+machine.Text("tags")+`}`)
	s.azure.Edit(s.group+"/providers/Any.Other/things/of-the-disk", `{"managedBy": "`+disk+`"}`)

	s.delete(rg)
	s.cluster.AwaitGone(s, vm)
	s.azure.Remove(s.group + "/providers/Any.Other/things/of-the-disk")
	s.await(rg, "InUse", disk) // which did not go after all
	s.azure.Remove(disk)
	s.cluster.AwaitGone(s, rg)
}

// Deleting every object at once, the group first, ends with nothing left.
func storyTogether(s *story) {
	all := []*v1alpha1.AzureResource{s.makeGroup(), s.make("net", networkSpec), s.make("sub", subnetSpec)}
	s.ready(all...)
	all = append(all, s.make("lodger", addressSpec, inside(s.group)), s.make("watcher", networkSpec, "azureName: net, policy: Observe"))
	s.ready(all...)
	for _, res := range all {
		testenv.Must(s, client.IgnoreNotFound(s.cluster.Delete(s.Context(), res)))
	}
	for _, res := range all {
		s.cluster.AwaitGone(s, res)
	}
	if s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}

// A resource that was detached, and has been adopted again, keeps nothing.
func storyReadopted(s *story) {
	rg, network := s.makeGroup(), s.make("net", networkSpec)
	readopt := func(name string) *v1alpha1.AzureResource {
		subnet := s.make(name, subnetSpec, "policy: DetachOnDelete")
		s.ready(subnet)
		s.remove(subnet)
		subnet = s.make(name, subnetSpec, "adopt: true")
		s.ready(subnet)
		return subnet
	}
	first, second := readopt("first"), readopt("second")
	s.remove(first)
	s.cluster.AwaitObject(s, network, func() bool {
		return len(network.Status.Detached) == 1 && network.Status.Detached[0].ID == second.Status.ID
	})
	if s.remove(rg); s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}

// A detached subnet keeps a network whose object is too new to have heard of it. One in the body does not.
func storyForgotten(s *story) {
	const declares = "body: {location: westeurope, properties: {subnets: [{name: declared}]}}"
	s.makeGroup()
	network, subnet := s.make("net", networkSpec, declares, "policy: DetachOnDelete"), s.make("sub", subnetSpec, "policy: DetachOnDelete")
	s.ready(network, subnet)
	s.remove(subnet)
	s.remove(network)

	network = s.make("net", networkSpec, declares)
	s.ready(network)
	s.delete(network)
	s.await(network, "InUse", subnet.Status.ID)
	s.azure.Remove(subnet.Status.ID)
	if s.cluster.AwaitGone(s, network); s.azure.Resource(network.Status.ID) != nil {
		s.Error("the network outlived its object")
	}
}

// What another cluster made inside a parent keeps the parent, its group, and their other children.
func storyShared(s *story) {
	const serverSpec = "type: Microsoft.Sql/servers, owner: {name: rg}, body: {location: westeurope}"
	rg, network, subnet := s.makeGroup(), s.make("net", networkSpec), s.make("sub", subnetSpec)
	first, second, narrow := s.make("first", serverSpec), s.make("second", serverSpec), s.make("narrow", serverSpec)
	ours := s.make("ours", "type: Microsoft.Sql/servers/databases, owner: {name: first}, body: {location: westeurope}")
	s.ready(network, subnet, first, second, narrow, ours)
	for _, server := range []*v1alpha1.AzureResource{first, second} {
		s.azure.Edit(server.Status.ID+"/databases/master", `{"location": "westeurope"}`) // Azure's own
		s.azure.Edit(server.Status.ID+"/databases/theirs", westTag)
	}
	s.azure.Edit(network.Status.ID+"/subnets/theirs", `{"properties": {"addressPrefix": "10.0.5.0/24"}}`)

	lift := s.azure.Inject(armtest.Fault{Method: http.MethodGet, ID: s.group + "/resources", Status: 403, Code: "AuthorizationFailed", Times: -1})
	s.remove(narrow) // a role that cannot list the group is enough
	lift()

	s.delete(first)
	s.await(first, "InUse", "first/databases/theirs")
	s.mustBeWhole(ours)
	s.azure.Remove(first.Status.ID + "/databases/theirs")
	s.cluster.AwaitGone(s, first)

	s.delete(rg)
	s.await(rg, "InUse", "subnets/theirs")
	s.azure.Remove(network.Status.ID + "/subnets/theirs")
	s.await(rg, "InUse", "second/databases/theirs")
	s.mustBeWhole(network, subnet, second)
	s.azure.Remove(second.Status.ID + "/databases/theirs")
	if s.cluster.AwaitGone(s, rg); s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}

// A detached child that no read lists keeps its parent too.
func storyUnlisted(s *story) {
	s.makeGroup()
	zone := s.make("example.test", "type: Microsoft.Network/dnsZones, owner: {name: rg}, body: {location: global}")
	record := s.make("www", "type: Microsoft.Network/dnsZones/A, owner: {name: example.test}, policy: DetachOnDelete")
	s.ready(record)
	s.remove(record)
	s.delete(zone)
	s.await(zone, "InUse", record.Status.ID)
	s.azure.Remove(record.Status.ID)
	s.cluster.AwaitGone(s, zone)
}
