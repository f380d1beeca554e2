package full

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// completer offers words for a flag or an argument. It reads files, and reaches no server.
type completer func(cmd *cobra.Command) []string

var flagCompleters = map[string]completer{
	"cluster":    fromSnapshots((*snapshot.Snapshot).ClusterNames),
	"to":         fromSnapshots((*snapshot.Snapshot).Versions, string(upgradepath.Patch), string(upgradepath.Minor)),
	"class":      fromSnapshots((*snapshot.Snapshot).ClassNames, "live"),
	"context":    completeContexts,
	"supervisor": completeSupervisors,
}

func addCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		for name, complete := range flagCompleters {
			// The only error is that the command lacks the flag.
			_ = cmd.RegisterFlagCompletionFunc(name, complete.forCobra)
		}
		if cmd.Name() == "repair" || cmd.Name() == "adopt" {
			cmd.ValidArgsFunction = flagCompleters["cluster"].forCobra
		}
	}
}

func (c completer) forCobra(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return slices.Compact(slices.Sorted(slices.Values(c(cmd)))), cobra.ShellCompDirectiveNoFileComp
}

// projectHere is empty where the file cannot be read. The command itself reports that.
func projectHere() config.Project {
	project, _ := config.Load(filetree.RootOf("."))
	return project
}

// fromSnapshots offers some words, and what the snapshot of --snapshot or else those of the project hold.
func fromSnapshots(list func(*snapshot.Snapshot) []string, always ...string) completer {
	return func(cmd *cobra.Command) []string {
		var paths []string
		if given, _ := cmd.Flags().GetString("snapshot"); given != "" {
			paths = append(paths, given)
		} else {
			project := projectHere()
			for _, entry := range project.Supervisors {
				paths = append(paths, project.Path(entry.Snapshot))
			}
		}
		words := slices.Clone(always)
		for _, path := range paths {
			if state, err := snapshot.Load(path); err == nil {
				words = append(words, list(state)...)
			}
		}
		return words
	}
}

func completeContexts(cmd *cobra.Command) (names []string) {
	kubeconfig, _ := cmd.Flags().GetString("kubeconfig")
	for _, one := range kubeclient.Contexts(kubeconfig) {
		names = append(names, one.Name)
	}
	return names
}

func completeSupervisors(*cobra.Command) (names []string) {
	for _, entry := range projectHere().Supervisors {
		names = append(names, entry.Destination)
	}
	return names
}
