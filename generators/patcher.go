// Package generators gives Argo CD Applications and ApplicationSets the sync
// options and ignore rules that their VKS Clusters need, and keeps all else.
package generators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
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
	// LocalDiff is for an Argo CD that may not use server-side diff.
	LocalDiff bool
	// Unmask removes a rule that hides edits even from an Application that auto-syncs.
	Unmask bool
}

// Patcher patches files. It is not safe for concurrent use.
type Patcher struct {
	options  Options
	snapshot *snapshot.Snapshot
	// given are the objects of Options.Clusters.
	given  []*manifest.Object
	repos  map[string]*workspace.Repo
	charts map[string]bool
}

// New reads the files that the options name.
func New(ctx context.Context, options Options) (*Patcher, error) {
	if options.Plugin && options.NoPlugin {
		return nil, errors.New("--plugin and --no-plugin exclude each other")
	}
	if options.Repo != "" && !workspace.IsDir(options.Repo) {
		return nil, fmt.Errorf("--repo %s is not a directory", options.Repo)
	}
	p := &Patcher{options: options, repos: map[string]*workspace.Repo{}, charts: map[string]bool{}}
	var err error
	if options.Snapshot != "" {
		if p.snapshot, err = snapshot.Load(options.Snapshot); err != nil {
			return nil, err
		}
	}
	if len(options.Clusters) > 0 {
		p.given, err = readClusters(ctx, options.Clusters)
	}
	return p, err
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
	if chart := workspace.ChartOf(name); chart != "" && name != manifest.Stdin {
		return Result{Data: data}, p.helmTemplate(ctx, chart, name, data)
	}
	file, err := manifest.ParseTemplate(name, data)
	if err != nil {
		return Result{}, err
	}
	var result Result
	var faults []error
	var changed [][2]*manifest.Object
	edited, err := yamledit.EditObjects(file, func(o *manifest.Object) {
		if !argocd.IsApplication(o) && !argocd.IsApplicationSet(o) {
			faults = append(faults, argocd.CheckKind(o))
			return
		}
		result.Applications++
		before := o.Copy()
		notes, err := p.patch(ctx, o)
		result.Notes, faults = append(result.Notes, notes...), append(faults, err)
		if !manifest.Equal(before.Object, o.Object) {
			changed = append(changed, [2]*manifest.Object{before, o})
		}
	})
	if fault := errors.Join(faults...); fault != nil {
		return Result{}, fault
	}
	if refusal := new(yamledit.Refusal); errors.As(err, &refusal) {
		var snippets []string
		for _, pair := range changed {
			snippets = append(snippets, snippet(pair[0], pair[1]))
		}
		return Result{}, byHand(refusal.Error(), snippets)
	} else if err != nil {
		return Result{}, err
	}
	result.Data = edited.Data
	return result, nil
}

func (p *Patcher) repoOf(o *manifest.Object) *workspace.Repo {
	root := cmp.Or(p.options.Repo, argocd.GitRoot(o.File))
	if p.repos[root] == nil {
		p.repos[root] = &workspace.Repo{Root: root}
	}
	return p.repos[root]
}

// job is the patching of one Application or ApplicationSet, which it changes in place.
type job struct {
	*Patcher
	owner *manifest.Object
	notes []string
	// unmasked is set once a setting that hid edits has been removed.
	unmasked bool
}

func (p *Patcher) patch(ctx context.Context, o *manifest.Object) ([]string, error) {
	if workspace.OptsOut(o) {
		return nil, nil
	}
	j := &job{Patcher: p, owner: o}
	seen, err := j.survey(ctx, o)
	if err != nil || !j.holdsClusters(seen) {
		return j.notes, err
	}
	if err := j.checkSupervisor(seen); err != nil {
		return nil, err
	}
	switched, err := j.switchSources(ctx, seen)
	if err != nil {
		return nil, err
	}
	if err := j.settleLayers(switched, seen.usesPlugin()); err != nil {
		return nil, err
	}
	if j.unmasked && !p.options.Unmask {
		if err := j.checkUnmask(switched); err != nil {
			return nil, err
		}
	}
	return j.notes, nil
}

func (j *job) note(path manifest.Path, format string, args ...any) {
	if note := j.errorf(path, format, args...).Error(); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

// errorf takes the path of a field in an Application, also for an ApplicationSet's template.
func (j *job) errorf(path manifest.Path, format string, args ...any) error {
	return j.owner.Errorf(workspace.PathIn(j.owner, path), format, args...)
}
