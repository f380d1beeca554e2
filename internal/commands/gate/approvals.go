package gate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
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
func readApprovals(sides repo.Sides) (added []approvalFile, spent []string, err error) {
	baseIDs := map[string]bool{}
	// What the base holds approves nothing, so a fault in it does not matter.
	basePaths, _ := approvalPaths(sides.Before)
	for _, path := range basePaths {
		if file, err := loadApproval(path); err == nil {
			baseIDs[file.ID] = true
		}
	}
	paths, err := approvalPaths(sides.After)
	for _, path := range paths {
		file, fault := loadApproval(path)
		switch {
		case baseIDs[file.ID] || path.Hash() == sides.Before.Join(path.Name()).Hash():
			spent = append(spent, path.String())
		case fault != nil:
			err = errors.Join(err, fault)
		default:
			added = append(added, file)
		}
	}
	return added, spent, err
}

func approvalPaths(root filetree.Path) (paths []filetree.Path, err error) {
	dir := root.Join(approvalsDir)
	if !dir.Exists() {
		return nil, nil
	}
	entries, err := dir.List()
	for _, entry := range entries {
		name := entry.Base()
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "README") && !strings.HasSuffix(name, "OWNERS") {
			paths = append(paths, entry.Path)
		}
	}
	return paths, err
}

func loadApproval(found filetree.Path) (approvalFile, error) {
	path := found.String()
	file := approvalFile{path: path}
	parsed, err := found.Parse(nil)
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
