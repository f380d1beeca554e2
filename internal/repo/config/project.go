// Package config is the optional file at a repository's root that says what the repository holds.
// A pull request can edit it, so nothing in it runs a program or reads outside the repository.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// FileName is the project file's.
const FileName = ".vks-cmp.yaml"

// Project is the file's content. The zero value is a repository without one.
type Project struct {
	// Root is the repository. It is "" outside any.
	Root string `json:"-"`
	// files is the root of the revision that it was read from, or the zero Path for the directory on disk.
	files filetree.Path
	// running reads Argo CD's snapshot once. It is nil where there is none.
	running func() (*livestate.State, error)
	ArgoCD  ArgoCD `json:"argocd,omitzero"`
	// Repositories are the addresses of this work tree.
	Repositories []string           `json:"repositories,omitempty"`
	Exclude      []string           `json:"exclude,omitempty"`
	Supervisors  []SupervisorConfig `json:"supervisors,omitempty"`
	// Accept lists the findings that stand on purpose.
	Accept report.Acceptances `json:"accept,omitempty"`
	// Stages are the order of a rollout.
	Stages Stages `json:"stages,omitempty"`
	// MaxRolling is the most Clusters whose nodes are being replaced at once, or 0 for any number.
	MaxRolling int `json:"maxRolling,omitempty"`
}

// SupervisorConfig says where the state of one destination is found.
type SupervisorConfig struct {
	// Destination is an Application's destination name or server.
	Destination string `json:"destination"`
	Snapshot    string `json:"snapshot,omitempty"`
	Context     string `json:"context,omitempty"`
}

var notInFileName = regexp.MustCompile(`^\w+://|[^\w.-]+`)

// SnapshotPath is the entry's own, or else snapshots/DESTINATION.snapshot, which counts once it has been written.
func (s SupervisorConfig) SnapshotPath() string {
	name := strings.Trim(notInFileName.ReplaceAllString(s.Destination, "-"), "-.")
	return cmp.Or(s.Snapshot, "snapshots/"+name+".snapshot")
}

// Load reads the project file of a repository, if it has one. root may be "".
func Load(root string) (Project, error) {
	if root == "" {
		return Project{}, nil
	}
	return Read(filetree.RootAt(root))
}

// Read is Load for any revision.
func Read(root filetree.Path) (Project, error) {
	p, path := Project{Root: root.InWorkTree(), files: root}, root.Join(FileName).String()
	if !p.Has(FileName) {
		return p, nil
	}
	file, err := p.File(FileName).Parse(nil)
	if err != nil || len(file.Documents) == 0 || file.Documents[0].Value == nil {
		return p, err
	}
	// A slip of that kind can leave valid YAML of another shape.
	if err := file.CheckPastedText(); err != nil {
		return p, err
	}
	fields := file.Documents[0].Object(path)
	if fields.Object == nil || len(file.Documents) > 1 {
		return p, &manifest.Error{File: path, Line: 1, Message: "must be one YAML mapping"}
	}
	// An unquoted 3.10 is the number 3.1.
	if version := manifest.At("argocd", "version"); fields.Spelling(version) != "" {
		fields.Set(version, fields.Spelling(version))
	}
	if err := fields.DecodeInto(&p); err != nil {
		return p, err
	}
	for i, entry := range p.Supervisors {
		entry.Destination = cluster.WithoutLogin(entry.Destination)
		if p.Has(entry.SnapshotPath()) {
			entry.Snapshot = entry.SnapshotPath()
		}
		p.Supervisors[i] = entry
	}
	return p.withSnapshotOfArgoCD(), p.validate(fields)
}

func (p Project) validate(fields *manifest.Object) error {
	if _, err := argoversion.Parse(p.ArgoCD.Version); err != nil {
		return fields.FaultAt(manifest.At("argocd", "version"), "%v", err)
	}
	if limit := manifest.At("maxRolling"); fields.Has(limit) && p.MaxRolling < 1 {
		return fields.FaultAt(limit, "must be at least 1")
	}
	if !p.IsInside(p.ArgoCD.Settings) {
		return fields.FaultAt(manifest.At("argocd", "settings"), "%s leads out of the repository", p.ArgoCD.Settings)
	}
	if err := p.validateSnapshotName(p.ArgoCD.Snapshot); err != nil {
		return fields.FaultAt(manifest.At("argocd", "snapshot"), "%v", err)
	}
	return cmp.Or(
		validateItems(fields, "exclude", p.Exclude, CheckGlob),
		validateItems(fields, "accept", p.Accept, report.Acceptance.Validate),
		validateItems(fields, "stages", p.Stages, p.Stages.validate),
		validateItems(fields, "supervisors", p.Supervisors, p.validateSupervisor),
	)
}

// validateItems places the first fault of a list at its item.
func validateItems[Item any](fields *manifest.Object, key string, items []Item, validate func(Item) error) error {
	for i, item := range items {
		if err := validate(item); err != nil {
			return fields.FaultAt(manifest.At(key).Index(i), "%s: %v", key, err)
		}
	}
	return nil
}

func (p Project) validateSupervisor(s SupervisorConfig) error {
	switch first, _ := p.Supervisor(s.Destination); {
	case s.Destination == "" || first != s:
		return errors.New("each Supervisor needs a destination of its own")
	case p.ArgoCD.Snapshot != "" && path.Clean(s.SnapshotPath()) == path.Clean(p.ArgoCD.Snapshot):
		return errors.New(s.SnapshotPath() + " is the snapshot of Argo CD too")
	}
	return p.validateSnapshotName(s.Snapshot)
}

// validateSnapshotName takes "" for none.
func (p Project) validateSnapshotName(name string) error {
	switch {
	case name != "" && !strings.HasSuffix(name, ".snapshot"):
		// `vks-cmp snapshot` overwrites it.
		return errors.New(name + " must be named *.snapshot")
	case !p.IsInside(name):
		return errors.New(name + " leads out of the repository")
	}
	return nil
}

// IsInside also holds for a file that is yet to be written.
func (p Project) IsInside(name string) bool {
	_, err := p.File(name).Real()
	return err == nil && !path.IsAbs(name)
}

// File is one that the project names.
func (p Project) File(name string) filetree.Path {
	if p.files.IsZero() {
		return filetree.RootAt(p.Root).Join(name)
	}
	return p.files.Join(name)
}

// In returns the same settings, with the files that they name taken from another revision.
func (p Project) In(root filetree.Path) Project {
	p.files = root
	return p
}

// Path spells such a file from the working directory.
func (p Project) Path(name string) string { return p.File(name).InWorkTree() }

// CheckGlob reports an exclusion that could never match, or would take too long to.
func CheckGlob(glob string) error {
	if !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%q is not a valid glob", glob)
	}
	if err := globs.Check(glob); err != nil {
		return fmt.Errorf("%q %w", glob, err)
	}
	return nil
}

// Matches reports whether a glob matches the path, which starts at the root, or a directory above it.
func Matches(globs []string, relative string) bool {
	for ; relative != "." && relative != "/" && len(globs) > 0; relative = path.Dir(relative) {
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), relative) }) {
			return true
		}
	}
	return false
}

// Since returns the project by which a change from old is read. It hides nothing that old showed.
func (p Project) Since(old Project) Project {
	p.Exclude = slices.DeleteFunc(slices.Clone(p.Exclude), func(glob string) bool { return !slices.Contains(old.Exclude, glob) })
	p.Repositories, p.ArgoCD = old.Repositories, old.ArgoCD
	if len(old.Supervisors) > 0 {
		p.Supervisors = slices.Concat(old.Supervisors, p.Supervisors)
	} else {
		p.Supervisors = nil
	}
	return p
}

// Exists reports whether a repository has a project file. root may be "".
func Exists(root string) bool { return root != "" && Project{Root: root}.Has(FileName) }

// Has reports whether a file that the project names has been written.
func (p Project) Has(name string) bool {
	return p.File(name).Exists() || p.File(name).IsLink()
}

// Version is the project's, or else that of Argo CD's snapshot. It is the zero Version where neither tells one.
func (p Project) Version() argoversion.Version {
	text := p.ArgoCD.Version
	if text == "" {
		// Whoever reads the repository meets the error again.
		if running, _ := p.Running(); running != nil {
			text = running.Version
		}
	}
	version, _ := argoversion.Parse(text)
	return version
}
