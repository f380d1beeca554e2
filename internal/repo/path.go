package repo

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// IsDir reports whether path is a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

var manifestFile = regexp.MustCompile(`\.(yaml|yml|json)$`)

// Listing is what stands below a directory.
type Listing struct {
	// Files are the YAML and JSON files outside Packages, and Packaged those inside.
	Files, Packaged []string
	// Packages are the charts and kustomizations, outer ones first.
	Packages []string
	// Dirs and All are every directory and every file.
	Dirs, All []string
}

// Walk lists a directory. It follows no symlink to a directory, and enters no .git.
func Walk(dir string) (Listing, error) {
	var tree Listing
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
			tree.Dirs = append(tree.Dirs, path)
			nearest[path] = outer
			if render.IsPackage(path) && ChartOf(path) == "" {
				tree.Packages = append(tree.Packages, path)
				nearest[path] = path
			}
			return nil
		case !manifestFile.MatchString(path):
		case outer != "":
			tree.Packaged = append(tree.Packaged, path)
		default:
			tree.Files = append(tree.Files, path)
		}
		tree.All = append(tree.All, path)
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

// RealPath is the same for every spelling of a file, also of one that does not exist.
func RealPath(path string) string {
	if resolved, err := render.RealPath(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path && path != "" && path != "-" {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
