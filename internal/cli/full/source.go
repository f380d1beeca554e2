package full

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// addConnection gives a command kubectl's flags.
func (a *app) addConnection(cmd *cobra.Command) *supervisors.Router {
	router, flags := &supervisors.Router{Observer: a.Session}, cmd.Flags()
	addKubeconfig(cmd, router)
	flags.StringVar(&router.Context, "context", "", "kubeconfig context")
	flags.StringVarP(&router.Namespace, "namespace", "n", "", "namespace (default: the context's)")
	flags.BoolVarP(&router.AllNamespaces, "all-namespaces", "A", false, "every namespace")
	return router
}

func addKubeconfig(cmd *cobra.Command, router *supervisors.Router) {
	cmd.Flags().StringVar(&router.Kubeconfig, "kubeconfig", "", "kubeconfig file")
	cmd.Flags().DurationVar(&router.Timeout, "request-timeout", 30*time.Second, "limit on each request")
}

// addSource gives a command the flags that say where it learns a Supervisor's state.
func (a *app) addSource(cmd *cobra.Command) *supervisors.Router {
	cmd.Flags().SortFlags = false
	router := a.addConnection(cmd)
	cmd.Flags().StringVar(&router.SnapshotFile, "snapshot", "", "`file` from vks-cmp snapshot, or from kubectl get -o yaml")
	cmd.Flags().BoolVar(&router.Live, "live", false, "ask the Supervisor")
	return router
}

// prepare completes a router once the flags are parsed and the project file is read.
func (a *app) prepare(router *supervisors.Router, project config.Project) error {
	router.Project, router.Redact, a.router = project, a.redact, router
	return router.Validate()
}

// openFor opens the Supervisor of a NAME or NAMESPACE/NAME argument, and returns the name. root is the repository, or "".
func (a *app) openFor(ctx context.Context, router *supervisors.Router, root, argument string) (supervisors.State, string, error) {
	namespace, name := manifest.SplitName(argument)
	router.Namespace = cmp.Or(namespace, router.Namespace)
	project, err := config.Load(root)
	if err := cmp.Or(err, a.prepare(router, project)); err != nil {
		return supervisors.State{}, name, err
	}
	state, err := router.OpenFor(ctx, name)
	return state, name, err
}

// addOneSource is addSource for a command that works on one Supervisor.
func (a *app) addOneSource(cmd *cobra.Command) *supervisors.Router {
	router := a.addSource(cmd)
	cmd.Flags().StringVar(&router.Supervisor, "supervisor", "", "`destination` of one of the project file's Supervisors")
	return router
}

func addKeep(cmd *cobra.Command, keep *redact.Keep) {
	cmd.Flags().StringSliceVar(&keep.Names, "keep", nil,
		"`name` of a variable, annotation or class whose text is no secret, and may go into Git")
}
