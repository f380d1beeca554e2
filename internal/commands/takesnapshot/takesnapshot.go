// Package takesnapshot saves a Supervisor's state in a file that is safe to commit.
package takesnapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Request is one run of `vks-cmp snapshot`.
type Request struct {
	Router      *supervisors.Router
	CatalogOnly bool
	// Keep says which free text may be saved.
	Keep redact.Keep
	// AllowsLoss saves a snapshot that lacks what the old one has, or that is of another server.
	AllowsLoss bool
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
	tree, err := repo.CollectProject(ctx, router.Project)
	if err != nil {
		return Result{}, err
	}
	request.Keep.AddRepository(tree.Objects())
	if len(router.Project.Supervisors) > 0 && request.Out+router.Namespace+router.Context == "" {
		return request.refreshProject(ctx, tree), nil
	}
	contextName, err := request.context()
	if err != nil {
		return Result{}, err
	}
	data, err := request.take(ctx, contextName, nil, request.Out)
	if request.Out != "" {
		data = nil
	}
	return Result{Data: data}, err
}

// context is the flag's, or else that of the Supervisor whose snapshot --out names, or of the project's only one.
func (r Request) context() (string, error) {
	project := r.Router.Project
	if r.Router.Context != "" || len(project.Supervisors) == 0 {
		return r.Router.Context, nil
	}
	if len(project.Supervisors) == 1 {
		return project.Supervisors[0].Context, nil
	}
	for _, entry := range project.Supervisors {
		isItsFile := r.Out != "" && filetree.KeyOf(project.Path(entry.SnapshotPath())) == filetree.KeyOf(r.Out)
		if isItsFile && entry.Context != "" {
			return entry.Context, nil
		}
	}
	return "", errors.New(config.FileName + " lists several Supervisors; say which one to read with --context")
}

// refreshProject covers, for each Supervisor, the namespaces that Git delivers to.
func (r Request) refreshProject(ctx context.Context, tree repo.Tree) (result Result) {
	project := r.Router.Project
	for _, entry := range project.Supervisors {
		if err := r.refresh(ctx, entry, tree); err != nil {
			result.Faults = append(result.Faults, err)
		} else {
			result.Written = append(result.Written, project.Path(entry.SnapshotPath()))
		}
	}
	return result
}

func (r Request) refresh(ctx context.Context, entry config.SupervisorConfig, tree repo.Tree) error {
	project := r.Router.Project
	lacksContext := entry.Context == "" && len(project.Supervisors) > 1
	if lacksContext {
		return fmt.Errorf("%s: the Supervisor %s needs a context", project.Path(config.FileName), entry.Destination)
	}
	path := project.Path(entry.SnapshotPath())
	if !project.IsInside(entry.SnapshotPath()) {
		return fmt.Errorf("%s: leads out of the repository", path)
	}
	// What could not be read may deliver to a namespace of its own, which the new snapshot would lack.
	for _, gap := range tree.Gaps.Of(repo.Broken, repo.Absent, repo.Unread) {
		goesElsewhere := gap.Node != nil && !gap.Node.IsSet() && isAnotherSupervisor(project, gap.Node.App.Server(), entry)
		if !goesElsewhere {
			return fmt.Errorf("%s stays as it is, since its namespaces cannot be told: %w", path, gap.Cause)
		}
	}
	own := slices.DeleteFunc(slices.Clone(tree.Deliveries), func(d delivery.Delivery) bool {
		return project.SupervisorFor(d.Server()) != entry
	})
	namespaces := slices.DeleteFunc(delivery.Namespaces(own), func(name string) bool { return name == "" })
	_, err := r.take(ctx, entry.Context, namespaces, path)
	return err
}

func isAnotherSupervisor(project config.Project, destination string, entry config.SupervisorConfig) bool {
	other, isListed := project.Supervisor(destination)
	return isListed && other != entry
}

// take reads a Supervisor, and saves it at path unless that is "".
func (r Request) take(ctx context.Context, contextName string, namespaces []string, path string) ([]byte, error) {
	client, err := r.Router.Connect(ctx, contextName)
	if err != nil {
		return nil, err
	}
	reading, err := r.Router.Read(ctx, client, kubeclient.Scope{Namespaces: namespaces, CatalogOnly: r.CatalogOnly})
	if err != nil {
		return nil, err
	}
	if reading.Record.Unread["Cluster"] == snapshot.Forbidden {
		return nil, fmt.Errorf(
			"%s: listing Clusters is forbidden, so no snapshot is saved; check the account, or give --catalog",
			client.Host,
		)
	}
	if err := r.checkForLoss(path, reading); err != nil && !r.AllowsLoss {
		return nil, err
	}
	exported, hidden, err := snapshot.Export(reading.Record, reading.Objects, r.Keep)
	if err != nil {
		return nil, err
	}
	if len(hidden) > 0 {
		r.Router.Observer.Note("text that may be secret is left out of %s; name what is none with --keep", strings.Join(hidden, ", "))
	}
	data, err := manifest.Encode(exported)
	if err != nil || path == "" {
		return data, err
	}
	change, err := safefile.Replacing(path, data)
	if err != nil {
		return nil, err
	}
	return data, safefile.Write(ctx, change)
}

// checkForLoss refuses a reading that has a hole, or that is poorer than the snapshot at path. path may be "".
func (r Request) checkForLoss(path string, reading kubeclient.Reading) error {
	state, err := snapshot.New("", reading.Objects)
	if err != nil {
		return err
	}
	state.Record = reading.Record
	var losses []string
	for _, failure := range reading.Failures {
		losses = append(losses, failure.Error())
	}
	outcome := "no snapshot is saved"
	// A file that is no snapshot has nothing to lose.
	if earlier, err := snapshot.Load(path); err == nil {
		outcome = path + " stays as it is"
		losses = append(losses, state.LossesSince(earlier)...)
	}
	if len(losses) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s; check the context and the account, or give --allow-loss if that is meant", outcome, strings.Join(losses, "; "))
}
