package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/drift"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

func (a *app) drift() *cobra.Command {
	command := &cobra.Command{
		Use:   "drift APP_FILE",
		Short: "Explain why an Application is OutOfSync, or what it hides, and give the narrowest cure",
		Long: "Runs Argo CD's own diff with the Application's settings, and sorts each differing field: written by the\n" +
			"Supervisor, edited in Git, edited live, or hidden. Exits 1 while anything differs.",
		Example: "  vks-cmp drift apps/payments.yaml --snapshot supervisor.snapshot\n  vks-cmp drift apps/payments.yaml --live --write",
		Args:    takes(1, -1),
	}
	var write bool
	query := &workspace.Query{}
	command.Flags().BoolVarP(&write, "write", "w", false, "add the derived ignore rules to the Application's file")
	command.Flags().StringVar(&query.Repo, "repo", "", "work tree that holds the sources (default: the file's Git root)")
	format := addFormat(command, "text", "json")
	flags := addState(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		ctx := command.Context()
		if err := errors.Join(flags.required(), editMode{write: write}.validate(paths), a.complete(query, paths, flags.Namespace)); err != nil {
			return err
		}
		deliveries, err := collectApplications(ctx, *query)
		if err != nil {
			return err
		}
		state, err := a.open(ctx, flags, deliveries)
		if err != nil {
			return err
		}
		request := drift.Request{Deliveries: deliveries, State: state.Snapshot}
		if state.client != nil {
			request.Get = func(o *manifest.Object) (*manifest.Object, error) { return state.client.Get(ctx, o) }
			request.DryRun = func(o *manifest.Object) (*manifest.Object, error) { return state.client.DryRun(ctx, o) }
		}
		result, err := drift.Run(request)
		if err != nil {
			return err
		}
		if format.value == "json" {
			a.print(report.JSON(result))
		} else {
			a.print(result.Text(a.colors()))
		}
		if write {
			a.writeRules(result.Rules())
		}
		if result.Drifts(write) {
			a.found()
		}
		return nil
	}
	return command
}

func collectApplications(ctx context.Context, query workspace.Query) ([]delivery.Delivery, error) {
	collection, err := workspace.CollectWhole(ctx, query)
	if err != nil {
		return nil, err
	}
	deliveries := slices.DeleteFunc(collection.Deliveries, func(d delivery.Delivery) bool { return d.App == nil })
	switch {
	case len(deliveries) > 0:
		return deliveries, nil
	case len(collection.Unread) > 0:
		return nil, collection.Unread[0]
	}
	return nil, fmt.Errorf("%s: holds no Application; for one without a file, pipe in `kubectl get application NAME -o yaml` and give --repo", query.Paths[0])
}

func (a *app) writeRules(rules map[*manifest.Object][]drift.Rule) {
	owners := slices.SortedFunc(maps.Keys(rules), func(x, y *manifest.Object) int { return cmp.Compare(x.File+x.Name(), y.File+y.Name()) })
	for _, owner := range owners {
		if err := writeRulesOf(owner, rules[owner]); err != nil {
			a.fail(fmt.Errorf("%w; add the rules above by hand", err))
		} else {
			a.note("wrote %s to %s", report.Plural(len(rules[owner]), "rule"), owner.File)
		}
	}
}

func writeRulesOf(owner *manifest.Object, rules []drift.Rule) error {
	if !owner.InFile() {
		return owner.Errorf(nil, "is rendered, not written in a file")
	}
	data, err := manifest.ReadFile(owner.File, manifest.MaxManifestBytes)
	if err != nil {
		return err
	}
	file, err := manifest.ParseTemplate(owner.File, data)
	if err != nil {
		return err
	}
	var fault error
	edited, err := yamledit.EditObjects(file, func(o *manifest.Object) {
		if o.Identity() == owner.Identity() {
			fault = drift.AddRules(o, rules)
		}
	})
	if err := errors.Join(fault, err); err != nil {
		return err
	}
	return yamledit.Overwrite(owner.File, data, edited.Data)
}
