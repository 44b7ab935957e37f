// Command skein installs, joins and inspects Skein, and runs its lab.
package main

import (
	"os"

	"github.com/skein-project/skein/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
