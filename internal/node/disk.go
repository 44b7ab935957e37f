package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// diskVersion numbers the format of the state file. Every later release must read it.
const diskVersion = 1

const (
	diskName      = "node.json"
	unsavedSuffix = ".next"
)

// disk is what a node remembers across restarts and reboots.
type disk struct {
	path string
	// saved is the file's contents.
	saved []byte

	Version int `json:"version"`
	// Keys are the private keys by lane, in base64.
	Keys map[v1alpha1.Lane]string `json:"keys"`
	// Addresses maps each slice to its pods' addresses, held by pod UID, and the router's.
	Addresses map[string]v1alpha1.Allocations `json:"addresses,omitempty"`
	// Paths is what probes last showed, by address probed, so that a restarted agent decides as before.
	Paths map[netip.Addr]probe.Path `json:"paths,omitempty"`
}

// openDisk reads the state in dir, and makes a key for each lane that has none.
func openDisk(dir string) (*disk, map[v1alpha1.Lane]wgtypes.Key, error) {
	d := &disk{path: filepath.Join(dir, diskName), Version: diskVersion, Keys: map[v1alpha1.Lane]string{}}
	damaged := func(cause string) error {
		return fmt.Errorf("%s is damaged (%s); delete it on the node, which then gets new keys and gives its pods new slice addresses", d.path, cause)
	}
	var err error
	switch d.saved, err = os.ReadFile(d.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, nil, err
	case json.Unmarshal(d.saved, d) != nil || d.Keys == nil: // the parser's error could quote a key
		return nil, nil, damaged("it is not the expected JSON")
	case d.Version != diskVersion:
		return nil, nil, fmt.Errorf("%s has format %d, and this release reads format %d; install the release that wrote it", d.path, d.Version, diskVersion)
	}

	keys := map[v1alpha1.Lane]wgtypes.Key{}
	for _, lane := range tunnel.Lanes {
		if d.Keys[lane] == "" {
			key, err := wgtypes.GeneratePrivateKey()
			if err != nil {
				return nil, nil, err
			}
			d.Keys[lane] = key.String()
		}
		if keys[lane], err = wgtypes.ParseKey(d.Keys[lane]); err != nil {
			return nil, nil, damaged(fmt.Sprintf("lane %d has no valid key", lane))
		}
	}
	return d, keys, d.save()
}

// save writes the state if it changed. A crash leaves the old file or the new, never a part.
func (d *disk) save() error {
	text, err := json.MarshalIndent(d, "", "  ")
	if err != nil || bytes.Equal(text, d.saved) {
		return err
	}
	next, err := os.OpenFile(d.path+unsavedSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = next.Write(text)
		err = errors.Join(err, next.Sync(), next.Close())
	}
	if err == nil {
		err = os.Rename(next.Name(), d.path)
	}
	if err != nil {
		return fmt.Errorf("save the node's state: %w", err)
	}
	d.saved = text
	return nil
}
