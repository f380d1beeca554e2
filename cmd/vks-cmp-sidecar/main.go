// Command vks-cmp-sidecar is the generate and version of vks-cmp alone, for Argo CD's repo-server.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/command"
)

func main() {
	os.Exit(command.Main(func(_ *command.Session, root *cobra.Command) {
		root.Long += "\n\nThis is the sidecar's build, which has no other commands."
		root.CompletionOptions.DisableDefaultCmd = true
	}))
}
