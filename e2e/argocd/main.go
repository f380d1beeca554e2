// Command argocd is the three programs of Argo CD 2.14 that the suite runs, from Argo CD's own packages.
// As in the real program, ARGOCD_BINARY_NAME chooses among them.
package main

import (
	"os"

	controller "github.com/argoproj/argo-cd/v2/cmd/argocd-application-controller/commands"
	cmpserver "github.com/argoproj/argo-cd/v2/cmd/argocd-cmp-server/commands"
	reposerver "github.com/argoproj/argo-cd/v2/cmd/argocd-repo-server/commands"
	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "argocd"}
	root.AddCommand(controller.NewCommand(), reposerver.NewCommand(), cmpserver.NewCommand())
	root.SetArgs(append([]string{os.Getenv("ARGOCD_BINARY_NAME")}, os.Args[1:]...))
	if root.Execute() != nil {
		os.Exit(1)
	}
}
