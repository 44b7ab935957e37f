package nginx

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/skein-project/skein/internal/gateway/routing"
)

var (
	//go:embed nginx.conf.tmpl
	configText     string
	configTemplate = template.Must(template.New(configFile).Parse(configText))
)

// page is what nginx.conf.tmpl reads.
type page struct {
	Config
	Settings    routing.Settings
	Connections routing.Connections
	Servers     []server
	// Plus is the text of Config.PlusConfig.
	Plus            []byte
	CompressedTypes []string
	Digest          string
}

// server is one port's block.
type server struct {
	Port   int32
	Scheme string
	Listen []string
	// ProxyPeers are those whose PROXY header is believed.
	ProxyPeers []string
}

// exit is a named location, to which forward.lua hands a request.
type exit struct{ To, Mode, Directive string }

func (page) Exits() (exits []exit) {
	for _, to := range []string{"backend", "relay"} {
		exits = append(exits, exit{to, "streamed", "proxy"}, exit{to, "buffered", "proxy"}, exit{to, "grpc", "grpc"})
	}
	return exits
}

// ForwardedAliases spells the forwarded headers in every way that has an underscore.
func (page) ForwardedAliases() (aliases []string) {
	for _, name := range []string{"Real-IP", "Forwarded-For", "Forwarded-Host", "Forwarded-Port", "Forwarded-Proto"} {
		underscored := strings.ReplaceAll(name, "-", "_")
		aliases = append(aliases, "X_"+name, "X-"+underscored, "X_"+underscored)
	}
	return aliases
}

// UTF8 is a pattern for the bytes of well-formed characters, from RFC 3629, section 4.
func (page) UTF8() string {
	const tail = `[\x80-\xbf]`
	return `(?:[\x00-\x7f]++|[\xc2-\xdf]` + tail +
		`|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef]` + tail + `|\xed[\x80-\x9f])` + tail +
		`|(?:\xf0[\x90-\xbf]|[\xf1-\xf3]` + tail + `|\xf4[\x80-\x8f])` + tail + `{2})`
}

func (page) LoggedText() []string      { return []string{"host", "uri", "http_user_agent"} }
func (page) Directives() []string      { return []string{"proxy", "grpc"} }
func (page) AdminSocket() string       { return adminSocket }
func (page) RelaySocket() string       { return routing.RelaySocket }
func (page) ErrandHeader() string      { return routing.ErrandHeader }
func (page) EndpointHeader() string    { return routing.EndpointHeader }
func (p page) WorkerConnections() int  { return cmp.Or(p.Settings.WorkerConnections, 8192) }
func (p page) OpenFiles() int          { return 2 * p.WorkerConnections() }
func (p page) KeepAliveSeconds() int64 { return (int64(p.Connections.KeepAliveHeader) + 999) / 1000 }

// render returns nginx.conf, and the digest with which an nginx that runs it answers.
func (c Config) render(gw routing.Gateway) (text []byte, digest string, err error) {
	p := page{Config: c, Settings: *gw.Settings, Connections: gw.Connections}
	if level := p.Settings.ErrorLevel; level != "" && !slices.Contains(errorLevels, level) {
		return nil, "", fmt.Errorf("%q is not a level of nginx's log; use one of %s", level, strings.Join(errorLevels, ", "))
	}
	if compression := p.Settings.Compression; compression != nil {
		if p.CompressedTypes, err = compressedTypes(compression.Types); err != nil {
			return nil, "", err
		}
	}
	if p.Plus, err = os.ReadFile(c.PlusConfig); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	for _, port := range gw.Ports {
		if port.Protocol == routing.HTTP || port.Protocol == routing.HTTPS || port.WithHTTPS {
			p.Servers = append(p.Servers, c.server(port, p.Settings))
		}
	}

	sum := sha256.New()
	sum.Write(p.Plus)
	if err := configTemplate.Execute(sum, p); err != nil {
		return nil, "", err
	}
	p.Digest = fmt.Sprintf("%.8x", sum.Sum(nil))
	var out bytes.Buffer
	err = configTemplate.Execute(&out, p)
	return out.Bytes(), p.Digest, err
}

func (c Config) server(port routing.Port, settings routing.Settings) server {
	s := server{Port: port.Number, Scheme: "https"}
	if port.WithHTTPS {
		s.Listen = []string{"unix:" + routing.HandoverSocket(port.Number) + " ssl proxy_protocol"}
		s.ProxyPeers = []string{"unix:"}
		return s
	}
	options := " ssl"
	if port.Protocol == routing.HTTP {
		s.Scheme, options = "http", ""
	}
	if client := settings.ClientAddress; client != nil && client.ProxyProtocol {
		options += " proxy_protocol"
		for _, prefix := range client.Trusted {
			s.ProxyPeers = append(s.ProxyPeers, prefix.Masked().String())
		}
	}
	addresses := []netip.Addr{c.Address}
	if settings.IPv6 && c.Address.IsLoopback() {
		addresses = append(addresses, netip.IPv6Loopback())
	} else if settings.IPv6 {
		addresses = append(addresses, netip.IPv6Unspecified())
	}
	for _, address := range addresses {
		s.Listen = append(s.Listen, netip.AddrPortFrom(address, uint16(port.Number)).String()+options)
	}
	return s
}

var (
	errorLevels = []string{"debug", "info", "notice", "warn", "error", "crit", "alert", "emerg"}
	mediaType   = regexp.MustCompile(`^(\*|[a-z0-9][-a-z0-9.+_]*/[a-z0-9][-a-z0-9.+_]*)$`)
)

// maxMediaType is the longest that fits a bucket of nginx's hash, whose size is fixed.
const maxMediaType = 46

// compressedTypes checks the only text of a user's that nginx.conf holds.
func compressedTypes(names []string) (types []string, err error) {
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if !mediaType.MatchString(name) || len(name) > maxMediaType {
			return nil, fmt.Errorf("cannot compress %q; name a media type of up to %d characters, such as text/css", name, maxMediaType)
		}
		if name != "text/html" && !slices.Contains(types, name) { // nginx always has that one
			types = append(types, name)
		}
	}
	return types, nil
}
