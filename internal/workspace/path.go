// Package workspace finds and renders what a user's paths stand for: files, source
// directories, Applications, ApplicationSets and whole repositories.
package workspace

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/params"
)

// PathSource is a source given as a path and generate's parameters.
type PathSource struct {
	// Path is a directory, a file, or "-" for Stdin.
	Path  string
	Stdin io.Reader
	// Root is the repository, or "".
	Root        string
	Base        argocd.Source
	Values      params.Values
	Environment argocd.Environment
	// Edits are as in argocd.Request.
	Edits map[string][]byte
}

// RenderPath renders the source without normalizing it.
func RenderPath(ctx context.Context, source PathSource) (*argocd.Rendering, error) {
	if source.Base.Object == nil {
		source.Base = argocd.NewSource()
	}
	request, err := source.Values.Request(source.Base, source.Path, source.Root, source.Environment)
	if err != nil {
		return nil, err
	}
	request.Edits = source.Edits
	info, _ := os.Stat(source.Path)
	switch {
	case source.Path != "-" && info != nil && info.IsDir():
		return argocd.Render(ctx, request)
	case strings.HasSuffix(source.Path, ".jsonnet") && info != nil:
		request.Dir = filepath.Dir(source.Path)
		request.Source.Set(manifest.At("directory", "include"), glob.QuoteMeta(filepath.Base(source.Path)))
		return argocd.Render(ctx, request)
	}
	if given, err := os.Stat(request.Snapshot); err == nil && info != nil && os.SameFile(given, info) {
		return nil, fmt.Errorf("%s: the snapshot is the file to render", source.Path)
	}
	name, data, err := Read(source.Path, source.Stdin)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return argocd.RenderFile(ctx, file)
}

// Read returns the name and bytes of a file, or of stdin for "-".
func Read(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path == "-" {
		data, err = manifest.Read(manifest.Stdin, stdin, manifest.MaxManifestBytes)
		return manifest.Stdin, data, err
	}
	data, err = manifest.ReadFile(path, manifest.MaxManifestBytes)
	return path, data, err
}

// IsDir reports whether path is a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

var manifestFile = regexp.MustCompile(`\.(yaml|yml|json)$`)

// Tree is what stands below a directory.
type Tree struct {
	// Files are the YAML and JSON files outside Packages, and Packaged those inside.
	Files, Packaged []string
	// Packages are the charts and kustomizations, outer ones first.
	Packages []string
}

// Walk lists a directory. It follows no symlink to a directory, and enters no .git.
func Walk(dir string) (Tree, error) {
	var tree Tree
	// nearest maps a directory to the package that it lies in.
	nearest := map[string]string{}
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		outer := nearest[filepath.Dir(path)]
		switch {
		case err != nil:
			return manifest.FileError(path, err)
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case entry.IsDir():
			if nearest[path] = outer; argocd.IsPackage(path) && ChartOf(path) == "" {
				tree.Packages, nearest[path] = append(tree.Packages, path), path
			}
		case !manifestFile.MatchString(path):
		case outer != "":
			tree.Packaged = append(tree.Packaged, path)
		default:
			tree.Files = append(tree.Files, path)
		}
		return nil
	})
	return tree, err
}

// ChartOf returns the chart in whose templates or subcharts path lies, or "".
func ChartOf(path string) string {
	absolute, _ := filepath.Abs(path)
	for ; filepath.Dir(absolute) != absolute; absolute, path = filepath.Dir(absolute), filepath.Join(path, "..") {
		if slices.Contains([]string{"templates", "charts"}, filepath.Base(absolute)) && IsChart(filepath.Dir(absolute)) {
			return filepath.Join(path, "..")
		}
	}
	return ""
}

// IsChart reports whether dir is a Helm chart.
func IsChart(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "Chart.yaml"))
	return err == nil
}

// Mentions reports whether a file's text holds any of the words, without parsing it.
func Mentions(data []byte, words ...string) bool {
	text, _ := manifest.DecodeText("", data)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// ConfinedLink refuses a path that the user named if it is a symlink out of its repository.
func ConfinedLink(path string) error {
	if root := argocd.GitRoot(filepath.Dir(path)); root != "" {
		return Confined(path, root, "")
	}
	return nil
}

// Confined refuses a path that leads out of its repository or, without one, out of the directory it was found in.
func Confined(path, root, foundIn string) error {
	if info, err := os.Lstat(path); root == "" && (err != nil || info.Mode()&fs.ModeSymlink == 0) {
		return nil //nolint:nilerr // Reading the file reports it.
	}
	if root == "" {
		root = foundIn
	}
	_, err := argocd.Confine(root, path)
	return err
}
