package image

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"

	"github.com/skein-project/skein/internal/image/cache"
	"github.com/skein-project/skein/internal/image/debian"
)

// The files of a root layer's cache entry.
const (
	blobFile = "layer.tar.gz"
	sumsFile = "sums.json"
)

func (b *Builder) rootEntry(root debian.Root) cache.Entry {
	return b.Cache.Entry("layer", b.Arch, root.Key())
}

// rootLayer returns a root as a layer. It keeps the package versions of its
// first build until the cache entry is removed.
func (b *Builder) rootLayer(ctx context.Context, name string, root debian.Root) (v1.Layer, error) {
	entry := b.rootEntry(root)
	err := entry.Ensure(ctx, func(dir string) error {
		b.Progress.Begin("getting Debian's packages for the image %s", name)
		l, err := compress(func(w io.Writer) error {
			_, err := b.Debian.WriteTar(ctx, w, root)
			return err
		})
		if err != nil {
			return err
		}
		sums, err := json.Marshal(l.sums)
		return errors.Join(err,
			os.WriteFile(filepath.Join(dir, sumsFile), sums, 0o644),
			os.WriteFile(filepath.Join(dir, blobFile), l.blob, 0o644))
	})
	if err != nil {
		return nil, err
	}

	var l layer
	sums, err := os.ReadFile(entry.Path(sumsFile))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(sums, &l.sums); err != nil {
		return nil, err
	}
	if l.blob, err = os.ReadFile(entry.Path(blobFile)); err != nil {
		return nil, err
	}
	return partial.CompressedToLayer(l)
}

// programLayer returns a layer that has the program at the path target.
func programLayer(program, target string) (v1.Layer, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	l, err := compress(func(w io.Writer) error {
		tw := tar.NewWriter(w)
		h := &tar.Header{Name: strings.TrimPrefix(target, "/"), Mode: 0o755, Size: int64(len(content)), ModTime: time.Unix(0, 0)}
		if err := tw.WriteHeader(h); err != nil {
			return err
		}
		if _, err := tw.Write(content); err != nil {
			return err
		}
		return tw.Close()
	})
	if err != nil {
		return nil, err
	}
	return partial.CompressedToLayer(l)
}

// A layer is a compressed tar archive whose hashes are already known, which
// saves the passes over it that go-containerregistry would make to learn them.
type layer struct {
	blob []byte
	sums struct{ Compressed, Plain v1.Hash }
}

func compress(writeTar func(io.Writer) error) (layer, error) {
	var blob bytes.Buffer
	plain, compressed := sha256.New(), sha256.New()
	zw := gzip.NewWriter(io.MultiWriter(&blob, compressed))
	if err := errors.Join(writeTar(io.MultiWriter(zw, plain)), zw.Close()); err != nil {
		return layer{}, err
	}
	l := layer{blob: blob.Bytes()}
	l.sums.Compressed, l.sums.Plain = digest(compressed), digest(plain)
	return l, nil
}

func digest(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

func (l layer) Digest() (v1.Hash, error)            { return l.sums.Compressed, nil }
func (l layer) DiffID() (v1.Hash, error)            { return l.sums.Plain, nil }
func (l layer) Size() (int64, error)                { return int64(len(l.blob)), nil }
func (l layer) MediaType() (types.MediaType, error) { return types.DockerLayer, nil }
func (l layer) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(l.blob)), nil
}
