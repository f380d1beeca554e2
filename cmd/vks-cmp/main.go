// Command vks-cmp lets Argo CD run VMware vSphere Kubernetes Service clusters safely.
package main

import (
	"os"

	"github.com/vks-cmp/vks-cmp/internal/cli"
)

func main() { os.Exit(cli.Main()) }
