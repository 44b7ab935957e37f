package debian

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/ulikunitz/xz"
)

// copyData writes the tar archive of a package's files to w.
func copyData(w io.Writer, deb []byte) error {
	name, data, err := dataMember(deb)
	if err != nil {
		return err
	}
	r, err := decompress(name, bytes.NewReader(data))
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return err
}

// dataMember finds data.tar in a package, which is an ar archive: see deb(5).
func dataMember(deb []byte) (name string, data []byte, err error) {
	const headerSize = 60
	rest, ok := bytes.CutPrefix(deb, []byte("!<arch>\n"))
	if !ok {
		return "", nil, errors.New("not a Debian package")
	}
	for len(rest) >= headerSize {
		name := strings.TrimRight(string(rest[:16]), " /")
		size, err := strconv.Atoi(strings.TrimSpace(string(rest[48:58])))
		rest = rest[headerSize:]
		if err != nil || size < 0 || size > len(rest) {
			return "", nil, fmt.Errorf("member %q is cut short", name)
		}
		if strings.HasPrefix(name, "data.tar") {
			return name, rest[:size], nil
		}
		rest = rest[min(size+size%2, len(rest)):] // members start at even offsets
	}
	return "", nil, errors.New("the package has no data.tar")
}

func decompress(name string, r io.Reader) (io.Reader, error) {
	switch path.Ext(name) {
	case ".xz":
		return xz.NewReader(r)
	case ".gz":
		return gzip.NewReader(r)
	case ".tar":
		return r, nil
	}
	return nil, fmt.Errorf("%s has an unknown compression", name)
}
