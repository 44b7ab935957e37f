//go:build bench && linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// startProxyPod does a kubelet's work for a Gateway: it runs the Deployment's container in the
// files of Skein's image. They are copies, so that it shares no page with another process.
func startProxyPod(t *testing.T, server *testenv.Cluster, gateway string) process {
	name := testenv.Named(metav1.NamespaceDefault, provision.Name(gateway))
	deployment := &appsv1.Deployment{ObjectMeta: name}
	server.AwaitObject(t, deployment, func() bool { return true })
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{routing.Audience}}}
	testenv.Must(t, server.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: name}, token))
	skeind, err := os.ReadFile(filepath.Join(root, "bin", "skeind"))
	testenv.Must(t, err)

	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.CacheDir(t), "roots", "image"))))
	files, err := os.OpenRoot(dir)
	testenv.Must(t, err)
	defer files.Close()
	testenv.Must(t, files.Remove("var/run")) // an absolute link, which from here leads to the host's /run
	testenv.Must(t, files.MkdirAll("."+routing.WorkDir, 0o755))
	for path, content := range map[string][]byte{
		"/skeind":         skeind,
		"/dev/null":       nil,
		"/etc/hosts":      []byte("127.0.0.1 " + routing.OperatorHost + "\n"),
		routing.TokenFile: []byte(token.Status.Token),
	} {
		testenv.Must(t, files.MkdirAll("."+filepath.Dir(path), 0o755))
		file, err := files.OpenFile("."+path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
		testenv.Must(t, err)
		// In pieces, as an image is unpacked. One large write can make large pages in the cache, which are mapped whole.
		for piece := range slices.Chunk(content, 32<<10) {
			_, err := file.Write(piece)
			testenv.Must(t, err)
		}
		testenv.Must(t, file.Close())
	}
	testenv.Must(t, files.Symlink("/proc/self/fd/1", "dev/stdout"))
	for _, path := range []string{"/dev/null", "/proc"} {
		testenv.Must(t, syscall.Mount(path, filepath.Join(dir, path), "", syscall.MS_BIND, ""))
		t.Cleanup(func() { testenv.Must(t, syscall.Unmount(filepath.Join(dir, path), syscall.MNT_DETACH)) })
	}

	container := deployment.Spec.Template.Spec.Containers[0]
	cmd := exec.CommandContext(t.Context(), "/skeind", container.Args...)
	cmd.SysProcAttr = unprivileged()
	cmd.SysProcAttr.Chroot, cmd.Dir, cmd.Env = dir, "/", []string{}
	for _, v := range container.Env {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	p, _ := start(t, cmd)
	return p
}

// unprivileged runs a program as a pod's user. As root, nginx would change to a user that the namespace lacks.
func unprivileged() *syscall.SysProcAttr {
	user := []syscall.SysProcIDMap{{ContainerID: 65532, Size: 1}}
	return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: user, GidMappings: user}
}
