package full

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/adopt"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

func (a *app) adopt() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt NAME | -A",
		Short: "Bring a live Cluster, such as a retired TKC's, into Git",
		Long: "Writes a clean Cluster and, with --repo-url, its patched Application, and proves with plan that syncing them\n" +
			"replaces no node. While the TKC exists, it prints the steps to retire it instead. It never writes to a Supervisor.",
		Example: "  vks-cmp adopt payments -n prod --snapshot supervisor.snapshot --repo-url https://git.example.com/fleet.git\n" +
			"  vks-cmp adopt -A --live --repo-url https://git.example.com/fleet.git --out .",
		Args: sidecar.Takes(0, 1),
	}
	run := &adopt.Request{}
	set := cmd.Flags()
	set.StringVar(&run.Out, "out", "", "write files below this `directory`, the repository's root (default: stdout)")
	set.StringVar(&run.Target.RepoURL, "repo-url", "", "the Application's repository; without it, no Application is written")
	set.StringVar(
		&run.Target.Path,
		"path",
		"",
		"the Cluster's directory in the repository; with -A, the parent of each NAMESPACE/NAME (default: clusters/NAMESPACE/NAME)",
	)
	set.StringVar(
		&run.Target.Destination,
		"destination",
		"",
		"the Supervisor's address or name in Argo CD (default: the project file's, else the kubeconfig's server, else "+
			argocd.InCluster+")",
	)
	set.StringVar(&run.Target.Revision, "revision", "HEAD", "the Application's targetRevision")
	set.StringVar(&run.Target.Project, "project", "default", "the Application's project")
	set.StringVar(&run.Target.Namespace, "app-namespace", "argocd", "the Application's namespace")
	set.BoolVar(&run.Plugin, "plugin", false, "render the source with the plugin")
	protect := set.Bool(pluginspec.Protect, true, "keep Argo CD from deleting the Cluster with its file or its Application")
	addKeep(cmd, &run.Keep)
	addSettings(cmd, &run.Settings)
	router := a.addOneSource(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !router.AllNamespaces {
			return sidecar.Takes(1, 1)(cmd, nil)
		}
		if err := run.Validate(); err != nil {
			return err
		}
		state, name, err := a.openFor(
			cmd.Context(),
			router,
			cmp.Or(filetree.RootOf(cmp.Or(run.Out, ".")), filetree.RootOf(".")),
			append(args, "")[0],
		)
		if err != nil {
			return err
		}
		run.Name, run.Namespace = name, router.Namespace
		run.Host, run.Redact = cmp.Or(state.Name, state.Host()), a.redact
		run.Protection = normalize.Protection{Off: !*protect, Confirms: run.Target.RepoURL != "" || set.Changed(pluginspec.Protect)}
		tree, err := repo.CollectProject(cmd.Context(), repo.Scope{Project: router.Project})
		if err != nil {
			return err
		}
		run.Keep.AddRepository(tree.Objects())
		run.Patch = patch.Options{Plugin: run.Plugin, Settings: run.Settings}.One
		result, err := adopt.Run(cmd.Context(), state.Predictor, *run)
		if result == nil || err != nil {
			return cmp.Or(err, state.NoSuchCluster(run.Namespace, run.Name))
		}
		for _, text := range result.LeftOut {
			a.NoteBlock(text)
			a.Found()
		}
		if run.Out == "" {
			return a.printOrWrite(cmd.Context(), editMode{}, result.Result)
		}
		a.printNotes(result.Result)
		written, err := adopt.Write(cmd.Context(), run.Out, result.Files...)
		for _, path := range written {
			a.Note("wrote %s", path)
		}
		return err
	}
	return cmd
}
