package gate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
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

func (f approvalFile) write(ctx context.Context, path string) error {
	var text bytes.Buffer
	text.WriteString("# Written by vks-cmp approve. It holds only for this very change.\n")
	encoder := kyaml.NewEncoder(&text)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil {
		return err
	}
	return safefile.Write(ctx, safefile.Change{Path: path, New: text.Bytes()})
}
