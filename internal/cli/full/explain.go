package full

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
)

func (a *app) explain() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [RULE]",
		Short:   "Say what a finding's rule means, what it rests on, and how to cure it",
		Long:    "Prints a rule's section of the manual. A finding names its rule in brackets. Without a rule, it lists them all.",
		Example: "  vks-cmp explain tkr-data-missing",
		Args:    sidecar.Takes(0, 1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return report.RuleNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, name := range report.RuleNames() {
					a.Print(fmt.Sprintf("%-27s %s\n", name, report.Rule(name).Explain().Summary))
				}
				return nil
			}
			rule := gate.RuleOf(args[0])
			if slices.Contains(standing.States, standing.State(args[0])) && !rule.IsKnown() {
				return fmt.Errorf("%s is a Cluster's state, not a rule; `vks-cmp status` names its cause, and "+
					"docs/troubleshooting.md its cure", args[0])
			}
			if !rule.IsKnown() {
				return rule.UnknownError()
			}
			a.Print(fmt.Sprintf("%s: %s.\n\n%s\n", rule, rule.Explain().Summary, rule.Explain().Text))
			return nil
		},
	}
}
