package argocd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/util/kustomize"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// prepareKustomize finds what the kustomization reads. Overrides are made with
// `kustomize edit`, and charts are pulled into the directory, so both need a copy.
func (r *renderer) prepareKustomize() error {
	options := r.source.Kustomize
	r.scratch.forced = !options.IsZero() || r.BuildOptions != ""
	seen := map[string]bool{}
	faults := []error{r.readKustomization(r.dir, seen)}
	for _, component := range options.Components {
		faults = append(faults, r.readReference(r.dir, component, false, seen))
	}
	for _, patch := range options.Patches {
		faults = append(faults, r.readReference(r.dir, patch.Path, false, seen))
	}
	return errors.Join(faults...)
}

func (r *renderer) readKustomization(dir string, seen map[string]bool) error {
	var faults []error
	for _, name := range kustomize.KustomizationNames {
		path := filepath.Join(dir, name)
		if !exists(path) {
			continue
		}
		file, err := r.load(path)
		if err != nil || len(file.Documents) == 0 {
			return err
		}
		r.Inputs = append(r.Inputs, file.Name)
		fields := manifest.New(file.Documents[0].Value, file.Name)
		// Resources first, since a place is looked for in the last origin that has the value.
		for _, key := range []string{"bases", "resources"} {
			for _, reference := range texts(fields.List(manifest.At(key))) {
				faults = append(faults, r.readReference(dir, reference, true, seen))
			}
		}
		for _, reference := range leaves(fields.Object) {
			// Generators name a file as key=path.
			faults = append(faults, r.readReference(dir, reference[strings.LastIndexByte(reference, '=')+1:], false, seen))
		}
	}
	return errors.Join(faults...)
}

// readReference follows text from a kustomization if it names a file or directory.
func (r *renderer) readReference(dir, reference string, isResource bool, seen map[string]bool) error {
	path := filepath.Join(dir, reference)
	info, err := os.Stat(path)
	if reference == "" || err != nil || seen[path] || path == dir || !isResource && info.IsDir() && !IsPackage(path) && !Within(dir, path) {
		return nil //nolint:nilerr // Most of a kustomization's text names no file.
	}
	seen[path] = true
	if err := r.reach(path); err != nil {
		return err
	}
	if info.IsDir() {
		return r.readKustomization(path, seen)
	}
	if _, err := r.admit(path); err != nil {
		return err
	}
	r.Inputs = append(r.Inputs, r.display(path))
	file := r.parse(path)
	if isResource {
		return r.addManifests(file)
	}
	// Any other file may be a patch; Kustomize itself reports a broken one.
	r.written = append(r.written, file.objects...)
	return nil
}

func leaves(value manifest.Value) []string {
	var found []string
	switch typed := value.(type) {
	case string:
		found = append(found, typed)
	case []any:
		for _, item := range typed {
			found = append(found, leaves(item)...)
		}
	case map[string]any:
		for _, key := range manifest.Keys(typed) {
			found = append(found, leaves(typed[key])...)
		}
	}
	return found
}

// prepareHelm finds what the chart reads. Building dependencies writes charts/, so that needs a copy.
func (r *renderer) prepareHelm() error {
	// Helm reads the absolute paths of values files as comma-separated values.
	r.scratch.forced = strings.ContainsAny(r.root, `,"`)
	if err := r.readChart(r.dir, map[string]bool{}); err != nil {
		return err
	}
	options := r.source.Helm
	references := slices.Clone(options.ValueFiles)
	for _, parameter := range options.FileParameters {
		references = append(references, parameter.Path)
	}
	for i, reference := range references {
		path := filepath.Join(r.dir, reference)
		if strings.HasPrefix(reference, "/") {
			path = filepath.Join(r.root, reference)
		}
		if strings.Contains(reference, "$") {
			// Argo CD substitutes its variables, so the name may be any file's.
			r.scratch.include(r.root)
		}
		if !exists(path) {
			continue
		}
		if err := r.reach(path); err != nil {
			return err
		}
		if i >= len(options.ValueFiles) {
			continue
		}
		if _, err := r.load(path); err != nil {
			return err
		}
		if !slices.Contains(r.Inputs, r.display(path)) {
			r.Inputs = append(r.Inputs, r.display(path))
		}
	}
	return nil
}

func (r *renderer) readChart(dir string, seen map[string]bool) error {
	seen[dir] = true
	for _, name := range []string{"Chart.yaml", "requirements.yaml", "values.yaml"} {
		path := filepath.Join(dir, name)
		if !exists(path) {
			continue
		}
		file, err := r.load(path)
		if err != nil {
			return err
		}
		if len(file.Documents) == 0 || name == "values.yaml" {
			continue
		}
		for _, dependency := range manifest.New(file.Documents[0].Value, "").List(manifest.At("dependencies")) {
			r.scratch.forced = true
			local, isLocal := strings.CutPrefix(manifest.New(dependency, "").Text(manifest.At("repository")), "file://")
			if local = filepath.Join(dir, local); isLocal && !seen[local] && exists(local) {
				if err := errors.Join(r.reach(local), r.readChart(local, seen)); err != nil {
					return err
				}
			}
		}
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return manifest.FileError(r.display(path), err)
		case entry.Name() == ".git":
			return filepath.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			return r.reach(path)
		case entry.Name() == "values.yaml" || !entry.IsDir() && filepath.Base(filepath.Dir(path)) == "templates":
			r.Inputs = append(r.Inputs, r.display(path))
		}
		return nil
	})
}
