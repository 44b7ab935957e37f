package toolbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/skein-project/skein/internal/image/cache"
	"github.com/skein-project/skein/internal/image/checkout"
)

// gatewayAPI is the release whose CRDs the lab has. go.mod must agree.
const gatewayAPI = "sigs.k8s.io/gateway-api@v1.6.3"

// programsTool builds every command and tool of the module tools/lab.
func programsTool(c cache.Cache, source string) (tool, error) {
	module := filepath.Join(source, "tools", "lab")
	inputs := []string{runtime.GOARCH}
	err := filepath.WalkDir(module, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		sum, err := cache.HashFile(path)
		inputs = append(inputs, sum)
		return err
	})
	return tool{
		title:  "helm, CoreDNS and echo-basic from source",
		groups: []Group{Test, Lab},
		entry:  c.Entry("programs", inputs...),
		links:  map[string]string{"bin/helm": "helm"},
		fill: func(ctx context.Context, dir string) error {
			_, err := checkout.Go(ctx, module, runtime.GOARCH, "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", dir, "./...", "tool")
			return err
		},
	}, err
}

func gatewayCRDsTool(c cache.Cache, source string) tool {
	return tool{
		title:  "Gateway API's CRDs",
		groups: []Group{Lab},
		entry:  c.Entry("gateway-crds", gatewayAPI),
		fill: func(ctx context.Context, dir string) error {
			out, err := checkout.Go(ctx, source, runtime.GOARCH, "mod", "download", "-json", gatewayAPI)
			if err != nil {
				return err
			}
			var module struct{ Dir string }
			if err := json.Unmarshal(out, &module); err != nil {
				return fmt.Errorf("read the answer of go mod download: %w", err)
			}
			return os.CopyFS(dir, os.DirFS(filepath.Join(module.Dir, "config", "crd", "experimental")))
		},
	}
}
