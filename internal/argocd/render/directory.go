package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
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
	selected, nested, links []filetree.Path
}

func (j *job) renderDirectory(ctx context.Context) error {
	selects, err := Selection(j.options.Directory.Include, j.options.Directory.Exclude)
	if err != nil {
		return manifest.FileError(j.Dir.String(), err)
	}
	l := &listing{job: j, selects: selects}
	if err := l.walk(); err != nil {
		return err
	}
	var tally manifest.Tally
	var total atomic.Int64
	files := parallel.Map(l.selected, func(path filetree.Path) manifests {
		if total.Load() > manifest.MaxManifestBytes {
			return manifests{}
		}
		file := j.parseManifests(path, &tally)
		total.Add(int64(file.size))
		return file
	})
	if total.Load() > manifest.MaxManifestBytes {
		return manifest.TooLarge(j.Dir.String(), manifest.MaxManifestBytes)
	}
	if err := tally.Err(j.Dir.String()); err != nil {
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
		if len(file.objects) > 0 && !file.isJsonnet() {
			j.Texts = append(j.Texts, file.path.WatchedBy(nil))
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
	return l.dir.Walk(func(entry filetree.Entry) error {
		switch {
		case entry.Kind == filetree.Dir && staysOnTop:
			return fs.SkipDir
		case entry.Kind == filetree.Dir:
		case entry.Kind == filetree.Link && entry.IsDir():
			if !staysOnTop {
				l.links = append(l.links, entry.Path)
			}
		case entry.Kind == filetree.Unavailable && recurse:
			// It may be a directory of manifests.
			return entry.Err()
		case !l.takes(entry.Path):
		case !recurse && !entry.Dir().Is(l.dir):
			l.nested = append(l.nested, entry.Path)
		case entry.Kind == filetree.Link && !entry.Exists():
			return fmt.Errorf("%s: a symlink to nothing; Argo CD would skip it, and prune what it held", entry)
		default:
			l.selected = append(l.selected, entry.Path)
			return l.checkNotSnapshot(entry.Path)
		}
		return nil
	})
}

func (l *listing) takes(file filetree.Path) bool {
	mayBeManifest := l.options.Directory.DisableExtensionFilter || isManifestName(file.Base())
	return mayBeManifest && l.selects(file.From(l.dir))
}

func (j *job) checkNotSnapshot(file filetree.Path) error {
	if j.SnapshotKey != "" && file.Key() == j.SnapshotKey {
		return SnapshotSelected(file.String())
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
func (j *job) clusterIn(path filetree.Path) *cluster.Cluster {
	// The file is no input: it only words a hint, or makes the plugin refuse.
	if j.Plugin == nil {
		path = path.WatchedBy(nil)
	}
	if content, _ := path.ReadText(); !content.Mentions(cluster.APIGroup) {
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
		seen[path.Key()] = true
	}
	for _, link := range l.links {
		if found := l.clusterBehind(link, seen); found != nil {
			return fmt.Errorf(
				"%s: a symlinked directory that holds %s; Argo CD follows no such link, so move the files, or link each one",
				link,
				found.Title(),
			)
		}
	}
	return nil
}

// clusterBehind searches a directory through its symlinks, passing over the keys in seen.
func (l *listing) clusterBehind(path filetree.Path, seen map[string]bool) *cluster.Cluster {
	switch {
	case seen[path.Key()]:
		return nil
	case !path.IsDir() && l.takes(path):
		return l.clusterIn(path)
	}
	seen[path.Key()] = path.IsDir()
	entries, _ := path.List()
	for _, entry := range entries {
		if found := l.clusterBehind(entry.Path, seen); found != nil {
			return found
		}
	}
	return nil
}
