package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/params"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Repo is the work tree in which Applications' sources are looked for.
type Repo struct {
	Root string
	// Edits are as in argocd.Request.
	Edits     map[string][]byte
	snapshots map[string]*snapshot.Snapshot
	// paths are the directories and files of the work tree, listed on first use.
	dirs, files []string
	remoteNames []string
}

// Rendered is one source of an Application.
type Rendered struct {
	// Rendering is before the plugin's changes; nil where Elsewhere is set or the source only lends values.
	*argocd.Rendering
	// Source has the .argocd-source files, which are Overrides, merged in.
	Source    argocd.Source
	Overrides []string
	Dir       string
	// Applied are the objects that Argo CD applies: normalized only if the source uses the plugin.
	Applied  []*manifest.Object
	Warnings []string
	// Elsewhere says why the source cannot be read from this work tree.
	Elsewhere error
}

// OptsOut reports whether an Application or ApplicationSet says that it holds no VKS Cluster.
func OptsOut(o *manifest.Object) bool {
	managed, _ := o.Annotation(cluster.AnnotationManaged)
	return strings.EqualFold(managed, "false")
}

// Render renders each source of the Application as Argo CD would.
func (r *Repo) Render(ctx context.Context, app argocd.Application) ([]Rendered, error) {
	sources := app.Sources()
	if len(sources) == 0 {
		return []Rendered{{Source: argocd.NewSource(), Elsewhere: errors.New("it has no spec.source")}}, nil
	}
	rendered := make([]Rendered, len(sources))
	for i, source := range sources {
		rendered[i].Source = source
		if source.Path() == "" && source.Has(manifest.At("ref")) && !source.Has(manifest.At("chart")) {
			continue
		}
		if err := r.renderSource(ctx, app, &rendered[i]); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func (r *Repo) renderSource(ctx context.Context, app argocd.Application, out *Rendered) (err error) {
	if out.Elsewhere = r.locate(ctx, app, out); out.Elsewhere != nil {
		return nil //nolint:nilerr // A source elsewhere is a result, not a fault.
	}
	if _, err := argocd.Confine(r.Root, out.Dir); errors.Is(err, fs.ErrNotExist) {
		out.Elsewhere = fmt.Errorf("its path %s is not in the repository at %s", out.Source.Path(), r.Root)
		return nil
	} else if err != nil {
		return err
	}
	environment := argocd.Environment{AppName: app.GetName(), Namespace: app.Destination()}
	if out.Source, out.Overrides, err = out.Source.WithOverrides(out.Dir, environment.AppName); err != nil {
		return err
	}
	if out.Source.UsesPlugin() {
		return r.renderThroughPlugin(ctx, out, environment)
	}
	if out.Source.Has(manifest.At("plugin")) {
		out.Elsewhere = fmt.Errorf("another plugin (%s) renders it", cmp.Or(out.Source.Text(manifest.At("plugin", "name")), "found by discovery"))
		return nil
	}
	request := argocd.Request{Dir: out.Dir, Root: r.Root, Source: withLocalValues(out.Source), Environment: environment, Edits: r.Edits}
	if out.Rendering, err = argocd.Render(ctx, request); err != nil {
		return err
	}
	out.Applied = out.Objects
	return normalize.Validate(out.Objects, environment.Namespace)
}

func (r *Repo) renderThroughPlugin(ctx context.Context, out *Rendered, environment argocd.Environment) error {
	for _, block := range argocd.TypeBlocks {
		if !manifest.IsEmpty(out.Source.Get(manifest.At(block))) {
			return fmt.Errorf("the source has both plugin and %s, which Argo CD refuses", block)
		}
	}
	values, err := params.FromPluginBlock(out.Source)
	if err == nil {
		err = values.ConfineSnapshot(r.Root, out.Dir)
	}
	if err != nil {
		return err
	}
	options, err := normalize.NewOptions(values, r.loadSnapshot)
	if err != nil {
		return err
	}
	source := PathSource{Path: out.Dir, Root: r.Root, Base: out.Source, Values: values, Environment: environment, Edits: r.Edits}
	if out.Rendering, err = RenderPath(ctx, source); err != nil {
		return err
	}
	if out.Unreached != nil {
		return out.Unreached
	}
	options.Namespace = environment.Namespace
	normalized, err := normalize.Objects(out.Objects, options)
	out.Applied, out.Warnings = normalized.Objects, normalized.Warnings
	return err
}

func (r *Repo) loadSnapshot(path string) (_ *snapshot.Snapshot, err error) {
	if r.snapshots == nil {
		r.snapshots = map[string]*snapshot.Snapshot{}
	}
	if r.snapshots[path] == nil {
		r.snapshots[path], err = snapshot.Load(path)
	}
	return r.snapshots[path], err
}

// locate sets the source's directory, or says why it has none here.
func (r *Repo) locate(ctx context.Context, app argocd.Application, out *Rendered) error {
	url := out.Source.Text(manifest.At("repoURL"))
	switch {
	case out.Source.Text(manifest.At("chart")) != "":
		return fmt.Errorf("its chart %s comes from a Helm repository", out.Source.Text(manifest.At("chart")))
	case r.Root == "":
		return errors.New("its file is in no Git repository; name the repository with --repo")
	case r.isAnotherRepository(ctx, app, url):
		return fmt.Errorf("it is in another repository, %s", cluster.RedactText(url))
	}
	out.Dir = filepath.Join(r.Root, filepath.FromSlash(out.Source.Path()))
	return nil
}

// isAnotherRepository tells an Application's several repositories apart by the work tree's remotes.
func (r *Repo) isAnotherRepository(ctx context.Context, app argocd.Application, url string) bool {
	var others []string
	for _, source := range app.Sources() {
		if other := repositoryName(source.Text(manifest.At("repoURL"))); other != repositoryName(url) {
			others = append(others, other)
		}
	}
	if len(others) == 0 {
		return false
	}
	remotes := r.remotes(ctx)
	return !slices.Contains(remotes, repositoryName(url)) &&
		slices.ContainsFunc(others, func(other string) bool { return slices.Contains(remotes, other) })
}

func (r *Repo) remotes(ctx context.Context) []string {
	if r.remoteNames == nil {
		listing, _ := git(ctx, r.Root, nil, "config", "--local", "--get-regexp", `^remote\..*\.url$`)
		r.remoteNames = []string{}
		for line := range strings.Lines(listing) {
			_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
			r.remoteNames = append(r.remoteNames, repositoryName(url))
		}
	}
	return r.remoteNames
}

// IsForeign reports whether the work tree has remotes, and none is a repository of the Application.
func (r *Repo) IsForeign(ctx context.Context, app argocd.Application) bool {
	remotes := r.remotes(ctx)
	return len(remotes) > 0 && !slices.ContainsFunc(app.Sources(), func(source argocd.Source) bool {
		return slices.Contains(remotes, repositoryName(source.Text(manifest.At("repoURL"))))
	})
}

var urlDecoration = regexp.MustCompile(`^(\w+://)?([^@/]*@)?|(\.git)?/*$`)

// repositoryName is the same for a repository's SSH and HTTPS addresses.
func repositoryName(url string) string {
	return strings.ToLower(strings.Replace(urlDecoration.ReplaceAllString(url, ""), ":", "/", 1))
}

var valuesReference = regexp.MustCompile(`^\$([a-z][\w-]*)/`)

// BorrowsValues reports whether a values file comes from another source, as $values/… does.
func BorrowsValues(source argocd.Source) bool {
	return slices.ContainsFunc(source.ValueFiles(), valuesReference.MatchString)
}

// withLocalValues looks for borrowed values files in this repository.
func withLocalValues(source argocd.Source) argocd.Source {
	if !BorrowsValues(source) {
		return source
	}
	local := source.Copy()
	files := local.List(manifest.At("helm", "valueFiles"))
	for i, file := range files {
		if name, _ := file.(string); valuesReference.MatchString(name) {
			files[i] = path.Clean(valuesReference.ReplaceAllString(name, "/"))
		}
	}
	return local
}
