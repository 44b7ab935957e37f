package azure_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure"
	"github.com/skein-project/skein/internal/azure/armtest"
	"github.com/skein-project/skein/internal/testenv"
)

const westTag = `{"location": "westeurope", "tags": {"skein-owner": "west/infra/net"}}`

func inside(id string) string { return "owner: {name: '', armId: " + id + "}" }

// forgetAncestor makes a claim like one that was stored before claims had an ancestor.
func (s *story) forgetAncestor(res *v1alpha1.AzureResource) {
	s.Helper()
	testenv.Must(s, s.cluster.Status().Patch(s.Context(), res, client.RawPatch(types.MergePatchType, []byte(`{"status": {"claim": {"ancestor": null}}}`))))
}

// Once a network is taken over, its former cluster neither writes, remakes nor deletes the subnets.
func storyTakeover(s *story) {
	id := s.group + networks + "net"
	s.makeGroup()
	s.ready(s.make("net", networkSpec))
	drifts, vanishes := s.make("drifts", subnetSpec, inside(id)), s.make("vanishes", subnetSpec, inside(id))
	deleted, old := s.make("deleted", subnetSpec), s.make("old", subnetSpec)
	s.ready(drifts, vanishes, deleted, old)
	s.forgetAncestor(old)

	s.azure.Edit(id, westTag)
	s.azure.Edit(drifts.Status.ID, `{"properties": {"addressPrefix": "10.0.9.0/24"}}`)
	s.azure.Remove(vanishes.Status.ID)
	for _, res := range []*v1alpha1.AzureResource{drifts, vanishes} {
		s.await(res, "Held", "another cluster has taken over")
		s.mustRest(res.Status.ID, 1)
	}
	for _, res := range []*v1alpha1.AzureResource{deleted, old} {
		if s.remove(res); s.azure.Count(http.MethodDelete, res.Status.ID) != 0 {
			s.Errorf("%s was deleted from under its new owner", res.Name)
		}
	}
	s.edit(drifts, "adopt: true, adoptFrom: west/infra/net")
	s.awaitField(drifts.Status.ID, "properties.addressPrefix", "10.0.1.0/24")
}

// A subnet can be made in another cluster's network, but one that is there is not adopted by accident.
func storyGuest(s *story) {
	id := s.group + networks + "net"
	s.azure.Edit(s.group, `{"location": "westeurope"}`)
	s.azure.Edit(id, westTag)
	s.azure.Edit(id+"/subnets/theirs", `{"properties": {"addressPrefix": "10.0.2.0/24"}}`)
	s.azure.Inject(armtest.Fault{Method: http.MethodGet, ID: id, Status: 503, Code: "ServiceUnavailable"})
	theirs := s.make("theirs", subnetSpec, inside(id), "adopt: true")
	s.await(theirs, "Held", `"west/infra/net"`)
	s.mustRest(theirs.Status.ID, 0)
	s.edit(theirs, "adoptFrom: west/infra/net")
	mine, old := s.make("mine", subnetSpec, inside(id)), s.make("old", subnetSpec, inside(id))
	s.ready(theirs, mine, old)

	reads := s.azure.Count(http.MethodGet, id)
	if s.mustRest(mine.Status.ID, 1); s.azure.Count(http.MethodGet, id) != reads {
		s.Error("the network is read though nothing is written")
	}
	s.forgetAncestor(old)
	for _, res := range []*v1alpha1.AzureResource{mine, old} {
		s.azure.Edit(res.Status.ID, `{"properties": {"addressPrefix": "10.0.9.0/24"}}`)
		s.awaitField(res.Status.ID, "properties.addressPrefix", "10.0.1.0/24")
		if s.remove(res); s.azure.Resource(res.Status.ID) != nil {
			s.Errorf("%s outlived its object", res.Name)
		}
	}

	s.azure.Inject(armtest.Fault{Method: http.MethodGet, ID: id, Status: 403, Code: "AuthorizationFailed", Times: -1})
	s.ready(s.make("narrow", subnetSpec, inside(id)))
}

// An extension resource goes with what it extends, even after the object of that has gone.
func storyExtension(s *story) {
	s.makeGroup()
	ip := s.make("ip", addressSpec, "policy: DetachOnDelete")
	role := s.make("role", "type: Microsoft.Authorization/roleAssignments, owner: {name: ip}, azureName: "+armtest.Tenant)
	s.ready(ip, role)
	s.remove(ip)
	s.azure.Edit(ip.Status.ID, westTag)
	if s.remove(role); s.azure.Resource(role.Status.ID) == nil {
		s.Error("the role assignment was deleted from under its new owner")
	}
}

// Where no tag can tell whose a subnet is, one of two clusters gives way.
func TestTwoClustersDoNotFightForEver(t *testing.T) {
	eastCluster, westCluster := testenv.NewCluster(t), testenv.NewCluster(t)
	// East reads only when it is asked to, so the test sets the turns.
	runWithChartRole(t, eastCluster, azure.Options{Interval: 10_000 * time.Hour, Pace: 100})
	runWithChartRole(t, westCluster, azure.Options{Interval: 200 * time.Millisecond, Pace: 100})
	both := func(t *testing.T, name string) (*story, *story) {
		east := newStory(t, eastCluster, name)
		west := *east
		west.cluster = westCluster
		west.join()
		return east, &west
	}

	t.Run("a change of the spec resumes", func(t *testing.T) {
		east, west := both(t, "resumes")
		ours, theirs := contest(east, west)
		west.edit(theirs, "policy: Observe")
		west.ready(theirs)
		east.edit(ours, "adopt: false")
		east.ready(ours)
		east.awaitField(ours.Status.ID, "properties.addressPrefix", eastPrefix)
	})
	t.Run("the one that gave way deletes nothing", func(t *testing.T) {
		east, west := both(t, "leaves")
		ours, theirs := contest(east, west)
		if east.remove(ours); east.azure.Count(http.MethodDelete, theirs.Status.ID) != 0 {
			t.Error("the subnet was deleted from under the cluster that manages it")
		}
	})
}

const eastPrefix, westPrefix = "10.0.1.0/24", "10.0.2.0/24"

// contest has two clusters adopt one subnet, and returns their objects once east has given way.
func contest(east, west *story) (ours, theirs *v1alpha1.AzureResource) {
	network := east.group + networks + "net"
	id := network + "/subnets/sub"
	east.azure.Edit(east.group, `{"location": "westeurope"}`)
	east.azure.Edit(network, `{"location": "westeurope", "properties": {"subnets": [{"name": "sub"}]}}`)

	ours = east.make("sub", subnetSpec, inside(network), "adopt: true")
	east.ready(ours)
	theirs = west.make("sub", subnetSpec, inside(network), "adopt: true, body: {properties: {addressPrefix: "+westPrefix+"}}")
	west.ready(theirs)
	for turn := range 3 {
		west.edit(theirs, "policy: Observe") // so that east's repair is over before west undoes it
		west.ready(theirs)
		east.refresh(ours, fmt.Sprint(turn))
		east.ready(ours)
		east.awaitField(id, "properties.addressPrefix", eastPrefix)
		west.edit(theirs, "policy: Manage")
		west.ready(theirs)
		west.awaitField(id, "properties.addressPrefix", westPrefix)
	}
	east.refresh(ours, "again")
	east.await(ours, "Contested", "properties.addressPrefix")
	east.mustRest(id, 8)
	west.ready(theirs)
	return ours, theirs
}
