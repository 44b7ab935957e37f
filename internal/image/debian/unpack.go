package debian

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"
)

// Unpack writes the root's files into dir, which must exist and be empty.
func (a *Archive) Unpack(ctx context.Context, dir string, root Root) error {
	r, w := io.Pipe()
	var writer errgroup.Group
	writer.Go(func() error {
		_, err := a.WriteTar(ctx, w, root)
		w.CloseWithError(err)
		return err
	})
	r.CloseWithError(untar(dir, r))
	return writer.Wait()
}

// untar reads r to its end. It writes nothing outside dir.
func untar(dir string, r io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	tr := tar.NewReader(r)
	for {
		h, err := tr.Next()
		if err == io.EOF {
			_, err := io.Copy(io.Discard, r)
			return err
		}
		if err != nil {
			return err
		}
		if err := create(root, h, tr); err != nil {
			return err
		}
	}
}

func create(root *os.Root, h *tar.Header, content io.Reader) error {
	switch h.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(h.Linkname, h.Name)
	case tar.TypeDir:
		if err := root.Mkdir(h.Name, 0o700); err != nil {
			return err
		}
	default:
		f, err := root.Create(h.Name)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return root.Chmod(h.Name, h.FileInfo().Mode()&(fs.ModePerm|fs.ModeSticky)) // whatever the umask
}
