package change

import (
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

func (c *Change) fileDifferences() (differences []Difference) {
	for _, changed := range c.both.Changes {
		found := c.both.After.Join(changed.Name)
		file := &File{
			Facts: Facts{
				Subject: Subject{Name: changed.Name},
				Text:    verbOf(changed.Before != "", changed.After != ""),
				Hashes:  [2]string{changed.Before, changed.After},
				File:    found.String(),
				inputs:  func() []filetree.Path { return []filetree.Path{found} },
			},
			IsInput:     c.Before.speaksFor(changed.Name) || c.After.speaksFor(changed.Name),
			IsBehindPin: c.After.IsBehindPin(changed.Name),
			IsExcluded:  changed.IsExcluded,
			IsSnapshot:  path.Ext(changed.Name) == ".snapshot",
		}
		for _, route := range c.Untraced {
			if route.unseenInputs[changed.Name] || route.mayReadToo(found) {
				file.Readers = append(file.Readers, route)
			}
		}
		differences = append(differences, file)
	}
	return differences
}

// settingDifferences lists the keys of the project file by name, so that a key of a later version is not passed over.
func (c *Change) settingDifferences() (differences []Difference) {
	var before, after map[string]any
	// A Project is plain data.
	_ = manifest.Convert(c.Policy, &before)
	_ = manifest.Convert(c.Project, &after)
	add := func(key, text string, old, current manifest.Value, acceptance *report.Acceptance) {
		facts := Facts{Subject: Subject{Name: config.FileName}, Text: text, Hashes: [2]string{Hash(old), Hash(current)}}
		facts.File = c.Project.Path(config.FileName)
		facts.inputs = func() []filetree.Path { return []filetree.Path{c.Project.File(config.FileName)} }
		differences = append(differences, &Setting{Facts: facts, Key: key, Acceptance: acceptance})
	}

	for _, field := range manifest.Diff(before, after) {
		key := field.Path[0].Field
		if key == "argocd" {
			key = field.Path.String()
		}
		add(key, "changes in its key "+key, field.Old, field.New, nil)
	}
	for _, entry := range c.Project.Accept {
		if !slices.Contains(c.Policy.Accept, entry) {
			add("accept", "gains the entry "+entry.Title(), nil, entry, &entry)
		}
	}
	return differences
}

// HadProjectFile reports whether the base has a project file.
func (c *Change) HadProjectFile() bool { return c.hadProjectFile }
