package route53

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/time/rate"

	"github.com/skein-project/skein/provider"
)

// The provider's variables. All but the first two are the SDK's, read here as
// well because the SDK sees only the process's environment.
const (
	envZoneID   = "AWS_ZONE_ID"
	envZoneType = "AWS_ZONE_TYPE"

	envRegion        = "AWS_REGION"
	envDefaultRegion = "AWS_DEFAULT_REGION"
	envKeyID         = "AWS_ACCESS_KEY_ID"
	envSecret        = "AWS_SECRET_ACCESS_KEY"
	envSessionToken  = "AWS_SESSION_TOKEN"
	envRole          = "AWS_ROLE_ARN"
	envSessionName   = "AWS_ROLE_SESSION_NAME"
	envTokenFile     = "AWS_WEB_IDENTITY_TOKEN_FILE"
	envSTSEndpoint   = "AWS_ENDPOINT_URL_STS"
	envNoMetadata    = "AWS_EC2_METADATA_DISABLED"
)

var zoneIDPattern = regexp.MustCompile(`^[A-Z0-9]{1,32}$`)

// New returns a provider for the account that the variables, or else the SDK's credential chain, lead to.
func New(getenv func(string) string) (*Provider, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	p := &Provider{zoneType: strings.ToLower(get(envZoneType)), pages: rate.NewLimiter(5, 20)}
	if p.zoneType != "" && p.zoneType != "public" && p.zoneType != "private" {
		return nil, fmt.Errorf("%s is neither public nor private; set it to one of them, or leave it out", envZoneType)
	}
	for id := range strings.FieldsSeq(strings.ReplaceAll(get(envZoneID), ",", " ")) {
		if id = bareID(id); !zoneIDPattern.MatchString(id) {
			return nil, fmt.Errorf("%s is not a hosted zone's ID; write it like Z0123456789ABC, with commas between several", envZoneID)
		}
		p.zoneIDs = append(p.zoneIDs, id)
	}
	for _, name := range []string{provider.EnvEndpoint, envSTSEndpoint} {
		if u, err := url.Parse(get(name)); get(name) != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
			return nil, fmt.Errorf("%s is not a URL; write it like https://aws.example.com, or leave it out", name)
		}
	}
	cfg, err := loadConfig(get)
	if err != nil {
		return nil, err
	}
	p.client = route53.NewFromConfig(cfg, func(o *route53.Options) {
		if endpoint := get(provider.EnvEndpoint); endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.Credentials = explained{cfg.Credentials}
		o.RetryMaxAttempts = 0 // or AWS_MAX_ATTEMPTS would override each call's retryer
	})
	return p, nil
}

func loadConfig(get func(string) string) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(strings.ToLower(cmp.Or(get(envRegion), get(envDefaultRegion)))),
		config.WithDefaultRegion("us-east-1"),             // Route 53 is global: the region only picks the partition
		config.WithDefaultsMode(aws.DefaultsModeStandard), // "auto" would call the metadata service here
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(time.Minute)),
		config.WithRetryer(readRetryer),
	}
	if strings.EqualFold(get(envNoMetadata), "true") {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	keys := get(envKeyID) != "" || get(envSecret) != ""
	webIdentity := !keys && get(envTokenFile) != ""
	switch {
	case keys && (get(envKeyID) == "" || get(envSecret) == ""):
		return aws.Config{}, fmt.Errorf("set both %s and %s, or neither", envKeyID, envSecret)
	case keys:
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(get(envKeyID), get(envSecret), get(envSessionToken))))
	case webIdentity && get(envRole) == "":
		return aws.Config{}, fmt.Errorf("set %s to the role that the token in %s may assume", envRole, envTokenFile)
	case webIdentity:
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{})) // the call to STS is not signed
	}
	cfg, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("read the AWS settings: %w", err)
	}
	if webIdentity {
		client := sts.NewFromConfig(cfg, func(o *sts.Options) {
			if endpoint := get(envSTSEndpoint); endpoint != "" {
				o.BaseEndpoint = &endpoint
			}
		})
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(client, get(envRole), stscreds.IdentityTokenFile(get(envTokenFile)),
			func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = cmp.Or(get(envSessionName), "skein") }))
	}
	return cfg, nil
}

// readRetryer waits out a throttled or failed read for about a second and a half in all.
func readRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = 4, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return 100 * time.Millisecond << attempt, nil
		})
	})
}

// explained marks a failure to get credentials, which the SDK reports as one of the call that needed them.
type explained struct{ aws.CredentialsProvider }

func (e explained) Retrieve(ctx context.Context) (aws.Credentials, error) {
	creds, err := e.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return creds, credentialsError{err}
	}
	return creds, nil
}
