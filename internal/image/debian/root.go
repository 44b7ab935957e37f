// Package debian assembles root file systems from Debian 13 packages, in pure
// Go: it needs no dpkg, no privilege and no particular operating system.
//
// Every byte is traced to Debian's archive keys, which are built in: a key
// signs a suite's InRelease file, which has the hash of its package index,
// which has the hash of each package. The mirror need not be trusted.
//
// No install script runs. What one would have made, a [Root] lists as Files.
// The same package versions always give the same bytes.
//
// Read root.go first, then archive.go for fetching and resolve.go for
// dependencies.
package debian

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// A Root describes a file system.
type Root struct {
	// Packages are unpacked with all that they depend on.
	Packages []string
	// Without names dependencies that are not followed, besides those that
	// only install scripts use.
	Without []string
	// Omit holds path.Match patterns, with no leading slash, of files and
	// directories to leave out, besides manuals and translations.
	Omit []string
	// Files are added last, and replace what a package has at the same path.
	Files []File
}

// A File is a regular file or, if Link is set, a symbolic link.
type File struct {
	Path    string // with no leading slash
	Content string
	Link    string
}

// layout is raised when the same Root would give different files.
const layout = 1

// Key identifies the root in a cache.
func (r Root) Key() string { return fmt.Sprintf("%s %d %q", codename, layout, r) }

// installOnly are packages that others depend on for their install scripts.
var installOnly = []string{
	"adduser", "awk", "debconf", "debconf-2.0", "dpkg", "init-system-helpers", "libcap2-bin", "openssl", "sysvinit-utils", "ucf",
}

var alwaysOmitted = []string{
	"usr/share/bash-completion", "usr/share/doc-base", "usr/share/info", "usr/share/lintian", "usr/share/locale",
	"usr/share/man", "usr/share/vim", "usr/share/zsh", "usr/lib/systemd", "usr/lib/*/gconv",
}

// recordDir holds each package's control fields. Vulnerability scanners read
// it in images that have no dpkg.
const recordDir = "var/lib/dpkg/status.d"

// WriteTar writes the root to w as a tar archive, and returns its packages.
func (a *Archive) WriteTar(ctx context.Context, w io.Writer, root Root) ([]Package, error) {
	index, err := a.index(ctx)
	if err != nil {
		return nil, err
	}
	// base-files has /etc/os-release, and the links from /bin and /lib into /usr.
	pkgs, err := index.resolve(append([]string{"base-files"}, root.Packages...), slices.Concat(installOnly, root.Without))
	if err != nil {
		return nil, err
	}
	tars, err := a.fetchAll(ctx, pkgs)
	if err != nil {
		return nil, err
	}

	t := tree{}
	for i, pkg := range pkgs {
		f, err := os.Open(tars[i])
		if err != nil {
			return nil, err
		}
		defer f.Close() // the tree reads it until it is written
		if err := t.addTar(f); err != nil {
			return nil, fmt.Errorf("read package %s: %w", pkg.Name, err)
		}
		t.addFile(File{Path: path.Join(recordDir, pkg.Name), Content: pkg.record()})
	}
	if err := t.bundleCertificates(); err != nil {
		return nil, err
	}
	t.omit(slices.Concat(alwaysOmitted, root.Omit))
	for _, f := range root.Files {
		t.addFile(f)
	}
	return pkgs, t.write(w)
}

// A tree is a file system being assembled, by path.
type tree map[string]node

type node struct {
	kind    byte // a tar type flag
	mode    int64
	link    string
	content *io.SectionReader
}

func (t tree) add(name string, n node) {
	t[name] = n
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, ok := t[dir]; !ok {
			t[dir] = node{kind: tar.TypeDir, mode: 0o755}
		}
	}
}

func (t tree) addFile(f File) {
	if f.Link != "" {
		t.add(f.Path, node{kind: tar.TypeSymlink, mode: 0o777, link: f.Link})
		return
	}
	content := io.NewSectionReader(strings.NewReader(f.Content), 0, int64(len(f.Content)))
	t.add(f.Path, node{kind: tar.TypeReg, mode: 0o644, content: content})
}

// addTar adds a package's files. Links become relative and symbolic, so that
// they also hold in an unpacked root seen from outside. No file is set-uid.
func (t tree) addTar(f *os.File) error {
	r := tar.NewReader(f)
	for {
		h, err := r.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		name := path.Clean("/" + h.Name)[1:]
		mode := h.Mode & 0o1777
		switch {
		case name == "":
		case h.Typeflag == tar.TypeDir:
			t.add(name, node{kind: tar.TypeDir, mode: mode})
		case h.Typeflag == tar.TypeLink, h.Typeflag == tar.TypeSymlink && path.IsAbs(h.Linkname):
			t.addFile(File{Path: name, Link: path.Join(strings.Repeat("../", strings.Count(name, "/")), ".", h.Linkname)})
		case h.Typeflag == tar.TypeSymlink:
			t.addFile(File{Path: name, Link: h.Linkname})
		case h.Typeflag == tar.TypeReg:
			offset, err := f.Seek(0, io.SeekCurrent)
			if err != nil {
				return err
			}
			t.add(name, node{kind: tar.TypeReg, mode: mode, content: io.NewSectionReader(f, offset, h.Size)})
		}
	}
}

// bundleCertificates does the work of ca-certificates' install script.
func (t tree) bundleCertificates() error {
	var bundle bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if n := t[name]; strings.HasPrefix(name, "usr/share/ca-certificates/") && n.kind == tar.TypeReg {
			if _, err := bundle.ReadFrom(n.content); err != nil {
				return err
			}
			bundle.WriteByte('\n')
			delete(t, name)
		}
	}
	if bundle.Len() > 0 {
		t.addFile(File{Path: "etc/ssl/certs/ca-certificates.crt", Content: bundle.String()})
		t.addFile(File{Path: "usr/lib/ssl/cert.pem", Link: "../../../etc/ssl/certs/ca-certificates.crt"})
	}
	return nil
}

// omit drops what the patterns match, and of usr/share/doc all but the
// licences, which have to travel with the programs.
func (t tree) omit(patterns []string) {
	maps.DeleteFunc(t, func(name string, _ node) bool {
		if doc, ok := strings.CutPrefix(name, "usr/share/doc/"); ok {
			_, file, _ := strings.Cut(doc, "/")
			return file != "" && file != "copyright"
		}
		for ; name != "."; name = path.Dir(name) {
			for _, pattern := range patterns {
				if ok, _ := path.Match(pattern, name); ok {
					return true
				}
			}
		}
		return false
	})
}

func (t tree) write(w io.Writer) error {
	tw := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		n := t[name]
		h := &tar.Header{Name: name, Typeflag: n.kind, Mode: n.mode, Linkname: n.link, ModTime: time.Unix(0, 0)}
		if n.kind == tar.TypeReg {
			h.Size = n.content.Size()
		}
		if err := tw.WriteHeader(h); err != nil {
			return err
		}
		if n.kind == tar.TypeReg {
			if _, err := io.Copy(tw, n.content); err != nil {
				return fmt.Errorf("copy %s: %w", name, err)
			}
		}
	}
	return tw.Close()
}
