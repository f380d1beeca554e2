package full

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/initialize"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

// addScope gives a command the flags that say which files it reads.
func addScope(cmd *cobra.Command, scope *repo.Scope) {
	cmd.Flags().StringArrayVar(&scope.Exclude, "exclude", nil, "`glob` of files to leave out, from the repository's root")
	addCheckout(cmd, scope)
}

func addCheckout(cmd *cobra.Command, scope *repo.Scope) {
	cmd.Flags().Var(checkouts{scope}, "checkout", "`URL=DIR` of a clone of another repository that Applications read; may be repeated")
}

// checkouts is the flag --checkout.
type checkouts struct{ scope *repo.Scope }

func (c checkouts) String() string { return "" }

func (c checkouts) Type() string { return "URL=DIR" }

func (c checkouts) Set(text string) error {
	checkout, err := repo.ParseCheckout(text)
	c.scope.Checkouts = append(c.scope.Checkouts, checkout)
	return err
}

// loadProject reads the project file of the repository around the first path. Flags win over it.
func (a *app) loadProject(scope *repo.Scope, settings *render.Settings, repo string, paths []string) (err error) {
	for _, glob := range scope.Exclude {
		if err := config.CheckGlob(glob); err != nil {
			return fmt.Errorf("--exclude: %w", err)
		}
	}
	root := cmp.Or(repo, filetree.RootOf(append(slices.Clone(paths), ".")[0]))
	if scope.Project, err = config.Load(root); err != nil {
		return err
	}
	settings.Outputs = a.openCache(root)
	settings.Version = settings.Version.Or(scope.Project.Version())
	if settings.Version.IsUnknown() && !a.hasToldOfVersion {
		a.hasToldOfVersion = true
		a.Note("Argo CD %s is newer than this vks-cmp knows, and is taken to behave as %s does", settings.Version, argoversion.Newest)
	}
	_, err = scope.Project.Running()
	return err
}

// orHere gives a command without paths the current directory.
func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

func (a *app) init() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write " + config.FileName + " from what the repository and Argo CD hold",
		Long: "Lists the Supervisors that Applications deliver this repository's Clusters to, and prints what to do next.\n" +
			"With --context it asks Argo CD, and so finds the Applications that have no file. It overwrites nothing.",
		Example: "  vks-cmp init\n  vks-cmp init --context hub",
		Args:    sidecar.Takes(0, 0),
	}
	var request initialize.Request
	router := &supervisors.Router{Observer: a.Session}
	cmd.Flags().StringVar(&request.ArgoCDContext, "context", "", "kubeconfig context of the cluster that runs Argo CD")
	addKubeconfig(cmd, router)
	addCheckout(cmd, &request.Scope)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request.Root, request.Contexts = filetree.RootOf("."), kubeclient.Contexts(router.Kubeconfig)
		request.ReadArgoCD = router.ReadArgoCD
		path, steps, err := initialize.Run(cmd.Context(), request)
		if err == nil {
			a.Note("wrote %s", path)
			a.Print(steps)
		}
		return err
	}
	return cmd
}
