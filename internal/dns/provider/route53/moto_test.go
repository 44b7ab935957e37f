package route53_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/provider/route53"
	"github.com/skein-project/skein/internal/lab/toolbox"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

// moto is somebody else's reading of the API, and so a check on the fake's. It takes
// any text for an address, so the contract's bad one is refused by the provider itself.
func TestContractOnMoto(t *testing.T) {
	t.Parallel()
	url := startMoto(t)
	admin := sdk.New(sdk.Options{BaseEndpoint: &url, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	if _, err := admin.CreateHostedZone(t.Context(), &sdk.CreateHostedZoneInput{Name: new(zone), CallerReference: new("test")}); err != nil {
		t.Fatal(err)
	}
	p, err := route53.New(faketest.Env(strs{
		provider.EnvEndpoint: url, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
	}))
	if err != nil {
		t.Fatal(err)
	}
	providertest.Run(t, unconditional{p}, zone)
}

// unconditional leaves out the rule on conflicts: unlike Route 53, moto creates a set again if its values differ.
type unconditional struct{ *route53.Provider }

func (u unconditional) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	limits, err := u.Provider.Limits(ctx, zone)
	limits.Conditional = false
	return limits, err
}

func startMoto(t *testing.T) (url string) {
	t.Helper()
	path := filepath.Join(toolbox.Dir(), "bin", "moto_server")
	if _, err := os.Stat(path); err != nil {
		t.Skip("moto is not in the tool cache; install micromamba, and then run `bin/skein lab setup test`")
	}
	cmd := exec.Command(path, "-H", "127.0.0.1", "-p", "0")
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	lines := bufio.NewScanner(log)
	var said []string
	for url == "" && lines.Scan() {
		url, said = address.FindString(lines.Text()), append(said, lines.Text())
	}
	if url == "" {
		t.Fatalf("moto did not start:\n%s", strings.Join(said, "\n"))
	}
	go func() {
		for lines.Scan() { // it logs each request, and would block on a full pipe
		}
	}()
	return url
}
