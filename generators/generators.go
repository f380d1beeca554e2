// Package generators gives Argo CD Applications and ApplicationSets the sync
// options and ignore rules that their VKS Clusters need, and keeps all else.
package generators

import (
	"context"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Options are the flags of `vks-cmp patch`.
type Options struct {
	// Repo is the work tree that holds the sources. The default is each file's Git root.
	Repo string
	// Clusters are files or directories that hold the Clusters, for sources that cannot be read from Repo.
	Clusters []string
	// Snapshot is the path of a snapshot, or "".
	Snapshot string
	// Plugin switches sources to the plugin, and NoPlugin switches them back.
	Plugin, NoPlugin bool
	// Seal sets that parameter on each source of the plugin.
	Seal bool
	// LocalDiff is for an Argo CD that may not use server-side diff.
	LocalDiff bool
	// Unmask removes a rule that hides edits even from an Application that auto-syncs.
	Unmask bool
	// ArgoCDVersion is X.Y or X.Y.Z. Without it, a source is not switched if its objects depend on the version.
	ArgoCDVersion string
	// KustomizeBuildOptions are argocd-cm's kustomize.buildOptions.
	KustomizeBuildOptions string
	// PluginGitCredentials says that the sidecar's plugin.yaml has provideGitCreds, so that a private remote base renders there.
	PluginGitCredentials bool
	// ShowValues lets errors show the values that are not known to be plain.
	ShowValues bool
}

// Error is a fault in a file. Its fields are File, Line (0 where there is none), Message, and Block for any YAML to set by hand.
// Find it with errors.As.
type Error = manifest.Error

// Patcher patches files. It is not safe for concurrent use.
type Patcher struct{ inner *patch.Patcher }

// New reads the files that the options name.
func New(ctx context.Context, options Options) (*Patcher, error) {
	version, err := argoversion.Parse(options.ArgoCDVersion)
	if err != nil {
		return nil, err
	}
	var state *snapshot.Snapshot
	if options.Snapshot != "" {
		if state, err = snapshot.Load(options.Snapshot); err != nil {
			return nil, err
		}
	}
	inner, err := patch.New(ctx, patch.Options{
		Repo:              options.Repo,
		Clusters:          options.Clusters,
		Plugin:            options.Plugin,
		NoPlugin:          options.NoPlugin,
		Seal:              options.Seal,
		LocalDiff:         options.LocalDiff,
		Unmask:            options.Unmask,
		HasGitCredentials: options.PluginGitCredentials,
		Settings: render.Settings{
			Version:      version,
			BuildOptions: options.KustomizeBuildOptions,
			Redact:       redact.Policy{ShowValues: options.ShowValues},
		},
		StateOf: func(string) (*snapshot.Snapshot, error) { return state, nil },
	})
	if err != nil {
		return nil, err
	}
	return &Patcher{inner}, nil
}

// Result is one patched file.
type Result struct {
	// Data is the whole file, in the encoding it came in.
	Data []byte
	// Applications counts the file's Applications and ApplicationSets, changed or not.
	Applications int
	// Notes tell what was removed, what was left, and why. Each starts with a place.
	Notes []string
}

// File patches each Application and ApplicationSet in a file's bytes, and writes
// nothing. If any of them cannot be patched there is no Result; where only the
// file's layout is in the way, the error holds the snippet to add by hand.
func (p *Patcher) File(ctx context.Context, name string, data []byte) (Result, error) {
	p.inner.Forget()
	result, err := p.inner.File(ctx, manifest.NewContent(name, data))
	return Result{Data: result.Content.Data, Applications: result.Applications, Notes: result.Notes}, err
}
