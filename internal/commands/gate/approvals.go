package gate

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

const (
	approvalsDir = ".vks-cmp/approvals"
	// approvalExtension is none that Argo CD takes for a manifest.
	approvalExtension = ".approval"
	approvalFormat    = 1
)

// approvalFile is what one run of `approve` writes.
type approvalFile struct {
	Format int `json:"format"`
	// ID is random. It names the file, and shows that the base holds it under whatever name.
	ID       string     `json:"id"`
	Reason   string     `json:"reason"`
	Approved []approval `json:"approved"`

	path string
}

type approval struct {
	Object string `json:"object"`
	Why    string `json:"why"`
	// Change is for the reviewer. Only the Digest counts, and it covers the Object and the Why.
	Change string `json:"change,omitempty"`
	Digest string `json:"digest"`
}

// readApprovals returns those that the change adds, and the paths of those that the base holds already.
func readApprovals(both repo.Comparison) (added []approvalFile, spent []string, err error) {
	dir := both.Project.Path(approvalsDir)
	baseIDs := map[string]bool{}
	// What the base holds approves nothing, so a fault in it does not matter.
	basePaths, _ := approvalPaths(both.BaseProject.Root, both.InBase(dir))
	for _, path := range basePaths {
		if file, err := loadApproval(both.BaseProject.Root, path); err == nil {
			baseIDs[file.ID] = true
		}
	}
	paths, err := approvalPaths(both.Project.Root, dir)
	for _, path := range paths {
		file, fault := loadApproval(both.Project.Root, path)
		isChanged := slices.ContainsFunc(both.Changes, func(change repo.Change) bool { return change.Path == path })
		switch {
		case !isChanged || baseIDs[file.ID]:
			if _, inBase := os.Lstat(both.InBase(path)); inBase == nil || baseIDs[file.ID] {
				spent = append(spent, path)
			}
		case fault != nil:
			err = errors.Join(err, fault)
		default:
			added = append(added, file)
		}
	}
	return added, spent, err
}

func approvalPaths(root, dir string) (paths []string, err error) {
	if _, err := render.Confine(root, dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "README") && !strings.HasSuffix(name, "OWNERS") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

func loadApproval(root, path string) (approvalFile, error) {
	file := approvalFile{path: path}
	if _, err := render.Confine(root, path); err != nil {
		return file, err
	}
	parsed, err := manifest.Load(path)
	if err != nil {
		return file, err
	}
	fault := func(cause string) error {
		return &manifest.Error{
			File:    path,
			Line:    1,
			Message: "is no approval: " + cause + "; remove it, and run `vks-cmp approve` again",
		}
	}
	if len(parsed.Documents) != 1 || yaml.UnmarshalStrict([]byte(manifest.Compact(parsed.Documents[0].Value)), &file) != nil {
		return file, fault("it must be one mapping of format, id, reason and approved")
	}
	switch {
	case file.Format != approvalFormat:
		return file, fault(fmt.Sprintf("this vks-cmp reads format %d, not %d", approvalFormat, file.Format))
	case file.ID == "" || strings.TrimSpace(file.Reason) == "" || len(file.Approved) == 0:
		return file, fault("it lacks its id, its reason or what it approves")
	case slices.ContainsFunc(file.Approved, func(one approval) bool { return len(one.Digest) != 2*sha256.Size }):
		return file, fault("an entry lacks its digest")
	}
	return file, nil
}

// Approval is what Approve did.
type Approval struct {
	// Path is the new file, or "" if nothing was approved.
	Path string
	// Approved and Left are the blockers that it holds, and those that it does not.
	Approved, Left []Blocker
	// Cleared are the files that the base held already, and that were removed.
	Cleared []string
}

// Approve writes a new file for what blocks the gate. names narrow that to some Clusters. A deletion needs its Cluster's name.
func (r Result) Approve(ctx context.Context, reason string, names []string) (done Approval, err error) {
	for _, name := range names {
		if !slices.ContainsFunc(slices.Concat(r.Blocking, r.Approved), func(b Blocker) bool { return b.concerns(name) }) {
			return done, fmt.Errorf("--cluster %s: nothing of such a Cluster blocks the gate", name)
		}
		if err := r.checkUnambiguous(name); err != nil {
			return done, err
		}
	}
	file := approvalFile{Format: approvalFormat, ID: strings.ToLower(rand.Text()[:12]), Reason: reason}
	for _, blocker := range r.Blocking {
		isNamed := slices.ContainsFunc(names, blocker.concerns)
		if !isNamed && (len(names) > 0 || blocker.Why == whyDelete) {
			done.Left = append(done.Left, blocker)
			continue
		}
		done.Approved = append(done.Approved, blocker)
		file.Approved = append(file.Approved, approval{blocker.Object, blocker.Why, blocker.Message, blocker.digest()})
	}
	if len(file.Approved) > 0 {
		done.Path = filepath.Join(r.root, approvalsDir, time.Now().Format(time.DateOnly)+"-"+file.ID+approvalExtension)
		if err := file.write(ctx, done.Path); err != nil {
			return Approval{}, err
		}
	}
	for _, path := range r.spent {
		if err := os.Remove(path); err != nil {
			return done, manifest.FileError(path, err)
		}
		done.Cleared = append(done.Cleared, path)
	}
	return done, nil
}

func (f approvalFile) write(ctx context.Context, path string) error {
	var text bytes.Buffer
	text.WriteString("# Written by vks-cmp approve. It holds only for this very change.\n")
	encoder := kyaml.NewEncoder(&text)
	if err := errors.Join(encoder.Encode(f), encoder.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return safefile.Write(ctx, safefile.Change{Path: path, New: text.Bytes()})
}

// checkUnambiguous keeps one name from approving the deletion of Clusters in several namespaces, or on several Supervisors.
func (r Result) checkUnambiguous(name string) error {
	var names []string
	for _, blocker := range r.Blocking {
		if blocker.Why == whyDelete && blocker.concerns(name) && !slices.Contains(names, r.nameOf(blocker)) {
			names = append(names, r.nameOf(blocker))
		}
	}
	if len(names) > 1 {
		return fmt.Errorf("--cluster %s stands for %s; give one of those", name, strings.Join(names, " and "))
	}
	return nil
}

// nameOf spells a blocker's Cluster for --cluster. It adds the Supervisor only where another has a Cluster of that name.
func (r Result) nameOf(blocker Blocker) string {
	name := strings.TrimPrefix(blocker.subject, "Cluster ")
	isNamesake := func(c plan.Cluster) bool { return c.Title() == blocker.subject && c.Supervisor != blocker.Supervisor }
	if slices.ContainsFunc(r.Clusters, isNamesake) {
		return name + "@" + blocker.Supervisor
	}
	return name
}

// concerns takes NAME or NAMESPACE/NAME, each with or without @SUPERVISOR.
func (b Blocker) concerns(name string) bool {
	name, supervisor, namesSupervisor := strings.Cut(name, "@")
	qualified, isCluster := strings.CutPrefix(b.subject, "Cluster ")
	if !isCluster || (namesSupervisor && supervisor != b.Supervisor) {
		return false
	}
	return qualified == name || strings.HasSuffix(qualified, "/"+name)
}
