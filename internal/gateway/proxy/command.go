package proxy

import (
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// gcPercent is low because most of the heap is the table, which lasts, and the default would double it.
// Lower still would cost the relay's traffic too many collections.
const gcPercent = 25

// Command returns `skeind proxy`. It expects the pod that package provision describes.
func Command() *cobra.Command {
	var gateway string
	cmd := &cobra.Command{
		Use:   "proxy --gateway NAMESPACE/NAME",
		Short: "Run nginx and the relay for a Gateway, and feed them routes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			namespace, name, _ := strings.Cut(gateway, "/")
			if namespace == "" || name == "" {
				return fmt.Errorf("--gateway is %q; give it as NAMESPACE/NAME", gateway)
			}
			health, err := net.Listen("tcp", fmt.Sprintf(":%d", routing.HealthPort))
			if err != nil {
				return fmt.Errorf("listen for probes: %w", err)
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			return Run(cmd.Context(), Options{
				Gateway:         types.NamespacedName{Namespace: namespace, Name: name},
				Operator:        net.JoinHostPort(routing.OperatorHost, strconv.Itoa(routing.OperatorPort)),
				Certificate:     []byte(os.Getenv(routing.CertificateVariable)),
				TokenFile:       routing.TokenFile,
				SettingsFile:    routing.SettingsFile,
				AgentConfigFile: routing.AgentConfigFile,
				Health:          health,
				Nginx:           nginx.ImageConfig(routing.WorkDir),
				Linger:          5 * time.Second,
				Grace:           30 * time.Second,
				Log:             ctrl.Log.WithName("proxy"),
			})
		},
	}
	cmd.Flags().StringVar(&gateway, "gateway", "", "the Gateway to serve, as NAMESPACE/NAME")
	return cmd
}
