package repo

import (
	"path"
	"regexp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

var manifestFile = regexp.MustCompile(`\.(yaml|yml|json)$`)

// listing is what stands below a directory.
type listing struct {
	// files are the YAML and JSON files outside packages, and packaged those inside.
	files, packaged []filetree.Path
	// packages are the charts and kustomizations, outer ones first.
	packages []filetree.Path
	// all are every file and symlink, and unavailable what the tree cannot supply.
	all, unavailable []filetree.Path
}

// list follows no symlink to a directory.
func list(dir filetree.Path) (found listing, err error) {
	isPackaged := map[string]bool{}
	addDir := func(dir filetree.Path) {
		isPackaged[dir.Name()] = isPackaged[dir.Dir().Name()]
		if render.IsPackage(dir) && ChartOf(dir).IsZero() {
			found.packages, isPackaged[dir.Name()] = append(found.packages, dir), true
		}
	}
	addDir(dir)
	err = dir.Walk(func(entry filetree.Entry) error {
		switch {
		case entry.Kind == filetree.Dir:
			addDir(entry.Path)
			return nil
		case !manifestFile.MatchString(entry.Base()):
			if entry.Kind == filetree.Unavailable {
				found.unavailable = append(found.unavailable, entry.Path)
			}
		case isPackaged[entry.Dir().Name()]:
			found.packaged = append(found.packaged, entry.Path)
		default:
			found.files = append(found.files, entry.Path)
		}
		found.all = append(found.all, entry.Path)
		return nil
	})
	return found, err
}

// ChartOf returns the chart in whose templates or subcharts a path lies, or the zero Path.
func ChartOf(p filetree.Path) filetree.Path {
	for ; p.Name() != "." && p.Base() != ".."; p = p.Dir() {
		if slices.Contains([]string{"templates", "charts"}, p.Base()) && isChart(p.Dir()) {
			return p.Dir()
		}
	}
	return filetree.Path{}
}

func isChart(dir filetree.Path) bool { return dir.IsDir() && dir.Join("Chart.yaml").Exists() }

// pathSet holds keys, or names, of files and directories.
type pathSet map[string]bool

// holds reports whether the set has the path, or a directory above it.
func (s pathSet) holds(key string) bool {
	for !s[key] {
		if path.Dir(key) == key {
			return false
		}
		key = path.Dir(key)
	}
	return true
}

func (s pathSet) addKeys(paths ...filetree.Path) {
	for _, p := range paths {
		s[p.Key()] = true
	}
}

func (s pathSet) addNames(paths ...filetree.Path) {
	for _, p := range paths {
		s[p.Name()] = true
	}
}
