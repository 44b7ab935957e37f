package route53test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The fake's STS gives keys to whoever brings this token for this role.
const (
	Role          = "arn:aws:iam::123456789012:role/dns"
	IdentityToken = "service-account-token"
)

const region = "us-east-1"

var (
	userKey = aws.Credentials{AccessKeyID: "USERKEY", SecretAccessKey: "user-secret"}
	roleKey = aws.Credentials{AccessKeyID: "ROLEKEY", SecretAccessKey: "role-secret", SessionToken: "role-session"}

	authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/\S+, SignedHeaders=(\S+), Signature=\w+$`)
)

// authenticate signs a request again, and returns the error code for one that differs.
func authenticate(r *http.Request) string {
	match := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if match == nil || err != nil {
		return "IncompleteSignature"
	}
	key, ok := map[string]aws.Credentials{userKey.AccessKeyID: userKey, roleKey.AccessKeyID: roleKey}[match[1]]
	if !ok || key.SessionToken != r.Header.Get("X-Amz-Security-Token") {
		return "InvalidClientTokenId"
	}
	body, _ := io.ReadAll(r.Body) // a short body fails the comparison
	r.Body = io.NopCloser(bytes.NewReader(body))
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(match[2], ";") {
		if value := r.Header.Get(name); value != "" {
			again.Header.Set(name, value)
		}
	}
	err = v4.NewSigner().SignHTTP(r.Context(), key, again, fmt.Sprintf("%x", sha256.Sum256(body)), "route53", region, at)
	if err != nil || again.Header.Get("Authorization") != match[0] {
		return "SignatureDoesNotMatch"
	}
	return ""
}

func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.FormValue("Action") != "AssumeRoleWithWebIdentity" || r.FormValue("RoleSessionName") == "":
		s.refuse(w, http.StatusBadRequest, "ValidationError", "The request is not a whole AssumeRoleWithWebIdentity.")
	case r.FormValue("WebIdentityToken") != IdentityToken:
		s.refuse(w, http.StatusBadRequest, "InvalidIdentityToken", "The token is not valid.")
	case r.FormValue("RoleArn") != Role:
		s.refuse(w, http.StatusForbidden, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
	default:
		type keys struct {
			ID                            string `xml:"AccessKeyId"`
			SecretAccessKey, SessionToken string
			Expiration                    time.Time
		}
		reply(w, http.StatusOK, "AssumeRoleWithWebIdentityResponse", struct {
			Keys keys `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
		}{keys{roleKey.AccessKeyID, roleKey.SecretAccessKey, roleKey.SessionToken, time.Now().Add(time.Hour).UTC()}})
	}
}
