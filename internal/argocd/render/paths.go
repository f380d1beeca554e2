package render

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// RealPath is the absolute path without symlinks.
func RealPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Within reports whether path is root or lies below it. Both are absolute.
func Within(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}

// isContent is Within, less Git's own files: on a CI runner they hold the token of the checkout.
func isContent(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative) &&
		!slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), isGitDir)
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

func leadsOut(name string) error {
	return &manifest.Error{File: name, Message: "leads out of the repository"}
}

// Confine returns the real path of a file, which must be inside root.
func Confine(root, path string) (string, error) {
	realRoot, err := RealPath(root)
	if err != nil {
		return "", manifest.FileError(root, err)
	}
	if absolute, _ := filepath.Abs(path); !Within(realRoot, absolute) && !exists(path) {
		if absoluteRoot, _ := filepath.Abs(root); !Within(absoluteRoot, absolute) {
			return "", leadsOut(path)
		}
	}
	target, err := RealPath(path)
	if err != nil {
		return "", manifest.FileError(path, err)
	}
	if !isContent(realRoot, target) {
		return "", leadsOut(path)
	}
	return target, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool { return exists(path) && !isDir(path) }

// GitRoot returns the work tree that holds path, spelled as path is, or "".
func GitRoot(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		path = filepath.Dir(path)
	}
	absolute, err := filepath.Abs(path)
	for err == nil {
		if exists(filepath.Join(absolute, ".git")) {
			return filepath.Clean(path)
		}
		if filepath.Dir(absolute) == absolute {
			break
		}
		absolute, path = filepath.Dir(absolute), filepath.Join(path, "..")
	}
	return ""
}
