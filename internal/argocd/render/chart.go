package render

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// chartReader goes through all that Helm will load for a chart, and refuses what leads out of the repository.
type chartReader struct {
	*job
	// seen holds the real paths of the directories read so far.
	seen map[string]bool
	// needsCopy is set where Helm will write into the chart, or would load Git's files with it.
	needsCopy bool
	// repositories are the addresses of the dependencies that Helm downloads from an index.
	repositories []string
}

// read takes a chart's real directory.
func (c *chartReader) read(dir string) error {
	if err := c.walk(dir, false); err != nil {
		return err
	}
	// Helm builds dependencies from the lock file where there is one.
	for _, name := range []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"} {
		if path := filepath.Join(dir, name); exists(path) {
			if err := c.readDependencies(path); err != nil {
				return err
			}
		}
	}
	if path := filepath.Join(dir, "values.yaml"); exists(path) {
		_, err := c.repo.load(path)
		return err
	}
	return nil
}

// walk follows symlinks, as Helm does.
func (c *chartReader) walk(dir string, inTemplates bool) error {
	if c.seen[dir] {
		return nil
	}
	c.seen[dir] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return manifest.FileError(c.repo.display(dir), err)
	}
	for _, entry := range entries {
		if isGitDir(entry.Name()) {
			c.needsCopy = true
			continue
		}
		path := filepath.Join(dir, entry.Name())
		target := path
		if entry.Type()&os.ModeSymlink != 0 {
			if target, err = c.repo.reach(path); err != nil {
				return err
			}
		}
		if isDir(target) {
			err = c.walk(target, inTemplates || entry.Name() == "templates")
		} else if exists(target) {
			err = c.readFile(path, inTemplates)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chartReader) readFile(path string, isTemplate bool) error {
	name := c.repo.display(path)
	isValues := filepath.Base(path) == "values.yaml"
	if !isTemplate && !slices.Contains([]string{".yaml", ".yml", ".json", ".tgz"}, filepath.Ext(path)) {
		return nil
	}
	data, err := c.repo.readRegular(path)
	if err != nil {
		return err
	}
	if isTemplate || isValues {
		c.addInput(name)
	}
	if isTemplate {
		c.HelmSensitive = c.HelmSensitive || bytes.Contains(data, []byte("HelmVersion"))
	} else if isValues {
		if file, err := manifest.ParseValues(name, data); err == nil {
			c.noteValues(file)
		}
	}
	return checkSchemas(name, data)
}

func (c *chartReader) readDependencies(path string) error {
	file, err := c.repo.load(path)
	if err != nil || len(file.Documents) == 0 {
		return err
	}
	var metadata struct {
		Dependencies []struct{ Name, Repository scalar }
	}
	if err := decode(file.Documents[0].Value, &metadata); err != nil {
		return manifest.FileError(file.Name, err)
	}
	var faults []error
	for _, dependency := range metadata.Dependencies {
		c.needsCopy = true
		repository := string(dependency.Repository)
		c.chartRepositories = append(c.chartRepositories, repository)
		local, isLocal := strings.CutPrefix(repository, "file://")
		switch {
		case strings.ContainsAny(string(dependency.Name), `/\`) || dependency.Name == "..":
			faults = append(faults, &manifest.Error{File: file.Name, Message: "the name of a dependency is a path"})
		case isLocal:
			dir, err := c.repo.resolve(filepath.Dir(path), local)
			if err == nil && isDir(dir) {
				err = c.walk(dir, false)
			}
			faults = append(faults, err)
		case strings.HasPrefix(repository, "https://"):
			c.repositories = append(c.repositories, repository)
		}
	}
	return errors.Join(faults...)
}

// scalar is text that may have been typed as a number, which Helm and Kustomize's plugins accept.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var value manifest.Value
	err := utiljson.Unmarshal(data, &value)
	text, _ := manifest.Scalar(value)
	*s = scalar(text)
	return err
}
