package render

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// kustomization is the fields of a kustomization that name a file, a directory or a chart.
type kustomization struct {
	Resources, Bases, Components         []string
	Generators, Transformers, Validators []string
	Crds, Configurations                 []string
	PatchesStrategicMerge, BuildMetadata []string
	OpenAPI                              map[string]string
	Patches                              []kustomizePatch
	PatchesJSON6902, Replacements        []struct{ Path scalar }
	ConfigMapGenerator, SecretGenerator  []dataSources
	HelmGlobals                          helmGlobals
	HelmCharts                           []helmChart
	HelmChartInflationGenerator          []legacyHelmChart
}

// dataSources are the files of a generated ConfigMap or Secret.
type dataSources struct {
	Files, Envs []scalar
	Env         scalar
}

func (d dataSources) paths() []scalar {
	paths := append([]scalar{d.Env}, d.Envs...)
	for _, file := range d.Files {
		// One may be given as key=path.
		paths = append(paths, file[strings.LastIndexByte(string(file), '=')+1:])
	}
	return paths
}

// files lists what the kustomization loads as files and never as directories.
func (k kustomization) files() []scalar {
	files := []scalar{scalar(k.OpenAPI["path"])}
	for _, path := range slices.Concat(k.Crds, k.Configurations, k.PatchesStrategicMerge) {
		files = append(files, scalar(path))
	}
	for _, patch := range k.Patches {
		files = append(files, scalar(patch.Path))
	}
	for _, entry := range slices.Concat(k.PatchesJSON6902, k.Replacements) {
		files = append(files, entry.Path)
	}
	for _, generator := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
		files = append(files, generator.paths()...)
	}
	return files
}

// role is what a kustomization's objects are used as.
type role int

const (
	resources role = iota
	generators
	transformers
)

// use is what a file or directory is read for.
type use struct {
	role role
	// dir holds the kustomization that runs a plugin. The plugin's paths are relative to it.
	dir filetree.Path
}

type visit struct {
	path filetree.Path
	use
}

// kustomizationReader goes through all that Kustomize will load, and refuses what leads out of the repository.
type kustomizationReader struct {
	*job
	build  buildOptions
	seen   map[visit]bool
	mounts []*mount
	// remotes are the mounts of the remote bases fetched so far, by reference.
	remotes map[string]*mount
	charts  []inflation
	// helm is the program that renders those.
	helm string
	// tracksOrigins is set where objects get annotations that name their files.
	tracksOrigins bool
}

// readDir reads the kustomization in a real directory.
func (r *kustomizationReader) readDir(ctx context.Context, dir filetree.Path, as use) error {
	var faults []error
	for _, name := range kustomizationNames {
		if file := dir.Join(name); file.Exists() {
			faults = append(faults, r.readKustomization(ctx, file, as))
		}
	}
	if len(faults) == 0 {
		return &manifest.Error{File: dir.String(), Message: "has no kustomization.yaml"}
	}
	return errors.Join(faults...)
}

func (r *kustomizationReader) readKustomization(ctx context.Context, path filetree.Path, as use) error {
	if r.seen[visit{path, as}] {
		return nil
	}
	r.seen[visit{path, as}] = true
	dir := path.Dir()
	file, err := path.Parse(r.Cache.Store)
	if err != nil || len(file.Documents) == 0 {
		return err
	}
	r.noteText(path)
	fields := manifest.New(file.Documents[0].Value, file.Name)
	r.values = append(r.values, fields)
	var k kustomization
	if err := decode(fields.Object, &k); err != nil {
		return manifest.FileError(file.Name, err)
	}
	if err := r.checkConfigsStayAsWritten(fields, as); err != nil {
		return err
	}
	r.tracksOrigins = r.tracksOrigins ||
		slices.ContainsFunc(k.BuildMetadata, func(kind string) bool { return strings.HasSuffix(kind, "Annotations") })
	ownPatches, overridden := len(k.Patches), false
	if dir.Is(r.dir) {
		if overridden, err = r.addOverrides(&k); err != nil {
			return err
		}
	}
	lists := k.lists(as, dir)
	var faults []error
	if r.build.isOn("--enable-alpha-plugins") {
		faults = append(faults, takeAll(dir, map[string]bool{}))
	}
	// Resources first, since a place is looked for in the last origin that has the value.
	for _, list := range lists {
		for i, reference := range list.references {
			local, err := r.readReference(ctx, file.Name, dir, reference, list.use)
			overridden = overridden || local != reference
			list.references[i] = local
			faults = append(faults, err)
		}
	}
	for _, reference := range k.files() {
		faults = append(faults, r.readFile(dir, string(reference)))
	}
	faults = append(faults, r.readCharts(file.Name, dir, k))
	if err := errors.Join(faults...); err != nil || !overridden {
		return err
	}
	restated, err := restate(fields, lists, k.Patches[ownPatches:])
	return cmp.Or(err, r.rewrite(path, restated))
}

// referenceList is a field whose items may be files, directories or remote bases.
type referenceList struct {
	key        string
	references []string
	use        use
}

func (k kustomization) lists(as use, dir filetree.Path) []referenceList {
	return []referenceList{
		{"bases", k.Bases, as},
		{"resources", k.Resources, as},
		{"components", k.Components, as},
		{"generators", k.Generators, use{generators, dir}},
		{"transformers", k.Transformers, use{transformers, dir}},
		{"validators", k.Validators, use{transformers, dir}},
	}
}

// Bases returns the paths that the kustomization in dir builds on, without running Kustomize. store may be nil.
func Bases(store *manifest.Store, dir filetree.Path) (paths []filetree.Path) {
	for _, name := range kustomizationNames {
		var k kustomization
		file, err := dir.Join(name).Parse(store)
		if err != nil || len(file.Documents) == 0 || decode(file.Documents[0].Value, &k) != nil {
			continue
		}
		for _, reference := range slices.Concat(k.Bases, k.Resources, k.Components) {
			paths = append(paths, dir.Join(reference))
		}
	}
	return paths
}

// restate spells a kustomization with these lists in the place of its own, and with more patches.
func restate(fields *manifest.Object, lists []referenceList, patches []kustomizePatch) ([]byte, error) {
	out := manifest.New(map[string]any{}, fields.File)
	for _, key := range manifest.Keys(fields.Object) {
		name := key
		if strings.EqualFold(key, "patches") {
			name = "patches"
		}
		// Kustomize reads a key in any case, so each spelling of a list must go.
		if !slices.ContainsFunc(lists, func(list referenceList) bool { return strings.EqualFold(list.key, key) }) {
			out.Object[name] = fields.Object[key]
		}
	}
	for _, list := range lists {
		if len(list.references) > 0 {
			out.Object[list.key] = list.references
		}
	}
	var added []manifest.Value
	if err := manifest.Convert(patches, &added); err != nil {
		return nil, err
	}
	if len(added) > 0 {
		out.Object["patches"] = slices.Concat(out.List(manifest.At("patches")), added)
	}
	return manifest.Encode([]*manifest.Object{out})
}

func (r *kustomizationReader) noteText(file filetree.Path) {
	if r.isOwn(file) {
		r.Texts = append(r.Texts, file.WatchedBy(nil))
	}
}

// readReference reads one item of a referenceList, and returns it as Kustomize should get it.
func (r *kustomizationReader) readReference(
	ctx context.Context,
	from string,
	dir filetree.Path,
	reference string,
	as use,
) (string, error) {
	if as.role != resources {
		if inline, err := manifest.Parse(from, []byte(reference)); err == nil && hasMapping(inline) {
			return reference, r.readConfigs(as, inline)
		}
	}
	// Kustomize takes a file before a repository, and a repository before a directory.
	isRepository := isRemote(reference) && dir.Join(reference).Kind() != filetree.File
	if isURL(reference) || isRepository {
		r.isUnrepeatable = true
		return r.readRemote(ctx, from, dir, reference, as)
	}
	path, err := resolve(dir, reference)
	switch {
	case err != nil:
		return reference, err
	case !path.Exists() && strings.Contains(reference, "\n"):
		return reference, &manifest.Error{File: from, Message: "an inline plugin configuration is not valid YAML"}
	case errors.Is(path.Err(), syscall.ENOENT):
		return reference, &manifest.Error{File: from, Message: path.String() + " does not exist"}
	case path.IsDir():
		return reference, r.readDir(ctx, path, as)
	case as.role == resources:
		return reference, r.readResources(dir.Join(reference))
	}
	file, err := path.Parse(r.Cache.Store)
	if err != nil {
		return reference, err
	}
	r.noteText(path)
	return reference, r.readConfigs(as, file)
}

func hasMapping(file *manifest.File) bool {
	return slices.ContainsFunc(file.Documents, func(document manifest.Document) bool {
		return manifest.New(document.Value, "").Object != nil
	})
}

// readResources parses a file of objects, and restates one that Kustomize would misread.
func (r *kustomizationReader) readResources(path filetree.Path) error {
	if r.seen[visit{path: path}] {
		return nil
	}
	r.seen[visit{path: path}] = true
	if err := r.checkNotSnapshot(path); err != nil {
		return err
	}
	r.noteText(path)
	file := r.parseManifests(path, nil)
	if file.err != nil || file.File == nil {
		return file.err
	}
	r.noteWritten(path, file.objects)
	needsRestating := file.isMisread() || len(file.Text) != len(file.Data)
	if len(file.objects) > 0 && needsRestating {
		return r.rewrite(path, asList(file.objects))
	}
	return nil
}

func (r *kustomizationReader) noteWritten(file filetree.Path, objects []*manifest.Object) {
	if r.isOwn(file) {
		r.written = append(r.written, objects...)
	}
}

// readFile confines a patch or a data file. Kustomize reports one that is missing or broken, and fetches a URL.
func (r *kustomizationReader) readFile(dir filetree.Path, reference string) error {
	r.isUnrepeatable = r.isUnrepeatable || isURL(reference)
	if reference == "" || isURL(reference) {
		return nil
	}
	target, err := resolve(dir, reference)
	if err != nil || errors.Is(target.Err(), syscall.ENOENT) {
		return err
	}
	path := dir.Join(reference)
	data, err := readWhole(path)
	if err != nil {
		return err
	}
	r.noteText(path)
	content := manifest.NewContent(path.String(), data)
	var patches []*manifest.Object
	if file, err := r.Cache.Store.Parse(path.Name(), content); err == nil {
		patches, _ = file.Objects()
	}
	r.noteWritten(path, patches)
	if len(patches) == 0 {
		// Kustomize repeats a line of an env file, or of a patch, that it cannot read.
		r.dataFiles = append(r.dataFiles, content)
	}
	return nil
}

// IsKustomization reports whether a file has the name of one.
func IsKustomization(name string) bool {
	return slices.Contains(kustomizationNames, path.Base(name))
}
