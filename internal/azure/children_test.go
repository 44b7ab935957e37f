package azure_test

import (
	"net/http"

	"github.com/skein-project/skein/api/v1alpha1"
)

// The test's API server has no garbage collector, so these stories check owner references, and delete what it would.

// block deletes a group that has to stay, and returns what keeps it.
func (s *story) block(rg *v1alpha1.AzureResource) (stranger string) {
	s.Helper()
	stranger = s.group + addresses + "stranger"
	s.azure.Edit(stranger, `{"location": "westeurope"}`)
	s.delete(rg)
	s.await(rg, "InUse", stranger)
	return stranger
}

// deleteAndHold deletes objects from the top down, and waits until each is held back.
func (s *story) deleteAndHold(objects ...*v1alpha1.AzureResource) {
	s.Helper()
	for _, res := range objects {
		s.delete(res)
		s.await(res, "WaitingForOwner", "remove this object's spec.owner")
	}
}

// Giving up on a group orphans its children, which can be deleted, or have an owner again.
func storyGivenUp(s *story) {
	rg, ip, storage := s.makeGroup(), s.make("ip", addressSpec), s.make("store", storageSpec)
	s.ready(ip, storage)
	s.block(rg)
	s.edit(rg, "policy: DetachOnDelete")
	s.cluster.AwaitGone(s, rg)
	for _, res := range []*v1alpha1.AzureResource{ip, storage} {
		if s.await(res, "WaitingForOwner", "no AzureResource rg"); len(res.OwnerReferences) > 0 {
			s.Errorf("%s is left to the garbage collector", res.Name)
		}
	}
	s.mustBeWhole(ip, storage)

	if s.remove(ip); s.azure.Resource(ip.Status.ID) != nil {
		s.Error("a resource outlived its object")
	}
	rg = s.makeGroup()
	if s.ready(storage); len(storage.OwnerReferences) != 1 || storage.OwnerReferences[0].UID != rg.UID {
		s.Errorf("the orphan's owners are %v", storage.OwnerReferences)
	}
}

// Children that are deleted with a group that has to stay wait for it, unless they are told not to.
func storyForeground(s *story) {
	rg, ip, network, subnet := s.makeGroup(), s.make("ip", addressSpec), s.make("net", networkSpec), s.make("sub", subnetSpec)
	s.ready(ip, network, subnet)
	stranger := s.block(rg)
	s.deleteAndHold(ip, network, subnet)

	s.edit(ip, "owner: null")
	s.cluster.AwaitGone(s, ip)
	if s.azure.Resource(ip.Status.ID) != nil || s.azure.Count(http.MethodDelete, "") != 1 {
		s.Error("the address, and nothing else, should have been deleted")
	}
	s.azure.Remove(stranger)
	if s.cluster.AwaitGone(s, rg); s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}

// Giving up lets go of the children that are being deleted too, at any depth and whatever is between.
func storyForegroundGivenUp(s *story) {
	rg, storage := s.makeGroup(), s.make("store", storageSpec)
	network := s.make("net", networkSpec, "policy: DetachOnDelete")
	subnet, live := s.make("sub", subnetSpec), s.make("live", subnetSpec)
	s.ready(storage, network, subnet, live)
	s.delete(rg)
	s.await(rg, "InUse", network.Status.ID)
	s.deleteAndHold(storage, network, subnet)

	s.edit(rg, "policy: DetachOnDelete")
	for _, res := range []*v1alpha1.AzureResource{rg, storage, network, subnet} {
		s.cluster.AwaitGone(s, res)
	}
	if s.mustBeWhole(live); len(live.OwnerReferences) > 0 || s.azure.Count(http.MethodDelete, "") != 0 {
		s.Errorf("there were %d DELETEs, and the last subnet's owners are %v", s.azure.Count(http.MethodDelete, ""), live.OwnerReferences)
	}
}

// While a group has to stay, a delete that was under way ends, the other children are managed, and no new one is made.
func storyKept(s *story) {
	rg, ip, early := s.makeGroup(), s.make("ip", addressSpec), s.make("early", addressSpec)
	s.ready(ip, early)
	release := s.azure.Hold(early.Status.ID)
	s.delete(early)
	s.await(early, "Deleting", "")
	stranger := s.block(rg)
	release()
	s.cluster.AwaitGone(s, early)

	s.edit(ip, "body: {tags: {team: new}}")
	s.ready(ip)
	s.azure.Edit(ip.Status.ID, `{"tags": {"team": "other"}}`)
	s.awaitField(ip.Status.ID, "tags.team", "new")
	s.await(s.make("late", addressSpec), "WaitingForOwner", "")

	s.azure.Remove(stranger)
	if s.cluster.AwaitGone(s, rg); s.azure.Resource(s.group) != nil {
		s.Error("the group outlived its object")
	}
}
