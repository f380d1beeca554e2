// Command vks-cmp-sidecar is the generate and version of vks-cmp alone, for Argo CD's repo-server.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
)

func main() {
	os.Exit(sidecar.Main(sidecar.CollectEarly, func(_ *sidecar.Session, root *cobra.Command) {
		root.Long += "\n\nThis is the sidecar's build, which has no other commands."
		root.CompletionOptions.DisableDefaultCmd = true
	}))
}
