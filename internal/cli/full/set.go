package full

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/commands/set"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (a *app) set() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set [PATH...]",
		Short: "Write a variable, an OS or a patch of Clusters into Git, in waves",
		Long: "Gives the next wave of the selected Clusters an edit, and prints what that does to their nodes. Run it again after\n" +
			"each wave. A Cluster in which check would find an error stays as it is, and the exit code is then 1.",
		Example: "  vks-cmp set --variable vmClass=best-effort-xlarge --max 2 --write\n" +
			"  vks-cmp set --cluster search --pool general --os os-name=ubuntu,os-version=22.04",
	}
	var edit editFlags
	cmd.Flags().StringArrayVar(&edit.variables, "variable", nil, "`NAME[.KEY]=YAML` to set; null removes it; may be repeated")
	cmd.Flags().StringVar(&edit.os, "os", "", "`selector` of the OS, such as os-name=ubuntu,os-version=22.04")
	cmd.Flags().StringVar(&edit.patch, "patch", "", "`file` with a part of a Cluster, or of a pool, to merge in; null removes")
	cmd.Flags().StringVar(&edit.pool, "pool", "", "edit only the pool of this `name`, or control-plane")
	flags := a.addRewrite(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		goal, err := edit.parse()
		if err != nil {
			return err
		}
		return a.rewrite(cmd, paths, flags, true, func(request rollout.Request) (batch.Result, error) {
			return set.Run(cmd.Context(), goal, request)
		})
	}
	return cmd
}

// editFlags say what set is to write.
type editFlags struct {
	variables       []string
	os, patch, pool string
}

func (f editFlags) parse() (goal set.Goal, err error) {
	if len(f.variables) == 0 && f.os+f.patch == "" {
		return goal, errors.New("say what to set: --variable NAME=YAML, --os SELECTOR or --patch FILE")
	}
	goal.Pool = f.pool
	for _, text := range f.variables {
		assignment, err := set.ParseAssignment(text)
		if err != nil {
			return goal, err
		}
		goal.Variables = append(goal.Variables, assignment)
	}
	if f.os != "" {
		if goal.OS, err = release.ParseSelector(f.os); err != nil {
			return goal, fmt.Errorf("--os: %w", err)
		}
	}
	if f.patch != "" {
		goal.Patch, err = set.ReadPatch(f.patch, f.pool != "")
	}
	return goal, err
}
