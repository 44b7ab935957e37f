package params

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// defaultMinLength is nginx's.
const defaultMinLength = 20

var defaultTypes = []string{"application/javascript", "application/json", "application/xml", "image/svg+xml", "text/css", "text/javascript", "text/plain", "text/xml"}

// Settings returns what a spec means to nginx.
func Settings(spec v1alpha1.NginxProxySpec) routing.Settings {
	logging := ptr.Deref(spec.Logging, v1alpha1.ProxyLogging{})
	return routing.Settings{
		ErrorLevel:        logging.ErrorLevel,
		Workers:           int(spec.WorkerProcesses),
		WorkerConnections: int(spec.WorkerConnections),
		MemoryMiB:         int(spec.TableMemoryMiB),
		IPv6:              spec.IPFamily == v1alpha1.IPFamilyDual || spec.IPFamily == v1alpha1.IPFamilyIPv6,
		DisableHTTP2:      ptr.Deref(spec.DisableHTTP2, false),
		AnySNI:            ptr.Deref(spec.DisableSNIHostValidation, false),
		DisableAccessLog:  logging.AccessLog.Off(),
		DisableMetrics:    spec.Metrics.Off(),
		ClientAddress:     clientAddress(spec.RewriteClientIP),
		Compression:       compression(spec.Compression),
	}
}

func clientAddress(r *v1alpha1.RewriteClientIP) *routing.ClientAddress {
	if r == nil || r.Mode == "" {
		return nil
	}
	out := &routing.ClientAddress{ProxyProtocol: r.Mode == v1alpha1.ProxyProtocol, Recursive: ptr.Deref(r.SetIPRecursively, false)}
	for _, address := range r.TrustedAddresses {
		out.Trusted = append(out.Trusted, address.Value.Prefix())
	}
	return out
}

func compression(c *v1alpha1.ProxyCompression) *routing.Compression {
	if c == nil {
		return nil
	}
	types := slices.Clone(c.MimeTypes)
	if types == nil {
		types = slices.Clone(defaultTypes)
	}
	for i := range types {
		types[i] = strings.ToLower(strings.TrimSpace(types[i]))
	}
	slices.Sort(types)
	return &routing.Compression{Level: max(int(c.Level), 1), MinLength: int(ptr.Deref(c.MinLength, defaultMinLength)), Types: slices.Compact(types)}
}
