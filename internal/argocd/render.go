package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v2/reposerver/repository"
	"github.com/argoproj/argo-cd/v2/util/git"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Request is one source to render.
type Request struct {
	// Dir is the source's directory, as messages should spell it.
	Dir string
	// Root is the repository, which no file may leave. It is "" where there is none.
	Root   string
	Source Source
	Environment
	// BuildOptions go to kustomize build.
	BuildOptions string
	// SkipMarked leaves out files that hold +argocd:skip-file-rendering, as Argo CD 3.1 does.
	SkipMarked bool
	// Snapshot is a file that must not be among those to render.
	Snapshot string
	// Edits are contents to render in the place of the files at these absolute paths.
	Edits map[string][]byte
}

// Environment is what Argo CD tells a renderer of the Application and its destination.
type Environment struct {
	AppName, Namespace, Revision, KubeVersion string
	APIVersions                               []string
}

// Rendering is a source's objects, and what was learned on the way.
type Rendering struct {
	Objects []*manifest.Object
	// Inputs are the files of a chart or kustomization that may hold an object's text.
	Inputs []string
	// Unreached is set where a Cluster stands in a subdirectory and recurse is unset.
	Unreached error
}

// renderer is the state of one Render.
type renderer struct {
	Request
	Rendering
	source *v1alpha1.ApplicationSource
	// dir and root are absolute and free of symlinks.
	dir, root string
	// written are the objects that were parsed from the files to render.
	written []*manifest.Object
	scratch scratch
}

// Render renders a source with Argo CD's renderer. It fails wherever that would
// silently lose an object, and never changes the user's files.
func Render(ctx context.Context, request Request) (*Rendering, error) {
	r := &renderer{Request: request, scratch: scratch{edits: maps.Clone(request.Edits)}}
	if err := r.prepare(); err != nil {
		return nil, err
	}
	dir, root := r.dir, r.root
	if r.scratch.needed() {
		base, err := r.scratch.fill(r.root)
		defer func() { _ = os.RemoveAll(base) }()
		if err != nil {
			return nil, err
		}
		dir, root = mirror(base, root, dir), base
	}
	objects, err := r.generate(ctx, dir, root)
	if err != nil {
		return nil, err
	}
	r.Objects = objects
	if r.source.Directory != nil {
		return &r.Rendering, r.matchWritten()
	}
	for _, o := range objects {
		o.RenderedFrom(r.written)
	}
	return &r.Rendering, nil
}

func (r *renderer) prepare() (err error) {
	if r.dir, err = RealPath(r.Dir); err != nil {
		return manifest.FileError(r.Dir, err)
	}
	if r.root = r.dir; r.Root != "" {
		if r.root, err = RealPath(r.Root); err != nil {
			return manifest.FileError(r.Root, err)
		}
	}
	if !Within(r.root, r.dir) {
		return fmt.Errorf("%s: leads out of the repository", r.Dir)
	}
	source, overrides, err := r.Source.WithOverrides(r.Dir, r.AppName)
	if err != nil {
		return err
	}
	for _, file := range overrides {
		// They are merged already, and a plugin key in one would clash with the type.
		r.scratch.edit(filepath.Join(r.dir, filepath.Base(file)), nil)
	}
	if r.source, err = source.typed(); err == nil {
		r.source.Plugin = nil
		err = fixType(r.source, r.dir)
	}
	if err != nil {
		return manifest.FileError(r.Dir, err)
	}
	r.scratch.include(r.dir)
	switch {
	case r.source.Helm != nil:
		return errors.Join(r.require("helm"), r.prepareHelm())
	case r.source.Kustomize != nil:
		return errors.Join(r.require("kustomize"), r.prepareKustomize())
	}
	return r.prepareDirectory()
}

func (r *renderer) require(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s: rendering this source needs %s, which is not on the PATH; install it", r.Dir, program)
	}
	return nil
}

// failedCommand is the command line that Argo CD puts in an error; Helm's holds its --set values.
var failedCommand = regexp.MustCompile("(?s)^.*?`(helm|kustomize) (\\w+).*?` failed (exit status \\d+: )?(Error: )?")

func (r *renderer) generate(ctx context.Context, dir, root string) ([]*manifest.Object, error) {
	query := &apiclient.ManifestRequest{
		Repo:              &v1alpha1.Repository{Repo: r.source.RepoURL},
		ApplicationSource: r.source,
		AppName:           r.AppName,
		Namespace:         r.Namespace,
		KubeVersion:       r.KubeVersion,
		ApiVersions:       r.APIVersions,
		KustomizeOptions:  &v1alpha1.KustomizeOptions{BuildOptions: r.BuildOptions},
	}
	if r.source.Helm != nil && query.AppName == "" {
		query.AppName = "release-name"
	}
	// isLocal is false so that Helm gets a home of its own, not the user's.
	response, err := repository.GenerateManifests(ctx, dir, root, r.Revision, query, false, git.NoopCredsStore{}, resource.Quantity{}, nil)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		message := failedCommand.ReplaceAllString(err.Error(), "$1 $2: ")
		message = strings.TrimPrefix(message, "rpc error: code = FailedPrecondition desc = ")
		message = strings.ReplaceAll(message, dir, r.Dir)
		message = strings.ReplaceAll(message, root, r.display(r.root))
		return nil, &manifest.Error{File: r.Dir, Message: cluster.RedactText(strings.TrimSpace(message))}
	}
	objects := manifest.InParallel(response.Manifests, func(text string) *manifest.Object {
		o, _ := manifest.FromJSON([]byte(text), r.Dir)
		return o
	})
	if slices.Contains(objects, nil) {
		return nil, &manifest.Error{File: r.Dir, Message: "the renderer's output is not a JSON object"}
	}
	return objects, nil
}

// matchWritten gives rendered objects their places, and proves that Argo CD lost none.
func (r *renderer) matchWritten() error {
	rendered := map[string][]*manifest.Object{}
	for _, o := range r.Objects {
		rendered[o.Identity()] = append(rendered[o.Identity()], o)
	}
	for _, written := range r.written {
		candidates := rendered[written.Identity()]
		if len(candidates) == 0 {
			return written.Errorf(nil, "Argo CD's renderer would leave this object out")
		}
		candidates[0].PlaceAt(written)
		rendered[written.Identity()] = candidates[1:]
	}
	return nil
}

// RenderFile renders one parsed file, such as standard input. Argo CD takes only directories.
func RenderFile(ctx context.Context, file *manifest.File) (*Rendering, error) {
	written, err := file.Objects()
	if err != nil {
		return nil, err
	}
	for _, document := range file.Documents {
		if len(written) == 0 && document.Value != nil && !manifest.New(document.Value, "").Has(manifest.At("kind")) {
			return nil, &manifest.Error{File: file.Name, Line: document.Node.Line, Message: "not a Kubernetes object: it has no apiVersion and no kind"}
		}
	}
	dir, err := os.MkdirTemp("", "vks-cmp-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.WriteFile(filepath.Join(dir, "input.json"), asList(written), 0o600); err != nil {
		return nil, err
	}
	r := &renderer{Request: Request{Dir: file.Name}, written: written, dir: dir, root: dir,
		source: &v1alpha1.ApplicationSource{Directory: &v1alpha1.ApplicationSourceDirectory{}}}
	if r.Objects, err = r.generate(ctx, dir, dir); err != nil {
		return nil, err
	}
	return &r.Rendering, r.matchWritten()
}

// asList spells objects in the one form that every reader of Argo CD and Kustomize takes.
func asList(objects []*manifest.Object) []byte {
	items := make([]any, len(objects))
	for i, o := range objects {
		items[i] = o.Object
	}
	return []byte(manifest.Compact(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

// display spells an absolute path the way that the user spelled Dir.
func (r *renderer) display(path string) string {
	if relative, err := filepath.Rel(r.dir, path); err == nil {
		return filepath.Join(r.Dir, relative)
	}
	return path
}

// load parses a file of the source, as edited.
func (r *renderer) load(path string) (*manifest.File, error) {
	data, err := r.read(path)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(r.display(path), data)
}

func (r *renderer) read(path string) ([]byte, error) {
	if data, edited := r.Edits[path]; edited {
		return data, nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && r.Edits[target] != nil {
		return r.Edits[target], nil
	}
	data, err := manifest.ReadFile(path, manifest.MaxManifestBytes)
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), path, r.display(path), 1))
	}
	return data, nil
}

// reach admits a path that the source refers to. Without a repository, the root grows to hold it.
func (r *renderer) reach(path string) error {
	for r.Root == "" && !Within(r.root, path) && filepath.Dir(r.root) != r.root {
		r.root = filepath.Dir(r.root)
	}
	if target, err := filepath.EvalSymlinks(path); !Within(r.root, path) || err == nil && !Within(r.root, target) {
		return fmt.Errorf("%s: leads out of the repository", r.display(path))
	}
	r.scratch.include(path)
	return nil
}
