// Package takesnapshot saves the state of a Supervisor, or of Argo CD, in a file that is safe to commit.
package takesnapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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
	Scope       repo.Scope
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
	// Written are the project's snapshots that were refreshed, and Unchanged the files that say the same already.
	Written, Unchanged []string
	// Faults are about those that stay as they were.
	Faults []error
}

// Run takes the snapshot that the flags describe, or else each of the project's.
func Run(ctx context.Context, request Request) (Result, error) {
	router := request.Router
	// A live Application may hold a secret, so it is no reason to keep a text.
	request.Scope.Project = router.Project.WithRunning(nil)
	tree, err := repo.CollectProject(ctx, request.Scope)
	if err != nil {
		return Result{}, err
	}
	request.Keep.AddRepository(tree.Objects())
	hasSnapshots := len(router.Project.Supervisors) > 0 || router.Project.ArgoCD.Snapshot != ""
	if hasSnapshots && request.Out+router.Namespace+router.Context == "" {
		return request.refreshProject(ctx, tree)
	}
	contextName, err := request.context()
	if err != nil {
		return Result{}, err
	}
	objects, err := request.take(ctx, contextName, nil, request.Out)
	if err != nil {
		return Result{}, err
	}
	if request.Out != "" {
		isWritten, err := save(ctx, request.Out, objects, resourceVersions)
		if isWritten || err != nil {
			return Result{}, err
		}
		return Result{Unchanged: []string{request.Out}}, nil
	}
	data, err := manifest.Encode(objects)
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

// take reads a Supervisor, and returns what is to replace the snapshot at path. path may be "".
func (r Request) take(ctx context.Context, contextName string, namespaces []string, path string) ([]*manifest.Object, error) {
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
	reading.Record.Taken = snapshot.Today()
	exported, hidden, err := snapshot.Export(reading.Record, reading.Objects, r.Keep)
	r.noteHidden(hidden)
	return exported, err
}

func (r Request) noteHidden(hidden []string) {
	if len(hidden) > 0 {
		r.Router.Observer.Note("text that may be secret is left out of %s; name what is none with --keep", strings.Join(hidden, ", "))
	}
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
	return refusal(outcome, losses)
}

// refusal is nil where nothing would be lost.
func refusal(outcome string, losses []string) error {
	if len(losses) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s; check the context and the account, or give --allow-loss if that is meant", outcome, strings.Join(losses, "; "))
}
