package debian

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/google/go-cmp/cmp"

	"github.com/skein-project/skein/internal/image/cache"
)

func TestTheBuiltInKeysAreDebians(t *testing.T) {
	var got []string
	for _, key := range must(archiveKeys()) {
		got = append(got, fmt.Sprintf("%X", key.PrimaryKey.Fingerprint))
	}
	want := []string{
		"04B54C3CDCA79751B16BC6B5225629DF75B188BD", // Debian Archive Automatic Signing Key (13/trixie)
		"5E04A1E3223A19A20706E20F9904613D4CCE68C6", // Debian Security Archive Automatic Signing Key (13/trixie)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnpack(t *testing.T) {
	dir := t.TempDir()
	root := Root{Packages: []string{"app"}, Omit: []string{"etc/app*"}, Files: []File{{Path: "etc/os-release", Content: "ours"}}}
	if err := newMirror().serve(t).Unpack(t.Context(), dir, root); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			got[must(filepath.Rel(dir, path))] = string(must(os.ReadFile(path)))
		}
		return err
	})
	want := map[string]string{
		"etc/os-release":                    "ours",
		"etc/ssl/certs/ca-certificates.crt": "root\n",
		"usr/lib/ssl/cert.pem":              "root\n",
		"usr/bin/app":                       "patched",
		"usr/sbin/absolute":                 "patched",
		"usr/sbin/hard":                     "patched",
		"usr/share/doc/app/copyright":       "licence",
		recordDir + "/app":                  "Package: app\nStatus: install ok installed\nVersion: 1+deb13u1\nArchitecture: all\n",
		recordDir + "/base-files":           "Package: base-files\nStatus: install ok installed\nVersion: 13\nArchitecture: all\n",
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestTheSamePackagesGiveTheSameBytes(t *testing.T) {
	var first, second bytes.Buffer
	must(newMirror().serve(t).WriteTar(t.Context(), &first, Root{Packages: []string{"app"}}))
	must(newMirror().serve(t).WriteTar(t.Context(), &second, Root{Packages: []string{"app"}}))
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("two builds differ")
	}
}

func TestWhatDebianDidNotSignIsRefused(t *testing.T) {
	const release = "debian/dists/trixie/InRelease"
	for _, tc := range []struct {
		name   string
		damage func(m *mirror)
		want   string
	}{
		{"a changed package", func(m *mirror) { m.files["debian-security/pool/app.deb"].Data[70]++ }, "does not have the hash"},
		{"a changed index", func(m *mirror) { m.files["debian/dists/trixie/main/binary-amd64/Packages.gz"].Data[20]++ }, "does not have the hash"},
		{"a changed release", func(m *mirror) {
			m.files[release].Data = bytes.Replace(m.files[release].Data, []byte("amd64"), []byte("arm64"), 1)
		}, "not signed by Debian"},
		{"another key", func(m *mirror) { m.key = newKey() }, "not signed by Debian"},
		{"no signature", func(m *mirror) { m.files[release].Data = []byte("Codename: trixie\n") }, "not a signed message"},
		{"another suite", func(m *mirror) { m.sign(release, "Codename: sid\n") }, `InRelease of "sid"`},
		{"an old release", func(m *mirror) { m.sign(release, "Codename: trixie\nValid-Until: Sat, 01 Jan 2000 00:00:00 UTC\n") }, "expired"},
		{"a missing file", func(m *mirror) { delete(m.files, release) }, mirrorVar},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m := newMirror()
			tc.damage(m)
			if _, err := m.serve(t).WriteTar(t.Context(), io.Discard, Root{Packages: []string{"app"}}); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error that says %q", err, tc.want)
			}
		})
	}
}

// A mirror is a small signed archive.
type mirror struct {
	key   *openpgp.Entity
	files fstest.MapFS
}

type fakePackage struct {
	name, version string
	files         []fakeFile
}

type fakeFile struct {
	path string
	kind byte
	text string // or the target of a link
}

func newMirror() *mirror {
	m := &mirror{key: newKey(), files: fstest.MapFS{}}
	m.addSuite(suites[0],
		fakePackage{"base-files", "13", []fakeFile{{"./etc/os-release", tar.TypeReg, "Debian"}}},
		fakePackage{"app", "1", []fakeFile{{"./usr/bin/app", tar.TypeReg, "vulnerable"}}})
	m.addSuite(suites[1], fakePackage{"app", "1+deb13u1", []fakeFile{
		{"./etc/app.d/config", tar.TypeReg, "omitted"},
		{"./usr/bin/app", tar.TypeReg, "patched"},
		{"./usr/sbin/absolute", tar.TypeSymlink, "/usr/bin/app"},
		{"./usr/sbin/hard", tar.TypeLink, "./usr/bin/app"},
		{"./usr/share/ca-certificates/mozilla/a.crt", tar.TypeReg, "root"},
		{"./usr/share/doc/app/changelog.gz", tar.TypeReg, "omitted"},
		{"./usr/share/doc/app/copyright", tar.TypeReg, "licence"},
		{"./usr/share/man/man1/app.1", tar.TypeReg, "omitted"},
	}})
	return m
}

func newKey() *openpgp.Entity {
	return must(openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
}

func (m *mirror) addSuite(s suite, pkgs ...fakePackage) {
	var index bytes.Buffer
	zw := gzip.NewWriter(&index)
	for _, p := range pkgs {
		var data bytes.Buffer
		tw := tar.NewWriter(&data)
		for _, f := range p.files {
			h := tar.Header{Name: f.path, Typeflag: f.kind, Mode: 0o644, Linkname: f.text}
			if f.kind == tar.TypeReg {
				h.Linkname, h.Size = "", int64(len(f.text))
			}
			must(0, tw.WriteHeader(&h))
			must(io.WriteString(tw, f.text[:h.Size]))
		}
		must(0, tw.Close())
		deb := ar(member{"debian-binary", []byte("2.0\n")}, member{"data.tar", data.Bytes()})
		m.files[s.dir+"/pool/"+p.name+".deb"] = &fstest.MapFile{Data: deb}
		fmt.Fprintf(zw, "Package: %s\nVersion: %s\nArchitecture: all\nFilename: pool/%[1]s.deb\nSHA256: %[3]x\n\n", p.name, p.version, sha256.Sum256(deb))
	}
	must(0, zw.Close())
	dists, file := s.dir+"/dists/"+s.name+"/", "main/binary-amd64/Packages.gz"
	m.files[dists+file] = &fstest.MapFile{Data: index.Bytes()}
	m.sign(dists+"InRelease", fmt.Sprintf("Codename: %s\nSHA256:\n %x %d %s\n", s.name, sha256.Sum256(index.Bytes()), index.Len(), file))
}

func (m *mirror) sign(path, text string) {
	var signed bytes.Buffer
	w := must(clearsign.Encode(&signed, m.key.PrivateKey, nil))
	must(io.WriteString(w, text))
	must(0, w.Close())
	m.files[path] = &fstest.MapFile{Data: signed.Bytes()}
}

func (m *mirror) serve(t *testing.T) *Archive {
	server := httptest.NewServer(http.FileServerFS(m.files))
	t.Cleanup(server.Close)
	t.Setenv(mirrorVar, server.URL+"/")
	a := NewArchive(cache.Cache(t.TempDir()), "amd64")
	a.keyring = func() (openpgp.EntityList, error) { return openpgp.EntityList{m.key}, nil }
	return a
}

type member struct {
	name string
	data []byte
}

func ar(members ...member) []byte {
	out := []byte("!<arch>\n")
	for _, m := range members {
		out = append(fmt.Appendf(out, "%-48s%-10d`\n", m.name, len(m.data)), m.data...)
		if len(m.data)%2 == 1 {
			out = append(out, '\n')
		}
	}
	return out
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
