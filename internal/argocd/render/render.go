// Package render turns a source into objects as Argo CD's repo-server does: directories,
// Jsonnet, Kustomize and Helm. It fails wherever Argo CD would silently lose an object.
// Nothing in a source makes it run a program, write outside scratch space or read outside the repository.
package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Settings come from whoever runs the program, and never from a repository.
type Settings struct {
	Version argoversion.Version
	// BuildOptions go to every kustomize build, as argocd-cm's kustomize.buildOptions do.
	BuildOptions string
	// Redact says what messages and reports may show of values.
	Redact redact.Policy
	// Outputs keeps what Helm, Kustomize and Jsonnet have printed for later runs. It may be nil.
	Outputs *diskcache.Store
}

// Request is one source to render.
type Request struct {
	// Dir is the source's directory. No file may leave its tree. Whoever watches it learns all that the result depends on.
	Dir filetree.Path
	// RootPath is the tree's own path in the repository, where Argo CD has sent only a part of that.
	RootPath string
	Source   Source
	Environment
	Settings
	// Plugin is nil where Argo CD itself renders the source.
	Plugin *Plugin
	// SnapshotKey is the key of a file that must not be among those to render, or "".
	SnapshotKey string
	// Lenders has, by its ref, the root of each source that lends values.
	Lenders map[string]filetree.Path
	// Cache may be nil.
	Cache *Cache
}

// Plugin is what an Application asks of the plugin beyond the options of a source.
type Plugin struct {
	// Version is the Argo CD to render as. Without one that is the oldest, so that
	// upgrading Argo CD or the sidecar changes no object.
	Version    argoversion.Version
	SkipMarked bool
	// BuildOptions must be harmless, or among those of the Settings.
	BuildOptions string
}

// Rendering is a source's objects, and what was learned on the way.
type Rendering struct {
	Objects []*manifest.Object
	Type    Type
	// Texts are the files that may hold an object's text, the nearest to the objects last.
	Texts []filetree.Path
	// RemoteBases are the addresses of the repositories that a kustomization builds on.
	RemoteBases []string
	// Unreached is set where a Cluster stands in a subdirectory and recurse is unset.
	Unreached error
	// Consulted are the traits that made a difference, whether the version has them or not.
	Consulted []argoversion.Trait
	// WrongHelm is set where the Helm that the source needs is not installed, and the other stood in.
	WrongHelm error
	// HelmSensitive is set for a chart that has something which Helm 3 and 4 are known to render differently.
	HelmSensitive bool
	// LacksRevision is set where an option reads the commit's hash, and the request gives none.
	LacksRevision bool
	// Warnings each start with a place.
	Warnings []string
}

// job is the state of one Render.
type job struct {
	Request
	Rendering
	// dir is the source's directory without symlinks.
	dir     filetree.Path
	options options
	scratch process.Scratch
	// copies are the directories in which a program has been given a tree's files, for its messages.
	copies map[string]filetree.Path
	// written are the objects that were parsed from the files to render.
	written []*manifest.Object
	// values are the other documents that were read, whose secrets an error must not show.
	values []*manifest.Object
	// dataFiles are those that were read and hold no object.
	dataFiles []manifest.Content
	// chartRepositories are the addresses of a chart's dependencies.
	chartRepositories []string
	// isUnrepeatable is set where the output rests on more than the inputs: on a download, a plugin, the time or chance.
	isUnrepeatable bool
}

// Render renders a directory as the source's type. It never changes the user's files.
func Render(ctx context.Context, request Request) (*Rendering, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	dir, err := request.Dir.Real()
	if err := cmp.Or(err, request.Dir.Err()); err != nil {
		return nil, err
	}
	j := &job{Request: request, dir: dir, copies: map[string]filetree.Path{}}
	defer j.scratch.Remove()
	var done func()
	j.Cache, done = request.Cache.forOneJob()
	defer done()
	if err := j.readOptions(); err != nil {
		return nil, err
	}
	switch j.Type {
	case Helm:
		err = j.renderHelm(ctx)
	case Kustomize:
		err = j.renderKustomize(ctx)
	default:
		err = j.renderDirectory(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	return &j.Rendering, nil
}

func (j *job) readOptions() error {
	source, _, err := j.Source.WithOverrides(j.Dir, j.AppName)
	if err != nil {
		return err
	}
	if j.options, err = source.options(); err != nil {
		return manifest.FileError(j.Dir.String(), err)
	}
	if k := j.options.Kustomize; k.hasExtras() && j.Plugin == nil && !j.has(argoversion.KustomizeExtras) {
		// The Application's schema prunes them.
		k.IgnoreMissingComponents, k.LabelIncludeTemplates = false, false
	}
	if d := j.options.Directory; d != nil && j.Plugin == nil && !j.Version.MayHave(argoversion.AnyExtension) {
		d.DisableExtensionFilter = false
	}
	explicit, err := j.options.resolveType(j.dir)
	if err != nil {
		return manifest.FileError(j.Dir.String(), err)
	}
	j.Type = j.options.sourceType()
	walksTheDirectory := !explicit || j.Type == Directory
	if j.Plugin == nil && j.Source.Path() != "" && j.Dir.IsLink() && walksTheDirectory {
		return fmt.Errorf(
			"%s: the source's path is a symlink, in which Argo CD finds no file, so it would prune every object; give the real path",
			j.Dir,
		)
	}
	return nil
}

// version is the Argo CD to render as.
func (j *job) version() argoversion.Version {
	if j.Plugin != nil {
		return j.Plugin.Version.Or(argoversion.Oldest)
	}
	return j.Version
}

// has is asked only where the answer makes a difference, and records that it did.
func (j *job) has(trait argoversion.Trait) bool {
	if !slices.Contains(j.Consulted, trait) {
		j.Consulted = append(j.Consulted, trait)
	}
	return j.version().Has(trait)
}

// errorf is a fault of the source as a whole.
func (j *job) errorf(format string, args ...any) error {
	return &manifest.Error{File: j.Dir.String(), Message: fmt.Sprintf(format, args...)}
}

// resolve returns what a file in a directory refers to, without symlinks. It need not exist.
func resolve(dir filetree.Path, reference string) (filetree.Path, error) {
	if strings.HasPrefix(reference, "/") {
		return dir, manifest.FileError(reference, filetree.ErrLeadsOut)
	}
	return dir.Join(reference).Real()
}

// addText notes a file of the source's own repository that may hold an object's text.
func (j *job) addText(file filetree.Path) {
	if !slices.ContainsFunc(j.Texts, file.Is) {
		j.Texts = append(j.Texts, file.WatchedBy(nil))
	}
}
