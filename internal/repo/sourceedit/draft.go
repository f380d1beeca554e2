package sourceedit

import (
	"errors"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// Draft is files with the edits so far. It writes nothing. The zero value has no file.
type Draft struct {
	// byPath is by real path.
	byPath map[string]*File
	files  []*File
}

// Add takes in a file that has been read already.
func (d *Draft) Add(name string, data []byte) *File {
	path := repo.RealPath(name)
	if d.byPath == nil {
		d.byPath = map[string]*File{}
	}
	if d.byPath[path] == nil {
		d.byPath[path] = &File{Name: name, Old: data, New: data}
		d.files = append(d.files, d.byPath[path])
	}
	return d.byPath[path]
}

// read returns a file as edited so far, and does not take it in.
func (d *Draft) read(name string) ([]byte, error) {
	if file := d.byPath[repo.RealPath(name)]; file != nil {
		return file.New, nil
	}
	return manifest.ReadFile(name, manifest.MaxManifestBytes)
}

// store gives files, by name, new contents.
func (d *Draft) store(contents map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		old, err := d.read(name)
		if err != nil {
			return err
		}
		d.Add(name, old).New = contents[name]
	}
	return nil
}

// with returns the changed files and more, which are by name, for a rendering.
func (d *Draft) with(more map[string][]byte) delivery.Edits {
	edits := delivery.Edits{}
	for path, file := range d.byPath {
		if file.Changed() {
			edits[path] = file.New
		}
	}
	for name, data := range more {
		edits[repo.RealPath(name)] = data
	}
	return edits
}

// Change edits an object in the file that it stands in.
func (d *Draft) Change(written *manifest.Object, change func(*manifest.Object) error) error {
	if !written.InFile() {
		return written.Errorf(nil, "is rendered, not written in a file")
	}
	var fault error
	data, err := d.changed(written.File, func(o *manifest.Object) {
		if o.Identity() == written.Identity() {
			fault = change(o)
		}
	})
	if err := errors.Join(fault, err); err != nil {
		return err
	}
	return d.store(map[string][]byte{written.File: data})
}

// ChangeEach edits every object of a file. Where the file's layout is in the way, the error is a *yamlsplice.Refusal.
func (d *Draft) ChangeEach(name string, change func(*manifest.Object)) error {
	data, err := d.changed(name, change)
	if err != nil {
		return err
	}
	return d.store(map[string][]byte{name: data})
}

// changed returns a file's content with change made to each of its objects.
func (d *Draft) changed(name string, change func(*manifest.Object)) ([]byte, error) {
	data, err := d.read(name)
	if err != nil {
		return nil, err
	}
	file, err := manifest.ParseTemplate(name, data)
	if err == nil {
		file, err = yamlsplice.EditObjects(file, change)
	}
	if err != nil {
		return nil, err
	}
	return file.Data, nil
}

// Files are those that were added or edited, in that order.
func (d *Draft) Files() []File {
	files := make([]File, len(d.files))
	for i, file := range d.files {
		files[i] = *file
	}
	return files
}
