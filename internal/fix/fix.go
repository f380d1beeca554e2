// Package fix writes generate's changes, less the computed annotations, into the files
// that hold them, for an Argo CD without the plugin.
package fix

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/params"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// Request is one run of `vks-cmp fix`.
type Request struct {
	Paths  []string
	Stdin  io.Reader
	Values params.Values
}

// Result is what to write. A file that could not be fixed is not among Files.
type Result struct {
	// Files are those that change, and those that hold a Cluster or were named.
	Files  []workspace.Edited
	Notes  []string
	Faults []error
}

type fixer struct {
	Result
	options normalize.Options
	// files are by real path, in the order of their first use.
	files map[string]*workspace.Edited
	order []string
	// widened holds the real paths of the files in which a selector changes.
	widened map[string]bool
}

// Run computes the edits, and writes nothing. A fault in one file leaves the others fixed.
func Run(ctx context.Context, request Request) (Result, error) {
	options, err := normalize.NewOptions(request.Values, snapshot.Load)
	if err != nil {
		return Result{}, err
	}
	options.ForFiles = true
	f := &fixer{options: options, files: map[string]*workspace.Edited{}, widened: map[string]bool{}}
	query := workspace.Query{Paths: request.Paths, Values: request.Values}
	if query.Skip, err = skipped(request); err != nil {
		return Result{}, err
	}
	for _, path := range request.Paths {
		if !workspace.IsDir(path) {
			// Collect reports a file that cannot be read.
			switch name, data, err := workspace.Read(path, request.Stdin); {
			case err == nil && path == "-":
				query.Stdin = bytes.NewReader(f.open(name, data).Old)
			case err == nil:
				f.open(name, data)
			case path == "-":
				return Result{}, err
			}
		}
	}
	collection, err := workspace.Collect(ctx, query)
	if err != nil {
		return Result{}, err
	}
	f.Faults = collection.Faults
	var clusters []*cluster.Cluster
	for _, d := range collection.Deliveries {
		clusters = append(clusters, cluster.Select(d.Written)...)
	}
	if err := options.CheckOS(clusters); err != nil {
		return Result{}, err
	}
	for _, unread := range collection.Unread {
		f.Notes = append(f.Notes, unread.Error())
	}
	for i, d := range collection.Deliveries {
		if err := f.fix(ctx, collection, i, d); err != nil {
			f.Faults = append(f.Faults, err)
		}
	}
	if err := f.protectOthers(ctx, request, collection); err != nil {
		return Result{}, err
	}
	for _, path := range f.order {
		if file := f.files[path]; !f.isFaulty(file.Name) {
			f.Files = append(f.Files, *file)
		}
	}
	return f.Result, ctx.Err()
}

// isFaulty keeps a named file that has a fault from being printed as if it were fine.
func (f *fixer) isFaulty(name string) bool {
	return slices.ContainsFunc(f.Faults, func(fault error) bool { return strings.HasPrefix(fault.Error(), name+":") })
}

// skipped applies recurse, include and exclude. Unlike a source, a directory is read whole by default.
func skipped(request Request) (func(dir, path string) bool, error) {
	selects, err := argocd.Selection(request.Values.Text("include"), request.Values.Text("exclude"))
	_, recurseSet := request.Values[params.Recurse]
	return func(dir, path string) bool {
		relative, _ := filepath.Rel(dir, path)
		return !selects(relative) || recurseSet && !request.Values.On(params.Recurse) && filepath.Dir(relative) != "."
	}, err
}

func (f *fixer) open(name string, data []byte) *workspace.Edited {
	path := workspace.RealPath(name)
	if f.files[path] == nil {
		f.files[path], f.order = &workspace.Edited{Name: name, Old: data, New: data}, append(f.order, path)
	}
	return f.files[path]
}

// current is a file's content with the edits so far.
func (f *fixer) current(name string) ([]byte, error) {
	if file := f.files[workspace.RealPath(name)]; file != nil {
		return file.New, nil
	}
	return manifest.ReadFile(name, manifest.MaxManifestBytes)
}

func (f *fixer) store(name string, data []byte, widens bool) error {
	old, err := f.current(name)
	if err == nil {
		f.open(name, old).New = data
		f.widened[workspace.RealPath(name)] = f.widened[workspace.RealPath(name)] || widens
	}
	return err
}

// edits are the changed files, for rendering.
func (f *fixer) edits() map[string][]byte {
	edits := map[string][]byte{}
	for path, file := range f.files {
		if file.Changed() {
			edits[path] = file.New
		}
	}
	return edits
}

func (f *fixer) normalized(d delivery.Delivery) (normalize.Result, error) {
	options := f.options
	options.Namespace = d.Namespace
	return normalize.Objects(d.Written, options)
}

func (f *fixer) fix(ctx context.Context, collection workspace.Collection, index int, d delivery.Delivery) error {
	clusters := cluster.Select(d.Written)
	if len(clusters) == 0 {
		return nil
	}
	want, err := f.normalized(d)
	if err != nil {
		return err
	}
	f.Notes = append(f.Notes, want.Warnings...)
	if len(d.Inputs) > 0 {
		return f.fixPackage(ctx, packaged{collection, index, d, want.Objects})
	}
	byFile := map[string]map[string]*manifest.Object{}
	var faults []error
	for i, o := range d.Written {
		switch {
		case want.Objects[i] == o:
		case o.InFile():
			if byFile[o.File] == nil {
				byFile[o.File] = map[string]*manifest.Object{}
			}
			byFile[o.File][o.Identity()] = want.Objects[i]
		default:
			faults = append(faults, f.giveUp(d.Source, differences([]*manifest.Object{o}, want.Objects[i:i+1])))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		faults = append(faults, f.fixFile(name, byFile[name]))
	}
	return errors.Join(faults...)
}

func (f *fixer) fixFile(name string, wanted map[string]*manifest.Object) error {
	data, err := f.current(name)
	if err != nil {
		return err
	}
	file, err := manifest.Parse(name, data)
	if err != nil {
		return err
	}
	var needed []need
	var notes []string
	edited, err := yamledit.EditObjects(file, func(o *manifest.Object) {
		want := wanted[o.Identity()]
		if want == nil {
			return
		}
		if removed := cluster.Strip(o, cluster.Server); len(removed) > 0 {
			notes = append(notes, o.Errorf(removed[0], "removed %s and the API server's other fields, which cannot be applied", removed[0]).Error())
		}
		needed = append(needed, differences([]*manifest.Object{o}, []*manifest.Object{want})...)
		maps.Copy(o.Object, want.Copy().Object)
	})
	if refusal := new(yamledit.Refusal); errors.As(err, &refusal) {
		return byHand(refusal.Error(), needed)
	} else if err != nil {
		return err
	}
	f.Notes = append(f.Notes, notes...)
	return f.store(name, edited.Data, slices.ContainsFunc(needed, need.isSelector))
}
