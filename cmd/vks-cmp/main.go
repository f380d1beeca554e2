// Command vks-cmp lets Argo CD run VMware vSphere Kubernetes Service clusters safely.
package main

import (
	"os"

	"github.com/vks-cmp/vks-cmp/internal/cli/full"
)

func main() { os.Exit(full.Main()) }
