package sourceedit

import (
	"errors"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

// Draft is files with the edits so far. It writes nothing. The zero value has no file.
type Draft struct {
	// byPath is by real path.
	byPath map[string]*File
	files  []*File
}

// contentByName holds edited files that are not in the draft yet.
type contentByName map[string]manifest.Content

// Add takes in a file that has been read already.
func (d *Draft) Add(content manifest.Content) *File {
	path := filetree.KeyOf(content.Name)
	if d.byPath == nil {
		d.byPath = map[string]*File{}
	}
	if d.byPath[path] == nil {
		d.byPath[path] = &File{Name: content.Name, Old: content, New: content}
		d.files = append(d.files, d.byPath[path])
	}
	return d.byPath[path]
}

// read returns a file as edited so far, and does not take it in.
func (d *Draft) read(name string) (manifest.Content, error) {
	if file := d.byPath[filetree.KeyOf(name)]; file != nil {
		content := file.New
		// The draft may know the file under another name, through a symlink.
		content.Name = name
		return content, nil
	}
	data, err := manifest.ReadFile(name, manifest.MaxManifestBytes)
	return manifest.NewContent(name, data), err
}

// store gives files, by name, new contents.
func (d *Draft) store(contents contentByName) error {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		old, err := d.read(name)
		if err != nil {
			return err
		}
		d.Add(old).New = contents[name]
	}
	return nil
}

// with returns the changed files and more, which are by name, for a rendering.
func (d *Draft) with(more contentByName) delivery.Edits {
	edits := delivery.Edits{}
	for path, file := range d.byPath {
		if file.Changed() {
			edits[path] = file.New.Data
		}
	}
	for name, content := range more {
		edits[filetree.KeyOf(name)] = content.Data
	}
	return edits
}

// Change edits an object in the file that it stands in.
func (d *Draft) Change(written *manifest.Object, change func(*manifest.Object) error) error {
	if !written.InFile() {
		return written.Errorf(nil, "is rendered, not written in a file")
	}
	var fault error
	content, err := d.changed(written.File, func(o *manifest.Object) {
		if o.Identity() == written.Identity() {
			fault = change(o)
		}
	})
	if err := errors.Join(fault, err); err != nil {
		return err
	}
	return d.store(contentByName{written.File: content})
}

// ChangeEach edits every object of a file. Where the file's layout is in the way, the error is a *yamlsplice.Refusal.
func (d *Draft) ChangeEach(name string, change func(*manifest.Object)) error {
	content, err := d.changed(name, change)
	if err != nil {
		return err
	}
	return d.store(contentByName{name: content})
}

// changed returns a file's content with change made to each of its objects.
func (d *Draft) changed(name string, change func(*manifest.Object)) (manifest.Content, error) {
	content, err := d.read(name)
	if err != nil {
		return manifest.Content{}, err
	}
	file, err := content.ParseTemplate()
	if err == nil {
		file, err = yamlsplice.EditObjects(file, change)
	}
	if err != nil {
		return manifest.Content{}, err
	}
	return file.Content, nil
}

// Files are those that were added or edited, in that order.
func (d *Draft) Files() []File {
	files := make([]File, len(d.files))
	for i, file := range d.files {
		files[i] = *file
	}
	return files
}
