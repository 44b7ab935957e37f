package hub

import (
	"bytes"
	"context"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// webhookName is the chart's ValidatingWebhookConfiguration.
	webhookName = "skein-hub"
	// webhookService is the chart's Service for the webhook, and the Secret that holds its certificate.
	webhookService = "skein-webhook"
)

// trustWebhook makes the API server trust the webhook's certificate.
func (h *hub) trustWebhook(ctx context.Context, bundle []byte) error {
	var config admissionregistrationv1.ValidatingWebhookConfiguration
	if err := h.live.Get(ctx, client.ObjectKey{Name: webhookName}, &config); err != nil {
		return client.IgnoreNotFound(err)
	}
	patch, stale := client.StrategicMergeFrom(config.DeepCopy(), client.MergeFromWithOptimisticLock{}), false
	for i := range config.Webhooks {
		stale = stale || !bytes.Equal(config.Webhooks[i].ClientConfig.CABundle, bundle)
		config.Webhooks[i].ClientConfig.CABundle = bundle
	}
	if !stale {
		return nil
	}
	return h.Patch(ctx, &config, patch)
}
