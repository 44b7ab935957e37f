module github.com/skein-project/skein/test/conformance/mcs

go 1.26.0

require (
	k8s.io/api v0.37.2 // indirect
	k8s.io/apimachinery v0.37.2 // indirect
	k8s.io/client-go v0.37.2 // indirect
	sigs.k8s.io/mcs-api/conformance v0.5.2
)

require github.com/go-logr/logr v1.4.4 // indirect

require github.com/google/go-cmp v0.7.0 // indirect

require github.com/spf13/pflag v1.0.10 // indirect

require golang.org/x/net v0.62.0 // indirect

require golang.org/x/sys v0.49.0 // indirect

require k8s.io/klog/v2 v2.140.0 // indirect

require k8s.io/utils v0.0.0-20260626114624-be93311217bd // indirect

require sigs.k8s.io/yaml v1.6.0 // indirect

require github.com/davecgh/go-spew v1.1.2-0.20180830191138-d8f796af33cc // indirect

require github.com/emicklei/go-restful/v3 v3.13.0 // indirect

require github.com/fxamacker/cbor/v2 v2.9.1 // indirect

require github.com/go-openapi/jsonpointer v1.0.0 // indirect

require github.com/go-openapi/jsonreference v1.0.0 // indirect

require github.com/go-openapi/swag v0.27.1 // indirect

require github.com/go-openapi/swag/cmdutils v0.27.1 // indirect

require github.com/go-openapi/swag/conv v0.27.1 // indirect

require github.com/go-openapi/swag/fileutils v0.27.1 // indirect

require github.com/go-openapi/swag/jsonutils v0.27.1 // indirect

require github.com/go-openapi/swag/loading v0.27.1 // indirect

require github.com/go-openapi/swag/mangling v0.27.1 // indirect

require github.com/go-openapi/swag/netutils v0.27.1 // indirect

require github.com/go-openapi/swag/pools v0.27.1 // indirect

require github.com/go-openapi/swag/stringutils v0.27.1 // indirect

require github.com/go-openapi/swag/typeutils v0.27.1 // indirect

require github.com/go-openapi/swag/yamlutils v0.27.1 // indirect

require github.com/google/gnostic-models v0.7.1 // indirect

require github.com/json-iterator/go v1.1.12 // indirect

require github.com/modern-go/concurrent v0.0.0-20180306012644-bacd9c7ef1dd // indirect

require github.com/modern-go/reflect2 v1.0.3-0.20250322232337-35a7c28c31ee // indirect

require go.yaml.in/yaml/v2 v2.4.4 // indirect

require go.yaml.in/yaml/v3 v3.0.5 // indirect

require golang.org/x/oauth2 v0.36.0 // indirect

require golang.org/x/term v0.47.0 // indirect

require golang.org/x/text v0.43.0 // indirect

require golang.org/x/time v0.15.0 // indirect

require google.golang.org/protobuf v1.36.12 // indirect

require k8s.io/kube-openapi v0.0.0-20260721132016-d427ff9ee9ad // indirect

require sigs.k8s.io/json v0.0.0-20250730193827-2d320260d730 // indirect

require sigs.k8s.io/randfill v1.0.0 // indirect

require sigs.k8s.io/structured-merge-diff/v6 v6.4.2 // indirect

require (
	github.com/go-task/slim-sprig/v3 v3.0.0 // indirect
	github.com/google/pprof v0.0.0-20241029153458-d1b30febd7db // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/gorilla/websocket v1.5.4-0.20250319132907-e064f32e3674 // indirect
	github.com/moby/spdystream v0.5.1 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/onsi/ginkgo/v2 v2.21.0 // indirect
	github.com/onsi/gomega v1.35.1 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/tools v0.51.0 // indirect
	gopkg.in/evanphx/json-patch.v4 v4.13.0 // indirect
	gopkg.in/inf.v0 v0.9.1 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
	k8s.io/streaming v0.37.2 // indirect
	sigs.k8s.io/mcs-api v0.5.2 // indirect
)
