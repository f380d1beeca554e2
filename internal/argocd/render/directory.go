package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(name))
}

// Selection compiles include and exclude into a test of paths relative to the source.
// Argo CD takes an invalid glob for one that never matches.
func Selection(include, exclude string) (func(relative string) bool, error) {
	compile := func(name, pattern string, unset bool) (func(string) bool, error) {
		if pattern == "" {
			return func(string) bool { return unset }, nil
		}
		if err := globs.Check(pattern); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		compiled, err := glob.Compile(pattern)
		if err == nil &&
			strings.Count(pattern, "{")-strings.Count(pattern, `\{`) > strings.Count(pattern, "}")-strings.Count(pattern, `\}`) {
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

// listing is the files of a directory source.
type listing struct {
	*job
	selects func(relative string) bool
	// selected are what Argo CD reads, nested what only recurse would add, and links the symlinks to directories.
	selected, nested, links []string
}

func (j *job) renderDirectory(ctx context.Context) error {
	selects, err := Selection(j.options.Directory.Include, j.options.Directory.Exclude)
	if err != nil {
		return manifest.FileError(j.Dir, err)
	}
	l := &listing{job: j, selects: selects}
	if err := l.walk(); err != nil {
		return err
	}
	var tally manifest.Tally
	files := parallel.Map(l.selected, func(path string) manifests { return j.parseManifests(path, &tally) })
	if err := tally.Err(j.Dir); err != nil {
		return err
	}
	var faults []error
	for _, file := range files {
		if file.marked && j.skipsMarked() {
			continue
		}
		if file.err == nil && file.isJsonnet() {
			file.objects, file.err = j.evaluateJsonnet(ctx, file.path)
		}
		j.Objects = append(j.Objects, file.objects...)
		faults = append(faults, file.err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	for _, path := range l.nested {
		if found := j.clusterIn(path); found != nil {
			j.Unreached = found.Errorf(
				nil,
				"stands in a subdirectory, which is not rendered; set recurse to true, or to false if that is meant",
			)
			break
		}
	}
	return l.checkLinks()
}

func (j *job) skipsMarked() bool {
	isAsked := j.Plugin != nil && j.Plugin.SkipMarked
	return isAsked || j.has(argoversion.SkipMarker)
}

func (l *listing) walk() error {
	recurse := l.options.Directory.Recurse
	_, recurseSet := manifest.At("directory", "recurse").Lookup(l.Source.Content())
	staysOnTop := recurseSet && !recurse
	isSkipped := func(dir fs.DirEntry) bool { return staysOnTop || isGitDir(dir.Name()) }
	total := int64(0)
	return filepath.WalkDir(l.repo.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return manifest.FileError(l.repo.display(path), err)
		case entry.IsDir() && path != l.repo.dir && isSkipped(entry):
			return filepath.SkipDir
		case entry.IsDir() || l.repo.isIgnored(path):
			return nil
		case entry.Type()&fs.ModeSymlink != 0 && isDir(path):
			if !staysOnTop {
				l.links = append(l.links, path)
			}
			return nil
		case !l.takes(path):
			return nil
		case !recurse && filepath.Dir(path) != l.repo.dir:
			l.nested = append(l.nested, path)
			return nil
		}
		size, err := l.admit(path, entry)
		total += size
		if total > manifest.MaxManifestBytes {
			return manifest.TooLarge(l.Dir, manifest.MaxManifestBytes)
		}
		l.selected = append(l.selected, path)
		return err
	})
}

func (l *listing) takes(path string) bool {
	relative, _ := filepath.Rel(l.repo.dir, path)
	return isManifestName(path) && l.selects(filepath.ToSlash(relative))
}

// admit checks that a selected name is a file that may be rendered, and returns its size.
func (l *listing) admit(path string, entry fs.DirEntry) (int64, error) {
	// The walk follows no symlink, so any other file is inside the source.
	if entry.Type()&fs.ModeSymlink != 0 {
		if !exists(path) {
			return 0, fmt.Errorf("%s: a symlink to nothing; Argo CD would skip it, and prune what it held", l.repo.display(path))
		}
		if _, err := l.repo.confine(path); err != nil {
			return 0, err
		}
	}
	info, err := l.repo.stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), l.checkNotSnapshot(path, info)
}

func (j *job) checkNotSnapshot(path string, info fs.FileInfo) error {
	if j.Snapshot == "" {
		return nil
	}
	if given, err := os.Stat(j.Snapshot); err == nil && os.SameFile(info, given) {
		return SnapshotSelected(j.repo.display(path))
	}
	return nil
}

// SnapshotSelected is the error of a source that would apply a snapshot.
func SnapshotSelected(file string) error {
	return &manifest.Error{
		File:    file,
		Message: "the snapshot is among the files to render, and Argo CD would apply it; name it *.snapshot",
	}
}

// clusterIn returns a VKS Cluster of a file that is not rendered, or nil.
func (j *job) clusterIn(path string) *cluster.Cluster {
	if _, err := j.repo.confine(path); err != nil {
		return nil
	}
	data, _ := j.repo.readRegular(path)
	if !manifest.NewContent(path, data).Mentions(cluster.APIGroup) {
		return nil
	}
	file := j.parseManifests(path, nil)
	found := cluster.Select(file.objects)
	if len(found) == 0 {
		return nil
	}
	if file.marked && j.skipsMarked() {
		return nil
	}
	return found[0]
}

// checkLinks refuses a symlinked directory that holds a Cluster which is not rendered by another way.
func (l *listing) checkLinks() error {
	if len(l.links) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, path := range l.selected {
		seen[resolveExisting(path)] = true
	}
	for _, link := range l.links {
		if found := l.clusterBehind(link, seen); found != nil {
			return fmt.Errorf(
				"%s: a symlinked directory that holds %s; Argo CD follows no such link, so move the files, or link each one",
				l.repo.display(link),
				found.Title(),
			)
		}
	}
	return nil
}

// clusterBehind searches a directory through its symlinks, passing over the real paths in seen.
func (l *listing) clusterBehind(path string, seen map[string]bool) *cluster.Cluster {
	target, err := l.repo.confine(path)
	switch {
	case err != nil || seen[target]:
		return nil
	case !isDir(target) && l.takes(path):
		return l.clusterIn(path)
	}
	seen[target] = isDir(target)
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		if found := l.clusterBehind(filepath.Join(path, entry.Name()), seen); found != nil {
			return found
		}
	}
	return nil
}
