//go:build bench && linux

package bench

import (
	"fmt"
	"net/netip"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// All clusters share one slice, which has the name of its namespace. Cluster c has
// 10.c.0.0/16 of it, and 100.64.c.0/24 of the system slice. The node's own is cluster 0.
const shop = "shop"

// shopAddress returns the nth address of a cluster's block.
func shopAddress(cluster, nth int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(cluster), byte(nth >> 8), byte(nth)})
}

// order writes what a worker's operator would.
func (n *nodeRig) order(t *testing.T, peers []*simulatedPeer) {
	system := func(name string) metav1.ObjectMeta { return testenv.Named(v1alpha1.SystemNamespace, name) }
	n.MustCreate(t, &corev1.Namespace{ObjectMeta: testenv.Named("", shop)}, &corev1.Node{
		ObjectMeta: testenv.Named("", nodeName),
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeAddress}}},
	})
	orders := &v1alpha1.WorkerOrders{ObjectMeta: system(v1alpha1.OrdersName), Spec: v1alpha1.WorkerOrdersSpec{
		HubID: "bench", Serial: 1, Project: "bench", Cluster: "own", Slices: []string{v1alpha1.SystemSlice, shop},
	}}
	systemSlice := &v1alpha1.WorkerSliceConfig{ObjectMeta: system(v1alpha1.SystemSlice), Spec: v1alpha1.WorkerSliceConfigSpec{
		SliceSubnet: "100.64.0.0/16", Blocks: []string{"100.64.0.0/24"}, Peers: map[string][]string{},
	}}
	shopSlice := &v1alpha1.WorkerSliceConfig{ObjectMeta: system(shop), Spec: v1alpha1.WorkerSliceConfigSpec{
		SliceSubnet: "10.0.0.0/8", Blocks: []string{"10.0.0.0/16"}, Peers: map[string][]string{}, Namespaces: []string{shop},
	}}
	for i, p := range peers {
		systemSlice.Spec.Peers[peerName(i+1)] = []string{fmt.Sprintf("100.64.%d.0/24", i+1)}
		shopSlice.Spec.Peers[peerName(i+1)] = []string{fmt.Sprintf("10.%d.0.0/16", i+1)}
		n.MustCreate(t, &v1alpha1.WorkerSliceGateway{ObjectMeta: system(peerName(i + 1)), Spec: v1alpha1.WorkerSliceGatewaySpec{Gateways: p.ends}})
	}

	imports := map[string][]string{}
	var clients errgroup.Group
	clients.SetLimit(8)
	for i := range n.imports {
		imp, endpoints := n.newImport(i)
		orders.Spec.Imports, n.endpoints = append(orders.Spec.Imports, imp.Name), append(n.endpoints, endpoints)
		imports[imp.Name] = []string{shopAddress(0, 1<<15+i).String() + "/32"}
		clients.Go(func() error { return n.Create(t.Context(), imp) })
		clients.Go(func() error { return n.Create(t.Context(), endpoints) })
	}
	testenv.Must(t, clients.Wait())

	var pieces []string
	for i := range n.pods/60 + 1 {
		pieces = append(pieces, shopAddress(0, 64*i).String()+"/26")
	}
	n.MustCreate(t, orders, systemSlice, shopSlice)
	orders.Status.GatewayNodes = []v1alpha1.GatewayNode{{Lane: 0, Node: nodeName}, {Lane: 1, Node: nodeName}}
	systemSlice.Status.Pieces.Held = map[string][]string{v1alpha1.WorkerHolder: {"100.64.0.0/29"}, v1alpha1.NodeHolder(nodeName): {"100.64.0.8/29"}}
	shopSlice.Status.Pieces.Held, shopSlice.Status.Imports.Held = map[string][]string{v1alpha1.NodeHolder(nodeName): pieces}, imports
	for _, obj := range []client.Object{orders, systemSlice, shopSlice} {
		testenv.Must(t, n.Status().Update(t.Context(), obj))
	}
}

func peerName(cluster int) string { return fmt.Sprint("peer-", cluster) }

// exporter returns the cluster that exports a service.
func (n *nodeRig) exporter(service int) int { return 1 + service%n.peers }

// newImport describes a service with one port and three endpoints.
func (n *nodeRig) newImport(i int) (*v1alpha1.WorkerServiceImport, *discoveryv1.EndpointSlice) {
	name, cluster := fmt.Sprint("service-", i), n.exporter(i)
	imp := &v1alpha1.WorkerServiceImport{
		ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, v1alpha1.ServiceObjectName(shop, name)),
		Spec: v1alpha1.WorkerServiceImportSpec{SourceClusters: []string{peerName(cluster)}, ServiceDefinition: v1alpha1.ServiceDefinition{
			SliceName: shop, ServiceNamespace: shop, ServiceName: name, Type: mcsv1beta1.ClusterSetIP,
			Ports: []mcsv1beta1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}},
		}},
	}
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: name + "-" + peerName(cluster), Labels: map[string]string{
			v1alpha1.LabelManagedBy: v1alpha1.ManagedBy, mcsv1beta1.LabelServiceName: name, mcsv1beta1.LabelSourceCluster: peerName(cluster),
		}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(8080))}},
	}
	for pod := range 3 {
		endpoints.Endpoints = append(endpoints.Endpoints, discoveryv1.Endpoint{
			Addresses:  []string{shopAddress(cluster, 1+i/n.peers*3+pod).String()},
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
		})
	}
	return imp, endpoints
}

// movedEndpoint returns a service's endpoints with one pod replaced, and the new pod's address, which no other has.
func (n *nodeRig) movedEndpoint(service int) (*discoveryv1.EndpointSlice, netip.Addr) {
	endpoints, address := n.endpoints[service], shopAddress(n.exporter(service), 200<<8+1+service)
	endpoints.Endpoints[0].Addresses = []string{address.String()}
	return endpoints, address
}

// createPods returns the UIDs of running pods.
func (n *nodeRig) createPods(t *testing.T) (uids []string) {
	for i := range n.pods {
		pod := &corev1.Pod{
			ObjectMeta: testenv.Named(shop, fmt.Sprint("pod-", i)),
			Spec:       corev1.PodSpec{NodeName: nodeName, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		n.MustCreate(t, pod)
		pod.Status.Phase = corev1.PodRunning
		testenv.Must(t, n.Status().Update(t.Context(), pod))
		uids = append(uids, string(pod.UID))
	}
	return uids
}
