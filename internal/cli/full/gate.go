package full

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addGate gives a command the flags that gate and approve share, and returns the function that makes their request.
func (a *app) addGate(cmd *cobra.Command) func(paths []string) (gate.Request, error) {
	var base string
	cmd.Flags().StringVar(&base, "base", "", "Git `revision` that the change is to be merged into (default: the CI job's, else origin/HEAD)")
	diff := addChoice(cmd, "diff", "", "where Argo CD computes its diff, as for patch", "server", "server", "local")
	router := a.addSource(cmd)
	query := addQuery(cmd)
	return func(paths []string) (request gate.Request, err error) {
		if base == "" {
			if base, err = a.findBase(cmd.Context(), orHere(paths)[0]); err != nil {
				return request, err
			}
		}
		request.LocalDiff, request.ApproveCommand = diff.value == "local", approveCommand(cmd, paths, base)
		if len(paths) == 0 {
			paths = []string{cmp.Or(filetree.RootOf("."), ".")}
		}
		comment, _ := cmd.Flags().GetString("comment")
		typed := []*string{&comment, &router.SnapshotFile, &router.Kubeconfig, &query.Repo}
		for i := range query.Checkouts {
			typed = append(typed, &query.Checkouts[i].Dir)
		}
		if err := enterRepository(paths, typed); err != nil {
			return request, err
		}
		err = a.resolveFlagsForComparison(query, paths, router)
		request.Request = change.Request{Base: base, Query: *query, Router: router, Outputs: []string{comment}}
		return request, err
	}
}

// enterRepository makes the root above the paths the working directory, and spells them and some other files anew from there.
// An approval holds the gate's words, so those must name a file alike wherever the gate is run.
func enterRepository(paths []string, others []*string) error {
	home, _ := filetree.Find(paths[0])
	if !home.IsRepository() || filetree.IsStream(paths[0]) || filetree.RootOf(paths[0]) == "." {
		return nil
	}
	for i, path := range paths {
		paths[i] = home.NameOf(path)
	}
	for _, file := range others {
		if *file != "" && *file != "-" && !filepath.IsAbs(*file) {
			*file = filepath.Join(home.NameOf("."), *file)
		}
	}
	return os.Chdir(home.Dir())
}

// approveCommand repeats each flag that bears on the verdict.
func approveCommand(cmd *cobra.Command, paths []string, base string) []string {
	words := []string{"vks-cmp", "approve"}
	for _, path := range paths {
		if path != "." {
			words = append(words, report.PathArgument(path))
		}
	}
	words = append(words, "--base", base)
	for _, name := range []string{"snapshot", "diff", "argocd-version", "kustomize-build-options", "repo", "context", "namespace"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	for _, checkout := range cmd.Flags().Lookup("checkout").Value.(checkouts).scope.Checkouts {
		words = append(words, "--checkout", cluster.WithoutLogin(checkout.URL)+"="+checkout.Dir)
	}
	if cmd.Flags().Changed("live") {
		words = append(words, "--live")
	}
	return words
}

func (a *app) gate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [PATH...]",
		Short: "Say whether a pull request may be merged",
		Long: "Does the work of patch --check, check and plan --base, with one report. It fails where the change replaces\n" +
			"or removes nodes, is not understood, or brings an error, until that is cured or approved.",
		Example: "  vks-cmp gate\n  vks-cmp gate --base origin/prod -o github --comment comment.md",
	}
	var comment string
	cmd.Flags().StringVar(&comment, "comment", "", "also write the report as Markdown to this `file`")
	format := addFormat(cmd, "text", "json", "markdown", "github", "sarif")
	newRequest := a.addGate(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		// This stays if the run fails or is killed. The pull request may have brought a file of that name.
		if comment != "" && !safefile.IsStream(comment) {
			if err := safefile.WriteReport(comment, gate.UnfinishedComment); err != nil {
				return err
			}
		}
		request, err := newRequest(paths)
		if err != nil {
			return err
		}
		result, err := gate.Run(cmd.Context(), request)
		if err != nil {
			return err
		}
		switch format.value {
		case "json":
			a.Print(report.JSON(result))
		case "markdown":
			a.Print(result.Markdown())
		case "github":
			a.Print(result.Annotations().GitHub() + result.Text(report.Style{}))
		case "sarif":
			a.Print(result.Annotations().SARIF(sidecar.ToolVersion()))
		default:
			a.Print(result.Text(a.style()))
		}
		if !result.Pass {
			a.Found()
		}
		if comment == "" {
			return nil
		}
		return safefile.WriteReport(request.Outputs[0], result.Markdown())
	}
	return cmd
}

func (a *app) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [PATH...] --reason TEXT",
		Short: "Approve what blocks the gate now",
		Long: "Writes a file for each Cluster under .vks-cmp/approvals, to be committed with the change. It holds for this very\n" +
			"change, and renews the Cluster's seal. A deletion is approved only with --cluster, and an error only with --rule.",
		Example: "  vks-cmp approve --reason 'upgrade dev to 1.32'\n" +
			"  vks-cmp approve --reason 'no longer needed' --cluster dev/sandbox",
	}
	var choice gate.Choice
	flags := cmd.Flags()
	flags.StringVar(&choice.Reason, "reason", "", "why the change is meant; the report shows it")
	flags.StringArrayVar(&choice.Clusters, "cluster", nil, "approve only this Cluster, as `[NAMESPACE/]NAME[@SUPERVISOR]`; may be repeated")
	flags.StringSliceVar(&choice.Rules, "rule", nil, "also approve the errors of the rule with this `name`; may be repeated")
	newRequest := a.addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if strings.TrimSpace(choice.Reason) == "" {
			return errors.New("--reason is missing; say why the change is meant")
		}
		// The files are meant for Git.
		a.redact.ShowValues = false
		request, err := newRequest(paths)
		if err != nil {
			return err
		}
		done, err := gate.Approve(cmd.Context(), request, choice)
		if err != nil {
			return err
		}
		a.Print(done.Text())
		if len(done.Left) > 0 && len(choice.Clusters) == 0 {
			a.Found()
		}
		return nil
	}
	return cmd
}
