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
)

// diskVersion numbers the format of the state file. Every later release must read it.
const diskVersion = 1

const (
	diskName      = "node.json"
	unsavedSuffix = ".next"
)

// laneKeys has a key for each lane.
type laneKeys [v1alpha1.Lanes]wgtypes.Key

// disk is what a node remembers across restarts and reboots.
type disk struct {
	path string
	// saved is the file's contents.
	saved []byte
	// private are the keys, parsed.
	private laneKeys

	Version int `json:"version"`
	// Keys are the private keys by lane, in base64.
	Keys map[v1alpha1.Lane]string `json:"keys"`
	// Rotations name the rotation that each key is from, if it is not the node's first.
	Rotations map[v1alpha1.Lane]string `json:"rotations,omitempty"`
	// Addresses maps each slice to its pods' addresses, held by pod UID, and the router's.
	Addresses map[string]v1alpha1.Allocations `json:"addresses,omitempty"`
	// Paths is what probes last showed, by address probed, so that a restarted agent decides as before.
	Paths map[netip.Addr]probe.Findings `json:"paths,omitempty"`
}

// openDisk reads the state in dir, and makes a key for each lane that has none.
func openDisk(dir string) (*disk, error) {
	d := &disk{path: filepath.Join(dir, diskName), Version: diskVersion, Keys: map[v1alpha1.Lane]string{}, Rotations: map[v1alpha1.Lane]string{}}
	damaged := func(cause string) error {
		return fmt.Errorf("%s is damaged (%s); delete it on the node, which then gets new keys and gives its pods new slice addresses", d.path, cause)
	}
	var err error
	switch d.saved, err = os.ReadFile(d.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(d.saved, d) != nil || d.Keys == nil || d.Rotations == nil: // the parser's error could quote a key
		return nil, damaged("it is not the expected JSON")
	case d.Version != diskVersion:
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d; install the release that wrote it", d.path, d.Version, diskVersion)
	}

	for lane := range v1alpha1.Lanes {
		if d.Keys[lane] == "" {
			if err := d.newKey(lane); err != nil {
				return nil, err
			}
		}
		if d.private[lane], err = wgtypes.ParseKey(d.Keys[lane]); err != nil {
			return nil, damaged(fmt.Sprintf("lane %d has no valid key", lane))
		}
	}
	return d, d.save()
}

func (d *disk) newKey(lane v1alpha1.Lane) (err error) {
	if d.private[lane], err = wgtypes.GeneratePrivateKey(); err == nil {
		d.Keys[lane] = d.private[lane].String()
	}
	return err
}

// rotate replaces the keys that are not from their lanes' rotations. They must be saved before they are used.
func (d *disk) rotate(gateways []v1alpha1.GatewayNode) error {
	for _, g := range gateways {
		if g.Rotation == "" || g.Rotation == d.Rotations[g.Lane] {
			continue
		}
		if err := d.newKey(g.Lane); err != nil {
			return err
		}
		d.Rotations[g.Lane] = g.Rotation
	}
	return nil
}

func (d *disk) publicKeys() (keys laneKeys) {
	for lane, key := range d.private {
		keys[lane] = key.PublicKey()
	}
	return keys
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
