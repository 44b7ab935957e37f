package debian

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"golang.org/x/sync/errgroup"

	"github.com/skein-project/skein/internal/image/cache"
)

const (
	codename      = "trixie"
	defaultMirror = "http://deb.debian.org"
	mirrorVar     = "SKEIN_DEBIAN_MIRROR"
)

// A suite is one signed list of packages, in a directory of the mirror.
type suite struct{ dir, name string }

var suites = []suite{{"debian", codename}, {"debian-security", codename + "-security"}}

// An Archive is Debian's archive for one architecture. It reads the package
// index once, when first needed, and is safe for concurrent use.
type Archive struct {
	mirror  string
	arch    string
	cache   cache.Cache
	keyring func() (openpgp.EntityList, error)

	mu     sync.Mutex
	loaded *index
}

// NewArchive returns the archive for arch (amd64 or arm64), which keeps the
// packages that it fetches in c. $SKEIN_DEBIAN_MIRROR may name a server that
// has the directories debian and debian-security.
func NewArchive(c cache.Cache, arch string) *Archive {
	mirror := strings.TrimSuffix(cmp.Or(os.Getenv(mirrorVar), defaultMirror), "/")
	return &Archive{mirror: mirror, arch: arch, cache: c, keyring: archiveKeys}
}

func (a *Archive) index(ctx context.Context) (*index, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.loaded != nil {
		return a.loaded, nil
	}
	all := newIndex()
	for _, s := range suites {
		if err := a.readSuite(ctx, s, all); err != nil {
			return nil, fmt.Errorf("read Debian's %s: %w", s.name, err)
		}
	}
	a.loaded = all
	return all, nil
}

func (a *Archive) readSuite(ctx context.Context, s suite, into *index) error {
	keys, err := a.keyring()
	if err != nil {
		return err
	}
	dists := path.Join(s.dir, "dists", s.name)
	signed, err := a.get(ctx, path.Join(dists, "InRelease"))
	if err != nil {
		return err
	}
	hashes, err := verifyRelease(signed, keys, s.name, time.Now())
	if err != nil {
		return err
	}
	// gzip is much the faster to read, but the security suite has only xz.
	for _, file := range []string{"Packages.gz", "Packages.xz"} {
		file = path.Join("main", "binary-"+a.arch, file)
		if hashes[file] == "" {
			continue
		}
		packed, err := a.getVerified(ctx, path.Join(dists, file), hashes[file])
		if err != nil {
			return err
		}
		r, err := decompress(file, bytes.NewReader(packed))
		if err != nil {
			return err
		}
		return into.read(r, s.dir)
	}
	return fmt.Errorf("it has no packages for %s", a.arch)
}

// fetchAll returns, for each package, the path of a tar archive of its files.
func (a *Archive) fetchAll(ctx context.Context, pkgs []Package) ([]string, error) {
	const file = "data.tar"
	tars := make([]string, len(pkgs))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for i, pkg := range pkgs {
		entry := a.cache.Entry("deb-"+pkg.Name, pkg.sha256)
		tars[i] = entry.Path(file)
		g.Go(func() error {
			return entry.Ensure(ctx, func(dir string) error {
				deb, err := a.getVerified(ctx, pkg.file, pkg.sha256)
				if err != nil {
					return err
				}
				return cache.WriteFile(filepath.Join(dir, file), func(w io.Writer) error {
					if err := copyData(w, deb); err != nil {
						return fmt.Errorf("unpack %s: %w", pkg.file, err)
					}
					return nil
				})
			})
		})
	}
	return tars, g.Wait()
}

func (a *Archive) getVerified(ctx context.Context, file, want string) ([]byte, error) {
	body, err := a.get(ctx, file)
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(body); hex.EncodeToString(sum[:]) != want {
		return nil, fmt.Errorf("%s/%s does not have the hash that Debian signed; the mirror may be mid-update, so try again or set %s to another",
			a.mirror, file, mirrorVar)
	}
	return body, nil
}

var errMissing = errors.New("not found")

// get downloads a file, and tries again after a fault that may pass.
func (a *Archive) get(ctx context.Context, file string) ([]byte, error) {
	url := a.mirror + "/" + file
	for try := 1; ; try++ {
		body, err := download(ctx, url)
		if err == nil {
			return body, nil
		}
		if try == 3 || errors.Is(err, errMissing) {
			return nil, fmt.Errorf("fetch %s: %w; check the network, or set %s to a server that has debian/ and debian-security/", url, err, mirrorVar)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(try) * time.Second):
		}
	}
}

func download(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		const limit = 256 << 20 // several times the largest file; a cut one fails its hash
		return io.ReadAll(io.LimitReader(resp.Body, limit))
	case http.StatusNotFound:
		return nil, errMissing
	}
	return nil, errors.New(resp.Status)
}
