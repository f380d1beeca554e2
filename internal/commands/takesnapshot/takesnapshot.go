// Package takesnapshot saves a Supervisor's state in a file that is safe to commit.
package takesnapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Request is one run of `vks-cmp snapshot`.
type Request struct {
	Router      *supervisors.Router
	CatalogOnly bool
	// Out is the file to write, or "".
	Out string
}

// Result is what the run made.
type Result struct {
	// Data is the snapshot, if no file was to be written.
	Data []byte
	// Written are the project's snapshots that were refreshed.
	Written []string
	// Faults are about the project's Supervisors whose snapshot stays as it was.
	Faults []error
}

// Run takes the snapshot that the flags describe, or else one of each of the project's Supervisors.
func Run(ctx context.Context, request Request) (Result, error) {
	router := request.Router
	if router.UsesProject() && request.Out == "" && router.Namespace == "" {
		return request.refreshProject(ctx)
	}
	data, err := request.take(ctx, router.Context, nil)
	if err != nil || request.Out == "" {
		return Result{Data: data}, err
	}
	return Result{}, save(ctx, request.Out, data)
}

// refreshProject covers, for each Supervisor, the namespaces that Git delivers to.
func (r Request) refreshProject(ctx context.Context) (result Result, err error) {
	project := r.Router.Project
	collection, err := repo.Collect(ctx, repo.Query{
		Paths:    []string{project.Root},
		Scope:    repo.Scope{Project: project},
		Settings: render.Settings{Version: project.Version()},
	})
	if err != nil {
		return result, err
	}
	for _, entry := range project.Supervisors {
		if err := r.refresh(ctx, entry, collection); err != nil {
			result.Faults = append(result.Faults, err)
		} else {
			result.Written = append(result.Written, project.Path(entry.Snapshot))
		}
	}
	return result, nil
}

func (r Request) refresh(ctx context.Context, entry config.SupervisorConfig, collection repo.Collection) error {
	project := r.Router.Project
	lacksContext := entry.Context == "" && len(project.Supervisors) > 1
	if entry.Snapshot == "" || lacksContext {
		return fmt.Errorf("%s: the Supervisor %s needs a snapshot and a context", project.Path(config.FileName), entry.Destination)
	}
	own := slices.DeleteFunc(slices.Clone(collection.Deliveries), func(d delivery.Delivery) bool {
		return project.SupervisorFor(d.Server()) != entry
	})
	namespaces := slices.DeleteFunc(delivery.Namespaces(own), func(name string) bool { return name == "" })
	data, err := r.take(ctx, entry.Context, namespaces)
	if err != nil {
		return err
	}
	return save(ctx, project.Path(entry.Snapshot), data)
}

func (r Request) take(ctx context.Context, contextName string, namespaces []string) ([]byte, error) {
	client, err := r.Router.Connect(ctx, contextName)
	if err != nil {
		return nil, err
	}
	reading, err := r.Router.Read(ctx, client, kubeclient.Scope{Namespaces: namespaces, CatalogOnly: r.CatalogOnly})
	if err != nil {
		return nil, err
	}
	exported := snapshot.Export(reading.Record, reading.Objects)
	if names := snapshot.CustomVariables(exported); len(names) > 0 {
		r.Router.Observer.Note(
			"it keeps these custom variables; read them for secrets before you commit it: %s",
			strings.Join(names, ", "),
		)
	}
	return manifest.Encode(exported)
}

func save(ctx context.Context, path string, data []byte) error {
	change, err := safefile.Replacing(path, data)
	if err != nil {
		return err
	}
	return safefile.Write(ctx, change)
}
