// Command acmesolver runs cert-manager's answerer of one HTTP-01 challenge, with the flags that cert-manager gives its pod.
package main

import (
	"flag"
	"log"

	"github.com/cert-manager/cert-manager/pkg/issuer/acme/http/solver"
	"github.com/go-logr/logr"
)

func main() {
	var s solver.HTTP01Solver
	flag.IntVar(&s.ListenPort, "listen-port", 0, "the port")
	flag.StringVar(&s.Domain, "domain", "", "the name being proved")
	flag.StringVar(&s.Token, "token", "", "the last part of the challenge's path")
	flag.StringVar(&s.Key, "key", "", "the answer")
	flag.Parse()
	log.Fatal(s.Listen(logr.Discard()))
}
