package full

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func (a *app) snapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save what the other commands need from a Supervisor",
		Long: "Prints a Supervisor's releases, images, classes, Clusters and node groups, sorted and with secrets replaced\n" +
			"by a marker, so that the file is safe to commit. Name it *.snapshot: Argo CD would apply a *.yaml.",
		Example: "  vks-cmp snapshot -n prod --out supervisor.snapshot",
		Args:    sidecar.Takes(0, 0),
	}
	var scope kubeclient.Scope
	var out string
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&scope.CatalogOnly, "catalog", false, "keep only releases, images and classes")
	cmd.Flags().StringVar(&out, "out", "", "write this `file`, only once the snapshot is complete (default: stdout)")
	connection := addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := config.Load(render.GitRoot("."))
		if err != nil {
			return err
		} else if len(p.Supervisors) == 0 || out != "" || connection.Context != "" || connection.Namespace != "" {
			return a.takeSnapshot(cmd.Context(), connection, scope, out)
		}
		return a.snapshotEach(cmd.Context(), p, *connection, scope)
	}
	return cmd
}

// snapshotEach writes the snapshot of each of the project's Supervisors, for the namespaces that Git delivers to.
func (a *app) snapshotEach(ctx context.Context, p config.Project, connection connection, scope kubeclient.Scope) error {
	collection, err := repo.Collect(ctx, repo.Query{Paths: []string{p.Root}, Scope: repo.Scope{Project: p}, Settings: render.Settings{Version: p.Version()}})
	for _, entry := range p.Supervisors {
		if err != nil {
			return err
		} else if entry.Snapshot == "" || entry.Context == "" && len(p.Supervisors) > 1 {
			a.Fail(fmt.Errorf("%s: the Supervisor %s needs a snapshot and a context", p.Path(config.FileName), entry.Destination))
			continue
		}
		own := slices.DeleteFunc(slices.Clone(collection.Deliveries), func(d delivery.Delivery) bool { return p.SupervisorFor(d.Server()) != entry })
		connection.Context, scope.Namespaces = entry.Context, slices.DeleteFunc(delivery.Namespaces(own), func(name string) bool { return name == "" })
		path := p.Path(entry.Snapshot)
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := a.takeSnapshot(ctx, &connection, scope, path); err != nil {
			a.Fail(err)
		} else {
			a.Note("wrote %s", path)
		}
	}
	return nil
}

func (a *app) takeSnapshot(ctx context.Context, connection *connection, scope kubeclient.Scope, out string) error {
	client, err := connection.connect(ctx)
	if err != nil {
		return err
	}
	reading, err := a.read(ctx, client, connection, scope)
	if err != nil {
		return err
	}
	exported := snapshot.Export(reading.Record, reading.Objects)
	if names := snapshot.CustomVariables(exported); len(names) > 0 {
		a.Note("it keeps these custom variables; read them for secrets before you commit it: %s", strings.Join(names, ", "))
	}
	data, err := manifest.Encode(exported)
	if err == nil && out != "" {
		return manifest.FileError(out, yamlsplice.Save(out, data, 0o644))
	}
	a.Print(string(data))
	return err
}
