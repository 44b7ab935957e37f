package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skein-project/skein/internal/demo"
)

// nextSteps prints commands that work, as they stand, in the shell that ran the demo.
type nextSteps struct {
	// skein is how that shell runs this program.
	skein            string
	lab              bool
	kubeconfig       string
	hub, front, back string
	namespace        string
}

func (n nextSteps) print(w io.Writer, r demo.Result) {
	skein, prefix := n.skein, ""
	if n.lab {
		skein, prefix = "skein", n.skein+" lab exec -- "
	}
	step := func(purpose string, commands ...string) {
		fmt.Fprintf(w, "\n  # %s\n", purpose)
		for _, command := range commands {
			fmt.Fprintf(w, "  %s%s\n", prefix, command)
		}
	}
	curl := "curl " + quote(r.URL)
	if r.Host != "" {
		curl = fmt.Sprintf("curl -H 'Host: %s' %s", r.Host, quote(r.URL))
	}

	fmt.Fprintf(w, "\nIt works: pod %s in %s answered, through the gateway in %s. Try next:\n", r.Pod, n.back, n.front)
	step("Make the request yourself.", curl)
	step("See every part, and whether it is ready.", skein+" status"+n.flags(n.hub))
	step("Add pods, and see them take turns to answer.", fmt.Sprintf("kubectl%s -n %s scale deployment web --replicas 3", n.flags(n.back), n.namespace))
	if !n.lab {
		step("Remove the shop, with all else in its namespace. Skein stays installed.",
			fmt.Sprintf("kubectl%s delete namespace %s", n.flags(n.front), n.namespace),
			fmt.Sprintf("kubectl%s delete namespace %s", n.flags(n.back), n.namespace),
			fmt.Sprintf("kubectl%s -n %s delete sliceconfigs.skein.dev %s", n.flags(n.hub), r.Slice.Namespace, r.Slice.Name))
		return
	}
	step("Call the backend from a pod in the other cluster, by its name in the slice.",
		fmt.Sprintf("kubectl%s -n %s run shopper --image lab/tools", n.flags(n.front), n.namespace),
		fmt.Sprintf("kubectl%s -n %s wait pod/shopper --for condition=Ready", n.flags(n.front), n.namespace),
		fmt.Sprintf("kubectl%s -n %s exec shopper -- curl -sS web.%[2]s.svc.clusterset.local", n.flags(n.front), n.namespace))
	fmt.Fprintf(w, "\n  # The lab is still running. This removes it.\n  %s lab down\n", n.skein)
}

func (n nextSteps) flags(context string) string {
	if n.kubeconfig != "" {
		return " --kubeconfig " + quote(n.kubeconfig) + " --context " + quote(context)
	}
	return " --context " + quote(context)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ownName returns a short way to run this program from the working directory.
func ownName() string {
	name := os.Args[0]
	if path, err := os.Executable(); err == nil && inLab() {
		name = path // the lab's PATH is not the shell's
	}
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(name) {
		if local, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(local) && filepath.Dir(local) != "." {
			name = local
		}
	}
	if inLab() && os.Getenv("SUDO_USER") != "" {
		return "sudo " + quote(name)
	}
	return quote(name)
}
