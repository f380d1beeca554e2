// Package patch makes the edits that the audit of each Application finds, and moves sources to the plugin and back.
package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Options are the flags of `vks-cmp patch`. Package generators explains them.
type Options struct {
	Repo                                string
	Clusters                            []string
	Plugin, NoPlugin, LocalDiff, Unmask bool
	Seal, HasGitCredentials             bool
	render.Settings
	repo.Scope
	// StateOf gives the state of an Application's destination, or nil. It may be nil itself.
	StateOf func(destination string) (*snapshot.Snapshot, error)
}

// Patcher patches files. It is not safe for concurrent use.
type Patcher struct {
	options Options
	// given are the objects of Options.Clusters.
	given  []*manifest.Object
	repos  repo.Repos
	charts map[string]bool
}

// New reads the files that the options name.
func New(ctx context.Context, options Options) (*Patcher, error) {
	if options.Plugin && options.NoPlugin {
		return nil, errors.New("--plugin and --no-plugin exclude each other")
	}
	if options.Seal && options.NoPlugin {
		return nil, errors.New("--seal is a parameter of the plugin, so it excludes --no-plugin")
	}
	if options.Repo != "" && !filetree.RootAt(options.Repo).IsDir() {
		return nil, fmt.Errorf("--repo %s is not a directory", options.Repo)
	}
	p := &Patcher{options: options, charts: map[string]bool{}}
	p.repos = repo.Repos{Root: options.Repo, Settings: options.Settings, Scope: options.Scope}
	var err error
	if len(options.Clusters) > 0 {
		p.given, err = p.readClusters(ctx, options.Clusters)
	}
	return p, err
}

// Forget lets the next File see what has changed on disk since the last.
func (p *Patcher) Forget() { p.repos.Forget() }

// Result is one patched file.
type Result struct {
	Content      manifest.Content
	Applications int
	Notes        []string
}

// File patches each Application and ApplicationSet in a file, and writes nothing.
func (p *Patcher) File(ctx context.Context, content manifest.Content) (Result, error) {
	name := content.Name
	if chart := repo.ChartOf(p.repos.Locate(name)); !chart.IsZero() && name != manifest.Stdin {
		return Result{Content: content}, p.helmTemplate(ctx, chart, content)
	}
	var draft sourceedit.Draft
	file := draft.Add(content)
	var result Result
	var faults []error
	var changes []appChange
	err := draft.ChangeEach(name, func(o *manifest.Object) {
		if !argocd.MakesApplications(o) {
			faults = append(faults, normalize.CheckApplicationKind(o))
			return
		}
		result.Applications++
		before := o.Copy()
		notes, err := p.patch(ctx, o)
		result.Notes, faults = append(result.Notes, notes...), append(faults, err)
		if !manifest.Equal(before.Object, o.Object) {
			changes = append(changes, appChange{before: before, after: o.Copy()})
		}
	})
	if fault := errors.Join(faults...); fault != nil {
		return Result{}, fault
	}
	if refusal := new(yamlsplice.Refusal); errors.As(err, &refusal) {
		return Result{}, sourceedit.ByHand(refusal.Placed, p.snippets(changes)...)
	} else if err != nil {
		return Result{}, err
	}
	result.Content = file.New
	return result, nil
}

// job is the patching of one Application or ApplicationSet, which it changes in place.
type job struct {
	*Patcher
	owner *manifest.Object
	audit audit.Audit
	notes []string
	// unmasked is set once a setting that hid edits has been removed.
	unmasked bool
}

func (p *Patcher) patch(ctx context.Context, o *manifest.Object) ([]string, error) {
	if argocd.OptsOut(o) {
		return nil, nil
	}
	j := &job{Patcher: p, owner: o}
	apps, err := j.renderApps(ctx, o)
	if err != nil || !j.holdsClusters(apps) {
		return j.notes, err
	}
	if err := j.checkSupervisor(apps); err != nil {
		return nil, err
	}
	switched, err := j.switchSources(ctx, apps)
	if err != nil {
		return nil, err
	}
	j.seal()
	if err := j.fixLayers(switched, !apps.usesPlugin()); err != nil {
		return nil, err
	}
	if j.unmasked && !p.options.Unmask {
		if err := j.checkUnmask(ctx, switched); err != nil {
			return nil, err
		}
	}
	return j.notes, nil
}

func (j *job) note(path manifest.Path, format string, args ...any) {
	j.addNote(j.errorf(path, format, args...))
}

func (j *job) addNote(note *manifest.Error) {
	if !slices.Contains(j.notes, note.Error()) {
		j.notes = append(j.notes, note.Error())
	}
}

// errorf takes the path of a field in an Application, also for an ApplicationSet's template.
func (j *job) errorf(path manifest.Path, format string, args ...any) *manifest.Error {
	return j.owner.Errorf(appset.PathIn(j.owner, path), format, args...)
}
