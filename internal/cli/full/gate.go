package full

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
)

// addGate gives a command the flags that gate and approve share, and returns the function that runs the gate.
func (a *app) addGate(cmd *cobra.Command) func(paths []string) (gate.Result, error) {
	var base string
	cmd.Flags().StringVar(&base, "base", "", "Git `revision` that the change is to be merged into, such as origin/main")
	diff := addChoice(cmd, "diff", "", "where Argo CD computes its diff, as for patch", "server", "server", "local")
	router := a.addSource(cmd)
	query := addQuery(cmd)
	return func(paths []string) (gate.Result, error) {
		if base == "" {
			return gate.Result{}, errors.New(
				"--base is missing; give the branch that the change is to be merged into, such as origin/main",
			)
		}
		if len(paths) == 0 {
			paths = []string{cmp.Or(filetree.RootOf("."), ".")}
		}
		if err := a.resolveFlagsForComparison(query, paths, router); err != nil {
			return gate.Result{}, err
		}
		comment, _ := cmd.Flags().GetString("comment")
		request := change.Request{Base: base, Query: *query, Router: router, Outputs: []string{comment}}
		return gate.Run(cmd.Context(), gate.Request{Request: request, LocalDiff: diff.value == "local"})
	}
}

func (a *app) gate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [PATH...] --base REVISION",
		Short: "Say whether a pull request may be merged",
		Long: "Does the work of patch --check, check and plan --base, with one report. It fails where the change replaces\n" +
			"or removes nodes, is not understood, or brings an error, until that is cured or approved.",
		Example: "  vks-cmp gate --base origin/main\n  vks-cmp gate --base origin/main -o github --comment comment.md",
	}
	var comment string
	cmd.Flags().StringVar(&comment, "comment", "", "also write the report as Markdown to this `file`")
	format := addFormat(cmd, "text", "json", "markdown", "github", "sarif")
	run := a.addGate(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		// This stays if the run fails or is killed. The pull request may have brought a file of that name.
		if comment != "" && !safefile.IsStream(comment) {
			if err := safefile.WriteReport(comment, gate.UnfinishedComment); err != nil {
				return err
			}
		}
		result, err := run(paths)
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
		return safefile.WriteReport(comment, result.Markdown())
	}
	return cmd
}

func (a *app) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [PATH...] --base REVISION --reason TEXT",
		Short: "Approve what blocks the gate now",
		Long: "Writes a file under .vks-cmp/approvals, to be committed with the change. It holds for this very change:\n" +
			"any further edit to a Cluster needs a new approval. A deletion is approved only with --cluster.",
		Example: "  vks-cmp approve --base origin/main --reason 'upgrade dev to 1.32'\n" +
			"  vks-cmp approve --base origin/main --reason 'no longer needed' --cluster dev/sandbox",
	}
	var reason string
	var names []string
	cmd.Flags().StringVar(&reason, "reason", "", "why the change is meant; the report shows it")
	cmd.Flags().StringArrayVar(&names, "cluster", nil, "approve only this Cluster, as `[NAMESPACE/]NAME[@SUPERVISOR]`; may be repeated")
	run := a.addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if strings.TrimSpace(reason) == "" {
			return errors.New("--reason is missing; say why the change is meant")
		}
		// The file is meant for Git.
		a.redact.ShowValues = false
		result, err := run(paths)
		if err != nil {
			return err
		}
		done, err := result.Approve(cmd.Context(), reason, names)
		a.Print(result.ApprovalText(done))
		if len(done.Left) > 0 && len(names) == 0 {
			a.Found()
		}
		return err
	}
	return cmd
}
