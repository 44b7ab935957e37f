package dnsplan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// ask returns an integration's plan. It is sent every record, because one that goes elsewhere may be leaving it.
func ask(ctx context.Context, c *remote.Cluster, in *v1alpha1.DNSIntegration, records []v1alpha1.DNSRecord) (preview.Reply, error) {
	reply, err := call[preview.Reply](ctx, c, in, preview.Path, preview.Request{Records: records})
	if err != nil {
		return preview.Reply{}, err
	}
	for _, zone := range reply.Zones {
		sortChanges(zone.Changes)
	}
	return reply, nil
}

func sortChanges(changes []preview.Change) {
	slices.SortStableFunc(changes, func(a, b preview.Change) int {
		x, y := cmp.Or(a.New, a.Old), cmp.Or(b.New, b.Old)
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Type, y.Type), cmp.Compare(x.SetID, y.SetID))
	})
}

// call sends a request to an integration's pod.
func call[Reply, Request any](ctx context.Context, c *remote.Cluster, in *v1alpha1.DNSIntegration, path string, request Request) (reply Reply, err error) {
	pod, err := runningPod(ctx, c, in)
	if err != nil {
		return reply, err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	req.Header.Set("Content-Type", "application/json")
	switch body, err = c.CallPod(ctx, pod, preview.Port, req); {
	case errors.Is(err, context.DeadlineExceeded):
		return reply, fmt.Errorf("pod %s did not answer in time; it lists each zone afresh, so raise --timeout", pod.Name)
	case err != nil:
		return reply, fmt.Errorf("ask pod %s: %w", pod.Name, err)
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("read the answer of pod %s: %w", pod.Name, err)
	}
	return reply, nil
}

func listIntegrations(ctx context.Context, c *remote.Cluster) ([]v1alpha1.DNSIntegration, error) {
	var list v1alpha1.DNSIntegrationList
	if err := c.List(ctx, &list); meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("%s has no DNSIntegration kind; run `skein install`, or pass --context with another cluster", c.Context)
	} else if err != nil {
		return nil, fmt.Errorf("list DNSIntegrations: %w", err)
	}
	return list.Items, nil
}

func noSuchIntegration(c *remote.Cluster, name string, all []v1alpha1.DNSIntegration) error {
	return fmt.Errorf("--integration %s: %s has no such DNSIntegration; it has: %s", name, c.Context, cmp.Or(strings.Join(names(all), ", "), "none"))
}

func runningPod(ctx context.Context, c *remote.Cluster, in *v1alpha1.DNSIntegration) (*corev1.Pod, error) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelDNSIntegration: in.Name}}
	pods, err := c.Pods(ctx, v1alpha1.SystemNamespace, selector)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp.IsZero() && remote.PodReady(&pod) }); i >= 0 {
		return &pods[i], nil
	}
	why := cmp.Or(c.PodTrouble(ctx, v1alpha1.SystemNamespace, selector), kube.NotReady(in), "see the Deployment "+in.Status.Deployment+" in "+v1alpha1.SystemNamespace)
	return nil, errors.New("its pod is not running: " + why)
}
