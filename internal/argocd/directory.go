package argocd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

const skipMarker = "+argocd:skip-file-rendering"

var manifestName = regexp.MustCompile(`\.(yaml|yml|json|jsonnet)$`)

// prepareDirectory parses the files that Argo CD will select, which it would skip if they were broken.
func (r *renderer) prepareDirectory() error {
	options := r.source.Directory
	selects, err := Selection(options.Include, options.Exclude)
	if err != nil {
		return manifest.FileError(r.Dir, err)
	}
	_, recurseSet := manifest.At("directory", "recurse").Lookup(r.Source.Object.Object)
	var selected []string
	total := int64(0)
	err = filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(r.dir, path)
		nested := filepath.Dir(relative) != "."
		switch {
		case err != nil:
			return manifest.FileError(r.display(path), err)
		case entry.IsDir() && path != r.dir && !options.Recurse && (recurseSet || r.Unreached != nil || entry.Name() == ".git"):
			return filepath.SkipDir
		case entry.IsDir() || !manifestName.MatchString(path) || !selects(relative):
			return nil
		case nested && !options.Recurse:
			r.lookForCluster(path)
			return nil
		}
		size, err := r.admit(path)
		if err == nil && !entry.Type().IsRegular() {
			// The walk follows no symlink, so any other file is inside the source.
			err = r.reach(path)
		}
		if total += size; total > manifest.MaxManifestBytes {
			return manifest.TooLarge(r.Dir, manifest.MaxManifestBytes)
		}
		selected = append(selected, path)
		return err
	})
	if err != nil {
		return err
	}
	var faults []error
	for _, file := range manifest.InParallel(selected, r.parse) {
		faults = append(faults, r.addSelected(file))
	}
	return errors.Join(faults...)
}

// Selection compiles include and exclude into a test of paths relative to the source.
// Argo CD takes an invalid glob for one that never matches.
func Selection(include, exclude string) (func(relative string) bool, error) {
	compile := func(name, pattern string, unset bool) (func(string) bool, error) {
		if pattern == "" {
			return func(string) bool { return unset }, nil
		}
		compiled, err := glob.Compile(pattern)
		if err == nil && strings.Count(pattern, "{")-strings.Count(pattern, `\{`) > strings.Count(pattern, "}")-strings.Count(pattern, `\}`) {
			err = errors.New("a { is not closed")
		}
		if err != nil {
			return nil, fmt.Errorf("%s %q is not a valid glob: %w", name, pattern, err)
		}
		return compiled.Match, nil
	}
	included, includeErr := compile("include", include, true)
	excluded, excludeErr := compile("exclude", exclude, false)
	return func(relative string) bool { return included(relative) && !excluded(relative) }, errors.Join(includeErr, excludeErr)
}

// admit checks that a selected name is a file that may be rendered, and returns its size.
func (r *renderer) admit(path string) (int64, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s: a symlink to nothing; Argo CD would skip it, and prune what it held", r.display(path))
	} else if err != nil {
		return 0, manifest.FileError(r.display(path), err)
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s: not a regular file", r.display(path))
	}
	if given, err := os.Stat(r.Snapshot); err == nil && os.SameFile(info, given) {
		return 0, snapshotSelected(r.display(path))
	}
	return info.Size(), nil
}

func snapshotSelected(file string) error {
	return fmt.Errorf("%s: the snapshot is among the files to render, and Argo CD would apply it; name it *.snapshot", file)
}

// CheckNotSnapshot refuses objects that are a snapshot's, whatever the file is called.
func CheckNotSnapshot(objects []*manifest.Object) error {
	for _, o := range objects {
		if snapshot.IsRecord(o) {
			return snapshotSelected(o.File)
		}
	}
	return nil
}

// parsed is a file of the source. File is nil after an error, and for Jsonnet.
type parsed struct {
	*manifest.File
	path    string
	objects []*manifest.Object
	// marked is set where the file asks to be skipped, and that is honoured.
	marked bool
	err    error
}

// parse changes nothing in r, so several may run at once.
func (r *renderer) parse(path string) parsed {
	data, err := r.read(path)
	p := parsed{path: path, err: err}
	if r.SkipMarked && r.source.Directory != nil {
		text, _ := manifest.DecodeText(path, data)
		p.marked = strings.Contains(text, skipMarker)
	}
	if p.err == nil && !strings.HasSuffix(path, ".jsonnet") {
		p.File, p.err = manifest.Parse(r.display(path), data)
	}
	if p.File != nil {
		p.objects, p.err = p.Objects()
	}
	return p
}

func (r *renderer) addSelected(file parsed) error {
	path := file.path
	if data, edited := r.scratch.edits[path]; file.marked || edited && data == nil {
		r.scratch.edit(path, nil)
		return nil
	}
	if strings.HasSuffix(path, ".jsonnet") {
		// It may import any file of the repository.
		for _, library := range r.source.Directory.Jsonnet.Libs {
			if err := r.reach(filepath.Join(r.root, library)); err != nil {
				return err
			}
		}
		r.scratch.include(r.root)
		return nil
	}
	return r.addManifests(file)
}

// streamMarkup is YAML's document syntax that Argo CD's and Kustomize's line-based splitters misread.
var streamMarkup = regexp.MustCompile(`(?m)^(\.\.\.|%|---[ \t]*[^\s#])|\r[^\n]|\A\s*\{`)

// addManifests adds a file's objects to those written, and restates a file that the renderer would misread.
func (r *renderer) addManifests(file parsed) error {
	if file.File == nil || file.err != nil {
		return file.err
	}
	path, objects := file.path, file.objects
	isJSON := strings.HasSuffix(path, ".json")
	if isJSON && len(objects) == 0 && !strings.Contains(file.Text, `"items"`) {
		return &manifest.Error{File: file.Name, Line: 1, Message: "Argo CD takes a .json file only if it is a Kubernetes object; exclude it"}
	}
	plainJSON := file.JSON && len(file.Documents) == 1
	misread := !plainJSON && (isJSON || streamMarkup.MatchString(file.Text)) || r.source.Kustomize != nil && len(file.Text) != len(file.Data)
	for _, document := range file.Documents {
		// Argo CD unwraps one level of Lists only.
		for _, item := range manifest.New(document.Value, "").List(manifest.At("items")) {
			misread = misread || manifest.New(item, "").Has(manifest.At("items"))
		}
	}
	if misread && len(objects) > 0 {
		r.scratch.edit(path, asList(objects))
	}
	r.written = append(r.written, objects...)
	return nil
}

func (r *renderer) lookForCluster(path string) {
	if r.Unreached != nil {
		return
	}
	data, _ := r.read(path)
	if text, _ := manifest.DecodeText(path, data); !strings.Contains(text, cluster.APIGroup) {
		return
	}
	file := r.parse(path)
	if found := cluster.Select(file.objects); len(found) > 0 && !file.marked {
		r.Unreached = found[0].Errorf(nil, "stands in a subdirectory, which is not rendered; set recurse to true, or to false if that is meant")
	}
}
