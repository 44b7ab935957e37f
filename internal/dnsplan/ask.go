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

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// ask returns an integration's plan. It is sent every record, because one that goes elsewhere may be leaving it.
func ask(ctx context.Context, c *remote.Cluster, in *v1alpha1.DNSIntegration, records []v1alpha1.DNSRecord) (reply preview.Reply, err error) {
	pod, err := runningPod(ctx, c, in)
	if err != nil {
		return reply, err
	}
	body, err := json.Marshal(preview.Request{Records: records})
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+preview.Path, bytes.NewReader(body))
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
		return preview.Reply{}, fmt.Errorf("read the answer of pod %s: %w", pod.Name, err)
	}
	for _, zone := range reply.Zones {
		slices.SortStableFunc(zone.Changes, func(a, b preview.Change) int {
			x, y := cmp.Or(a.New, a.Old), cmp.Or(b.New, b.Old)
			return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Type, y.Type), cmp.Compare(x.SetID, y.SetID))
		})
	}
	return reply, nil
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
