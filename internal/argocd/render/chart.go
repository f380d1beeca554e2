package render

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// chartReader goes through all that Helm will load for a chart, and refuses what leads out of the repository.
type chartReader struct {
	*job
	// seen holds the keys of the directories read so far.
	seen map[string]bool
	// hasDependencies is set where Helm may write into the chart.
	hasDependencies bool
	// repositories are the addresses of the dependencies that Helm downloads from an index.
	repositories []string
}

// read takes a chart's real directory.
func (c *chartReader) read(dir filetree.Path) error {
	if err := c.walk(dir, false); err != nil {
		return err
	}
	// Helm builds dependencies from the lock file where there is one.
	for _, name := range []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"} {
		if file := dir.Join(name); file.Exists() {
			if err := c.readDependencies(file); err != nil {
				return err
			}
		}
	}
	if file := dir.Join("values.yaml"); file.Exists() {
		_, err := file.Parse(c.Cache.Store)
		return err
	}
	return nil
}

// walk follows symlinks, as Helm does.
func (c *chartReader) walk(dir filetree.Path, inTemplates bool) error {
	if c.seen[dir.Key()] {
		return nil
	}
	c.seen[dir.Key()] = true
	entries, err := dir.List()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		target, err := entry.Real()
		switch {
		case err != nil:
		case target.IsDir():
			err = c.walk(target, inTemplates || entry.Base() == "templates")
		case target.Exists():
			err = c.readFile(entry.Path, inTemplates)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chartReader) readFile(file filetree.Path, isTemplate bool) error {
	isValues := file.Base() == "values.yaml"
	if !isTemplate && !slices.Contains([]string{".yaml", ".yml", ".json", ".tgz"}, path.Ext(file.Base())) {
		// A template can read any file of its chart, and asking for the hash makes it an input.
		file.Hash()
		return file.Err()
	}
	data, err := readWhole(file)
	if err != nil {
		return err
	}
	if isTemplate || isValues {
		c.addText(file)
		c.isUnrepeatable = c.isUnrepeatable || variesByRun.Match(data)
	}
	if isTemplate {
		c.HelmSensitive = c.HelmSensitive || bytes.Contains(data, []byte("HelmVersion"))
	} else if isValues {
		if values, err := file.Parse(c.Cache.Store); err == nil {
			c.noteValues(values)
		}
	}
	return checkSchemas(file.String(), data)
}

// variesByRun finds a template's action that may call a function of the time or of chance. One in a packed chart is not seen.
var variesByRun = regexp.MustCompile(`\{\{[^}]*\b(now|ago|rand[A-Z]\w*|uuidv4|shuffle|gen[A-Z]\w*|bcrypt|htpasswd|encryptAES)\b`)

// readWhole refuses the pointer that a checkout without Git LFS has in the place of a file.
func readWhole(file filetree.Path) ([]byte, error) {
	data, err := file.Read(manifest.MaxManifestBytes)
	return data, cmp.Or(err, manifest.CheckNotLFS(file.String(), data))
}

func (c *chartReader) readDependencies(metadataFile filetree.Path) error {
	file, err := metadataFile.Parse(c.Cache.Store)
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
		c.hasDependencies = true
		repository := string(dependency.Repository)
		c.chartRepositories = append(c.chartRepositories, repository)
		local, isLocal := strings.CutPrefix(repository, "file://")
		switch {
		case strings.ContainsAny(string(dependency.Name), `/\`) || dependency.Name == "..":
			faults = append(faults, &manifest.Error{File: file.Name, Message: "the name of a dependency is a path"})
		case isLocal:
			dir, err := resolve(metadataFile.Dir(), local)
			if err == nil && dir.Exists() {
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
