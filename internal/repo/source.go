package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Rendered is one source of an Application.
type Rendered struct {
	// Rendering is before the plugin's changes. It is nil where NotInRepoErr is set, or the source only lends values.
	*render.Rendering
	// Source has the .argocd-source files, which are Overrides, merged in.
	Source    render.Source
	Overrides []filetree.Path
	// Dir is the zero Path for a source of another repository.
	Dir filetree.Path
	// Applied are the objects that Argo CD applies: normalized only if the source uses the plugin.
	Applied []*manifest.Object
	// Malformed tells of objects that are left out, since they cannot be understood.
	Malformed error
	// NotInRepoErr says why the source cannot be read from this repository. It is a *NotRead.
	NotInRepoErr error

	// sealed and seal are set where the plugin has that parameter.
	sealed *approval.Source
	seal   *delivery.Seal
	// from is where its files were read, and lenders has by their refs where it borrows values.
	from    location
	lenders map[string]location
	// environment is what Argo CD fills into its options.
	environment render.Environment
	// inputs are all that it has read, also where it does not render.
	inputs *filetree.Inputs
	// err says why it does not render.
	err error
	// outlined is its outline, once that has been read.
	outlined *outline
}

// Fails reports whether the source is in the repository, and does not render.
func (r *Rendered) Fails() bool { return r.err != nil }

// NotRead is why a source is not rendered.
type NotRead struct {
	Kind  GapKind
	cause string
}

func (n *NotRead) Error() string { return n.cause }

func notRead(kind GapKind, format string, args ...any) error {
	return &NotRead{kind, fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of gap that an error of a source stands for.
func KindOf(err error) GapKind {
	if cause := new(NotRead); errors.As(err, &cause) {
		return cause.Kind
	}
	return Broken
}

// Render renders each source of the Application as Argo CD would. edits may be nil.
func (r *Repo) Render(ctx context.Context, app argocd.Application, edits delivery.Edits) ([]Rendered, error) {
	sources := r.renderEach(ctx, app, edits)
	for _, source := range sources {
		if source.err != nil {
			return nil, source.err
		}
	}
	return sources, nil
}

// renderEach is Render that goes on after a source that fails.
func (r *Repo) renderEach(ctx context.Context, app argocd.Application, edits delivery.Edits) []Rendered {
	sources := app.Sources()
	if len(sources) == 0 {
		return []Rendered{{Source: render.NewSource(), NotInRepoErr: notRead(Absent, "it has no spec.source")}}
	}
	rendered := make([]Rendered, len(sources))
	for i, source := range sources {
		out := &rendered[i]
		out.Source, out.inputs, out.environment = source, &filetree.Inputs{}, app.Environment(r.root)
		onlyLends := source.Path() == "" && source.Ref() != "" && source.Chart() == ""
		if onlyLends {
			continue
		}
		out.NotInRepoErr = r.locate(app, out)
		if out.NotInRepoErr == nil {
			out.err = r.renderSource(ctx, app, edits, out)
		}
		if out.sealed != nil {
			out.seal = r.sealOf(ctx, app, source, out)
		}
	}
	return rendered
}

// locate sets where the source and its lenders are read, or says why that is not here.
func (r *Repo) locate(app argocd.Application, out *Rendered) error {
	lenderErr := r.locateLenders(app, out)
	url := out.Source.RepoURL()
	switch {
	case out.Source.Chart() != "":
		return notRead(Foreign, "its chart %s comes from a Helm repository", out.Source.Chart())
	case strings.HasPrefix(url, "oci://"):
		return notRead(Foreign, "it is an OCI source, %s", cluster.RedactText(url))
	case !r.root.IsInRepository():
		return notRead(Unread, "its file is in no Git repository; name the repository with --repo")
	case !r.holds(url):
		return notRead(Foreign, "it is in another repository, %s", cluster.RedactText(url))
	}
	out.from = r.locateAt(url, out.Source.TargetRevision(), out.Source.TagPrefix())
	out.Dir = out.from.root.Join(out.Source.Path())
	dir := out.Dir.WatchedBy(out.inputs)
	_, leadsOut := dir.Real()
	switch {
	case lenderErr != nil:
		return lenderErr
	case !dir.Exists():
		return notRead(Absent, "its path %s is not in the repository at %s", out.Source.Path(), dir.Root())
	case leadsOut == nil && dir.Kind() == filetree.Unavailable:
		return notRead(Unread, "%v", dir.Err())
	case !render.IsPackage(out.Dir) || !mayDownload(r.all.shared.cache.Store, out.Dir):
		return nil
	case !out.outline().mayHoldOurs() && !pluginspec.IsSealed(out.Source):
		return notRead(Foreign, "it only builds on what must be downloaded, and nothing in it speaks of Clusters")
	}
	return nil
}

func (r *Repo) locateLenders(app argocd.Application, out *Rendered) (err error) {
	sources := app.Sources()
	out.lenders = map[string]location{}
	for _, ref := range out.Source.Lenders() {
		at := slices.IndexFunc(sources, func(source render.Source) bool { return source.Ref() == ref })
		switch {
		case at < 0:
			err = notRead(Absent, "it takes values from $%s, and no source has that ref", ref)
		case !r.holds(sources[at].RepoURL()):
			err = notRead(Foreign, "it takes values from another repository, %s", cluster.RedactText(sources[at].RepoURL()))
		default:
			out.lenders[ref] = r.locateAt(sources[at].RepoURL(), sources[at].TargetRevision(), sources[at].TagPrefix())
		}
	}
	return err
}

func (r *Repo) renderSource(ctx context.Context, app argocd.Application, edits delivery.Edits, out *Rendered) (err error) {
	dir := out.Dir.WithEdits(edits).WatchedBy(out.inputs)
	if err := dir.Err(); err != nil {
		return err
	}
	request := render.Request{Dir: dir, Environment: app.Environment(dir), Settings: r.Settings, Cache: r.all.shared.cache}
	request.APIVersions, request.Revision = r.all.apiVersionsFor(out.Dir, app.Server()), out.from.commit
	if out.Source, out.Overrides, err = out.Source.WithOverrides(dir, request.AppName); err != nil {
		return err
	}
	request.Source, request.Lenders = out.Source, map[string]filetree.Path{}
	for ref, lender := range out.lenders {
		request.Lenders[ref] = lender.root.WithEdits(edits).WatchedBy(out.inputs)
	}
	if out.Source.UsesPlugin() {
		return r.renderThroughPlugin(ctx, out, request)
	}
	if out.Source.Has(manifest.At("plugin")) {
		name := cmp.Or(out.Source.Text(manifest.At("plugin", "name")), "found by discovery")
		out.NotInRepoErr = notRead(Unread, "another plugin (%s) renders it", name)
		return nil
	}
	if !dir.IsDir() {
		return &manifest.Error{File: dir.String(), Message: "a source's path must be a directory"}
	}
	if out.Rendering, err = render.Render(ctx, request); err != nil {
		return err
	}
	out.Applied, out.Malformed = wellFormed(out.Objects, request.Namespace)
	out.Objects = out.Applied
	return nil
}

// loadSnapshot reads a file once for all the sources, of any revision, that name the same content.
func (w *workspace) loadSnapshot(file filetree.Path) (*snapshot.Snapshot, error) {
	read := sync.OnceValues(func() (*snapshot.Snapshot, error) { return snapshot.Read(file) })
	once, _ := w.snapshots.LoadOrStore(file.Key()+" "+file.Hash(), read)
	return once.(func() (*snapshot.Snapshot, error))()
}

func (r *Repo) renderThroughPlugin(ctx context.Context, out *Rendered, request render.Request) error {
	for _, block := range render.TypeBlocks {
		if !manifest.IsEmpty(out.Source.Get(manifest.At(block))) {
			return fmt.Errorf("the source has both plugin and %s, which Argo CD refuses", block)
		}
	}
	substitute := func(text string) string { return request.Substitute(text, out.Source, r.Version) }
	values, err := pluginspec.FromPluginBlock(out.Source, substitute)
	if err != nil {
		return err
	}
	file, err := values.SnapshotFile(request.Dir)
	if err != nil {
		return err
	}
	options, err := normalize.NewOptions(values, func(string) (*snapshot.Snapshot, error) {
		request.SnapshotKey = file.Key()
		return r.all.shared.loadSnapshot(file)
	})
	if err != nil {
		return err
	}
	if request, err = values.Request(request); err != nil {
		return err
	}
	if out.Rendering, err = render.Path(ctx, request); err != nil {
		return err
	}
	if out.Unreached != nil {
		return out.Unreached
	}
	options.Namespace = request.Namespace
	normalized, err := normalize.Objects(out.Objects, options)
	out.Applied = normalized.Objects
	if err == nil && values.On(pluginspec.Seal) {
		sealed := approval.SourceOf(request, values)
		// An approval is no input of the rendering, or writing it would change what it approves.
		sealed.Root, out.sealed = out.from.root, &sealed
	}
	return err
}

// wellFormed leaves out the objects that have a fault, so that the others can still be judged.
func wellFormed(objects []*manifest.Object, namespace string) ([]*manifest.Object, error) {
	err := normalize.Validate(objects, namespace)
	if err == nil {
		return objects, misspelledKinds(objects)
	}
	hasFault := func(o *manifest.Object) bool { return normalize.Validate([]*manifest.Object{o}, namespace) != nil }
	rest := slices.DeleteFunc(slices.Clone(objects), hasFault)
	if normalize.Validate(rest, namespace) != nil || slices.ContainsFunc(objects, snapshot.IsRecord) {
		return nil, err
	}
	return rest, err
}
