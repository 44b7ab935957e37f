package azuredns

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// identity returns the variable that decides how to sign in. There is no chain
// to fall down: a wrong secret must not end in using the node's identity.
func (s settings) identity() (string, error) {
	switch managed := strings.ToLower(s.get(envManaged)); {
	case managed == "true" && s.get(envSecret) != "":
		return "", fmt.Errorf("both %s and %s are set; remove one", envManaged, envSecret)
	case managed == "true":
		return envManaged, nil
	case managed != "" && managed != "false":
		return "", fmt.Errorf("%s is neither true nor false; set it to one of them", envManaged)
	case s.get(envSecret) != "":
		return envSecret, s.require(envTenant, envClient)
	case s.get(envTokenFile) != "":
		return envTokenFile, s.require(envTenant, envClient)
	}
	return "", fmt.Errorf("there are no credentials; set %s, or use workload identity (which sets %s), or set %s=true", envSecret, envTokenFile, envManaged)
}

func (s settings) credential(authority string, client *http.Client) (azcore.TokenCredential, error) {
	identity, err := s.identity()
	if err != nil {
		return nil, err
	}
	// Instance discovery would ask the public cloud about the authority that the administrator has named.
	options := azcore.ClientOptions{Transport: client, Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: authority}}
	c := explained{advice: fmt.Sprintf("check %s, %s and %s", envTenant, envClient, envSecret)}
	switch identity {
	case envSecret:
		c.credential, err = azidentity.NewClientSecretCredential(s.get(envTenant), s.get(envClient), s.get(envSecret),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	case envTokenFile:
		c.advice = fmt.Sprintf("check %s and %s, and that the identity has a federated credential for the provider's ServiceAccount", envTenant, envClient)
		c.credential, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: true,
			TenantID: s.get(envTenant), ClientID: s.get(envClient), TokenFilePath: s.get(envTokenFile),
		})
	case envManaged:
		c.advice = fmt.Sprintf("check that the node has a managed identity, and that %s names it if it is user-assigned", envClient)
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if id := s.get(envClient); id != "" {
			managed.ID = azidentity.ClientID(id)
		}
		c.credential, err = azidentity.NewManagedIdentityCredential(managed)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, c.advice)
	}
	return c, nil
}

// explained replaces a credential's errors, which hold times and trace IDs.
type explained struct {
	credential azcore.TokenCredential
	advice     string
}

var entraCode = regexp.MustCompile(`AADSTS\d+`)

func (e explained) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := e.credential.GetToken(ctx, options)
	if err == nil {
		return token, nil
	}
	// azidentity flattens the cause into text, whose first line ends with it.
	line, _, _ := strings.Cut(err.Error(), "\n")
	cause := strings.TrimSpace(line[strings.LastIndex(line, ": ")+1:])
	if code := entraCode.FindString(err.Error()); code != "" {
		cause = code
	} else if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failed.RawResponse != nil {
		cause = fmt.Sprint("HTTP ", failed.RawResponse.StatusCode)
	}
	return token, tokenError(fmt.Sprintf("cannot sign in to Azure (%s); %s", cause, e.advice))
}

type tokenError string

func (e tokenError) Error() string { return string(e) }
