package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Repos finds the work tree of each file.
type Repos struct {
	// Root, if set, is the work tree of every file.
	Root string
	render.Settings
	Scope
	at func(context.Context, argocd.Application, int) (*Repo, error)
	// Store may be nil.
	Store  *manifest.Store
	byRoot map[string]*Repo
}

// Of returns the work tree in which the sources of a file's Applications are looked for.
func (r *Repos) Of(file string) *Repo {
	root := r.Root
	if root == "" {
		root = render.GitRoot(file)
	}
	if r.byRoot == nil {
		r.byRoot = map[string]*Repo{}
	}
	if r.byRoot[root] == nil {
		r.byRoot[root] = &Repo{Root: root, Settings: r.Settings, store: r.Store, scope: r.Scope, isGiven: r.Root != "", at: r.at}
	}
	return r.byRoot[root]
}

// Repo is one work tree. Root is "" where there is none.
type Repo struct {
	Root string
	render.Settings
	// turn guards what is learned on first use, since sources are rendered side by side.
	turn      sync.Mutex
	store     *manifest.Store
	snapshots map[string]*snapshot.Snapshot
	// dirs and files are listed on first use.
	dirs, files []string
	remoteNames []string
	scope       Scope
	// isGiven is set where the user named the work tree, and isNamed tells whether an Application does.
	isGiven bool
	isNamed *bool
	// at, if set, returns the checkout from which a source of an Application is read, or nil for this one.
	at func(context.Context, argocd.Application, int) (*Repo, error)
}

// Rendered is one source of an Application.
type Rendered struct {
	// Rendering is before the plugin's changes; nil where Elsewhere is set or the source only lends values.
	*render.Rendering
	// Source has the .argocd-source files, which are Overrides, merged in.
	Source    render.Source
	Overrides []string
	Dir       string
	// Applied are the objects that Argo CD applies: normalized only if the source uses the plugin.
	Applied []*manifest.Object
	// Malformed tells of objects that are left out, since they cannot be understood.
	Malformed error
	// NotInRepoErr says why the source cannot be read from this work tree.
	NotInRepoErr error
}

// Render renders each source of the Application as Argo CD would. edits may be nil.
func (r *Repo) Render(ctx context.Context, app argocd.Application, edits delivery.Edits) ([]Rendered, error) {
	sources := app.Sources()
	if len(sources) == 0 {
		return []Rendered{{Source: render.NewSource(), NotInRepoErr: errors.New("it has no spec.source")}}, nil
	}
	rendered := make([]Rendered, len(sources))
	for i, source := range sources {
		rendered[i].Source = source
		if source.Path() == "" && source.Has(manifest.At("ref")) && !source.Has(manifest.At("chart")) {
			continue
		}
		repo := r
		if r.at != nil && r.holds(ctx, source.RepoURL(), app) {
			r.turn.Lock()
			checkout, err := r.at(ctx, app, i)
			r.turn.Unlock()
			if err != nil {
				rendered[i].NotInRepoErr = err
				continue
			}
			repo = cmp.Or(checkout, r)
		}
		if err := repo.renderSource(ctx, app, edits, &rendered[i]); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func (r *Repo) renderSource(ctx context.Context, app argocd.Application, edits delivery.Edits, out *Rendered) (err error) {
	if out.NotInRepoErr = r.locate(ctx, app, out); out.NotInRepoErr != nil {
		return nil //nolint:nilerr // A source elsewhere is a result, not a fault.
	}
	if _, err := render.Confine(r.Root, out.Dir); errors.Is(err, fs.ErrNotExist) {
		out.NotInRepoErr = fmt.Errorf("its path %s is not in the repository at %s", out.Source.Path(), r.Root)
		return nil
	} else if err != nil {
		return err
	}
	request := render.Request{
		Dir:         out.Dir,
		Root:        r.Root,
		Environment: app.Environment(out.Dir),
		Settings:    r.Settings,
		Edits:       edits,
		Store:       r.store,
	}
	if out.Source, out.Overrides, err = out.Source.WithOverrides(r.Root, out.Dir, request.AppName); err != nil {
		return err
	}
	request.Source = out.Source.WithLocalValues()
	if out.Source.UsesPlugin() {
		return r.renderThroughPlugin(ctx, out, request)
	}
	if out.Source.Has(manifest.At("plugin")) {
		out.NotInRepoErr = fmt.Errorf(
			"another plugin (%s) renders it",
			cmp.Or(out.Source.Text(manifest.At("plugin", "name")), "found by discovery"),
		)
		return nil
	}
	if out.Rendering, err = render.Render(ctx, request); err != nil {
		return err
	}
	out.Applied, out.Malformed = wellFormed(out.Objects, request.Namespace)
	out.Objects = out.Applied
	return nil
}

func (r *Repo) renderThroughPlugin(ctx context.Context, out *Rendered, request render.Request) error {
	for _, block := range render.TypeBlocks {
		if !manifest.IsEmpty(out.Source.Get(manifest.At(block))) {
			return fmt.Errorf("the source has both plugin and %s, which Argo CD refuses", block)
		}
	}
	values, err := pluginspec.FromPluginBlock(
		out.Source,
		func(text string) string { return request.Substitute(text, out.Source, r.Version) },
	)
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
	if request, err = values.Request(request); err != nil {
		return err
	}
	if out.Rendering, err = render.Path(ctx, request, nil); err != nil {
		return err
	}
	if out.Unreached != nil {
		return out.Unreached
	}
	options.Namespace = request.Namespace
	normalized, err := normalize.Objects(out.Objects, options)
	out.Applied = normalized.Objects
	return err
}

func (r *Repo) loadSnapshot(path string) (_ *snapshot.Snapshot, err error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.snapshots == nil {
		r.snapshots = map[string]*snapshot.Snapshot{}
	}
	if r.snapshots[path] == nil {
		r.snapshots[path], err = snapshot.Load(path)
	}
	return r.snapshots[path], err
}

// Foreign is why a source is not looked for in the work tree: it is another repository's, or has to be downloaded.
type Foreign struct{ cause string }

func (f *Foreign) Error() string { return f.cause }

// locate sets the source's directory, or says why it has none here.
func (r *Repo) locate(ctx context.Context, app argocd.Application, out *Rendered) error {
	url := out.Source.RepoURL()
	switch {
	case out.Source.Text(manifest.At("chart")) != "":
		return &Foreign{"its chart " + out.Source.Text(manifest.At("chart")) + " comes from a Helm repository"}
	case strings.HasPrefix(url, "oci://"):
		return &Foreign{"it is an OCI source, " + cluster.RedactText(url)}
	case r.Root == "":
		return errors.New("its file is in no Git repository; name the repository with --repo")
	case !r.holds(ctx, url, app):
		return &Foreign{"it is in another repository, " + cluster.RedactText(url)}
	}
	out.Dir = filepath.Join(r.Root, filepath.FromSlash(out.Source.Path()))
	if entries, err := os.ReadDir(out.Dir); len(entries) == 0 && err == nil && r.submoduleAt(ctx, out.Source.Path()) {
		return fmt.Errorf("its path %s is a submodule that is not checked out", out.Source.Path())
	}
	if render.IsPackage(out.Dir) && r.evidenceFor(out.Source).onlyDownloads() {
		return &Foreign{"it only builds on what must be downloaded, and nothing in it speaks of Clusters"}
	}
	return nil
}

func (r *Repo) submoduleAt(ctx context.Context, path string) bool {
	listing, _ := git(ctx, r.Root, nil, "ls-files", "--stage", "--", path)
	return strings.HasPrefix(listing, gitLink)
}

var repoURLField = regexp.MustCompile(`repoURL["']?:\s*["']?([^\s"',}]+)`)

// holds reports whether an address may be that of the work tree. One whose remotes no Application
// names is a fork or a mirror, and stands for any repository. app's Object may be nil.
func (r *Repo) holds(ctx context.Context, url string, app argocd.Application) bool {
	r.turn.Lock()
	defer r.turn.Unlock()
	isOwn := func(url string) bool { return slices.Contains(r.remotes(ctx), repositoryName(url)) }
	switch {
	case isOwn(url) || len(r.remotes(ctx)) == 0 || url == "" || manifest.Placeholder.MatchString(url):
		return true
	case app.Object != nil && slices.ContainsFunc(app.Sources(), func(source render.Source) bool { return isOwn(source.RepoURL()) }):
		return false
	case r.isGiven:
		return true
	case r.isNamed == nil:
		r.isNamed = new(bool)
		*r.isNamed = len(r.scope.Project.Repositories) > 0
		for input := range r.scope.Files([]string{r.Root}, nil, "repoURL") {

			*r.isNamed = *r.isNamed ||
				slices.ContainsFunc(
					repoURLField.FindAllStringSubmatch(input.Text, -1),
					func(match []string) bool { return isOwn(match[1]) },
				)
		}
	}
	return !*r.isNamed
}

func (r *Repo) remotes(ctx context.Context) []string {
	if r.remoteNames == nil {
		listing, _ := git(ctx, r.Root, nil, "config", "--local", "--get-regexp", `^remote\..*\.url$`)
		r.remoteNames = []string{}
		if own := r.scope.Project.Repositories; len(own) > 0 {
			listing = "- " + strings.Join(own, "\n- ")
		}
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
	return len(remotes) > 0 && !slices.ContainsFunc(app.Sources(), func(source render.Source) bool {
		return slices.Contains(remotes, repositoryName(source.RepoURL()))
	})
}

var urlDecoration = regexp.MustCompile(`^(\w+://)?([^@/]*@)?|(\.git)?/*$`)

// repositoryName is the same for a repository's SSH and HTTPS addresses.
func repositoryName(url string) string {
	return strings.ToLower(strings.Replace(urlDecoration.ReplaceAllString(url, ""), ":", "/", 1))
}

// wellFormed leaves out the objects that have a fault, so that the others can still be judged.
func wellFormed(objects []*manifest.Object, namespace string) ([]*manifest.Object, error) {
	err := normalize.Validate(objects, namespace)
	if err == nil {
		return objects, nil
	}
	rest := slices.DeleteFunc(
		slices.Clone(objects),
		func(o *manifest.Object) bool { return normalize.Validate([]*manifest.Object{o}, namespace) != nil },
	)
	if normalize.Validate(rest, namespace) != nil || slices.ContainsFunc(objects, snapshot.IsRecord) {
		return nil, err
	}
	return rest, err
}
