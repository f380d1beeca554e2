package full

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

func addExclude(cmd *cobra.Command, scope *repo.Scope) {
	cmd.Flags().StringArrayVar(&scope.Exclude, "exclude", nil, "`glob` of files to leave out, from the repository's root")
}

// loadProject reads the project file of the repository around the first path. Flags win over it.
func loadProject(scope *repo.Scope, settings *render.Settings, repo string, paths []string) (err error) {
	if err := config.CheckGlobs(scope.Exclude); err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	if scope.Project, err = config.Load(cmp.Or(repo, render.GitRoot(append(slices.Clone(paths), ".")[0]))); err == nil {
		settings.Version = settings.Version.Or(scope.Project.Version())
	}
	return err
}

// orProject gives a command without paths the repository, if that has a project file.
func orProject(cmd *cobra.Command, paths []string) ([]string, error) {
	if root := render.GitRoot("."); len(paths) == 0 && config.Exists(root) {
		return []string{root}, nil
	}
	return paths, sidecar.Takes(1, -1)(cmd, paths)
}

// eachSupervisor opens each state once, with the deliveries that go to it.
func (a *app) eachSupervisor(ctx context.Context, flags *stateFlags, p config.Project, deliveries []delivery.Delivery, visit func(state, []delivery.Delivery) error) error {
	byEntry := map[config.SupervisorConfig][]delivery.Delivery{}
	var entries []config.SupervisorConfig
	usesProject := flags.defersTo(p)
	for _, d := range deliveries {
		var entry config.SupervisorConfig
		if usesProject {
			entry = p.SupervisorFor(d.Server())
		}
		if byEntry[entry] == nil {
			entries = append(entries, entry)
		}
		byEntry[entry] = append(byEntry[entry], d)
	}
	if len(entries) == 0 && !usesProject {
		entries = append(entries, config.SupervisorConfig{})
	}
	for _, entry := range entries {
		own := flags
		if usesProject {
			own = flags.forEntry(p, entry)
		}
		state, err := a.open(ctx, own, byEntry[entry]...)
		if err == nil {
			err = visit(state, byEntry[entry])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// defersTo reports whether the project's Supervisors say where the state is, since no flag does.
func (s *stateFlags) defersTo(p config.Project) bool {
	return s.file == "" && s.Context == "" && len(p.Supervisors) > 0
}

// forEntry are the flags for one of the project's Supervisors. For a destination that it lacks they give no state.
func (s *stateFlags) forEntry(p config.Project, entry config.SupervisorConfig) *stateFlags {
	connection := *s.connection
	connection.Context = entry.Context
	own := &stateFlags{connection: &connection, live: s.live && (entry.Context != "" || entry.Destination != "" && len(p.Supervisors) == 1)}
	if !s.live && entry.Snapshot != "" && p.Has(entry.Snapshot) {
		own.file = p.Path(entry.Snapshot)
	}
	return own
}

func (a *app) init() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write " + config.FileName + " from what the repository holds",
		Long:    "Lists the Supervisors that the repository's Applications deliver Clusters to, and prints what to do next. It overwrites nothing.",
		Example: "  vks-cmp init",
		Args:    sidecar.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, steps, err := repo.Init(cmd.Context(), render.GitRoot("."))
			if err == nil {
				a.Note("wrote %s", path)
				a.Print(steps)
			}
			return err
		},
	}
}
