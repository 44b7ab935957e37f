package plan

import (
	"maps"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Orders is all that one worker must do. Each map is keyed by object name.
type Orders struct {
	Slices   map[string]v1alpha1.WorkerSliceConfigSpec
	Gateways map[string]v1alpha1.WorkerSliceGatewaySpec
	Imports  map[string]v1alpha1.WorkerServiceImportSpec
}

// Orders returns a cluster's orders. It gets none, not even empty ones, until
// it is in the system slice: empty orders would make it drop what it has.
func (p Project) Orders(cluster string, exports []Export) (Orders, bool) {
	system := p.Status.SystemBlocks.Held
	if len(system[cluster]) == 0 {
		return Orders{}, false
	}
	orders := Orders{
		Slices:   map[string]v1alpha1.WorkerSliceConfigSpec{},
		Gateways: map[string]v1alpha1.WorkerSliceGatewaySpec{},
		Imports:  map[string]v1alpha1.WorkerServiceImportSpec{},
	}
	orders.Slices[v1alpha1.SystemSlice] = sliceOrder(cluster, p.subnet(v1alpha1.SystemSlice).String(), system)
	for name, peer := range p.Clusters {
		if name != cluster && len(system[name]) > 0 {
			orders.Gateways[name] = v1alpha1.WorkerSliceGatewaySpec{Gateways: peer.Status.Gateways}
		}
	}
	for _, s := range p.Slices {
		if len(s.Status.Blocks.Held[cluster]) > 0 {
			order := sliceOrder(cluster, s.Status.Subnet, s.Status.Blocks.Held)
			order.Namespaces = namespacesIn(s, cluster)
			orders.Slices[s.Name] = order
		}
	}

	byService := map[string][]Export{}
	for _, e := range exports {
		if _, member := orders.Slices[string(e.SliceName)]; member && p.CheckExport(e) == nil {
			name := v1alpha1.ServiceObjectName(string(e.ServiceNamespace), string(e.ServiceName))
			byService[name] = append(byService[name], e)
		}
	}
	for name, exports := range byService {
		orders.Imports[name] = merge(exports)
	}
	return orders, true
}

func sliceOrder(cluster, subnet string, blocks map[string][]string) v1alpha1.WorkerSliceConfigSpec {
	peers := maps.Clone(blocks)
	delete(peers, cluster)
	return v1alpha1.WorkerSliceConfigSpec{SliceSubnet: subnet, Blocks: blocks[cluster], Peers: peers}
}
