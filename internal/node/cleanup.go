package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/router"
)

// Cleanup removes all that an agent and its tunnels left on a node: the router,
// every slice0, the control sockets and the state file. It may be run again.
func Cleanup(routerPath, socketDir, stateDir string) error {
	errs := []error{router.Remove(routerPath)}
	files := []string{filepath.Join(stateDir, diskName), filepath.Join(stateDir, diskName+unsavedSuffix)}
	for lane := range v1alpha1.Lanes {
		files = append(files, filepath.Join(socketDir, router.LaneName(lane)+".sock"))
	}
	for _, file := range files {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
