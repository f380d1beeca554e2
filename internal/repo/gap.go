package repo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// GapKind says why a part of the tree is not known.
type GapKind int

// The kinds of gap.
const (
	// Broken does not parse or render, or Argo CD refuses it.
	Broken GapKind = iota
	// Template is a file or package that cannot be read by itself, and that no Application uses.
	Template
	// Absent is a source whose path does not exist. Argo CD delivers nothing from it.
	Absent
	// Unread is a source that Argo CD can read and vks-cmp cannot, such as another plugin's.
	Unread
	// Foreign is a source in another repository, or one that would have to be downloaded.
	Foreign
	// Doubtful was read, but perhaps not as Argo CD reads it.
	Doubtful
	// Guessed was rendered without the values that a live generator gives.
	Guessed
	// LiveGenerator is a set of whose Applications Git does not tell all.
	LiveGenerator
	// Unfetched is a submodule or a directory that the clone cannot supply.
	Unfetched
	// Hidden was rendered without a value that Argo CD's snapshot leaves out.
	Hidden
)

// Gap is a part of the tree that is not known.
type Gap struct {
	Kind  GapKind
	Cause error
	// Node is nil for a file or package that no Application renders.
	Node *Node
	// Path is its file or directory, or the zero Path.
	Path filetree.Path
	// Key tells it from the other gaps of its Node, and is the same in two revisions.
	Key string
	// Fingerprint differs if anything differs that this repository says of it.
	Fingerprint string
	// Matters is set where it may hold a Cluster or an Application.
	Matters bool
	// IsSettled is set for a live generator whose Applications a snapshot shows. It is a gap only for a change to the set.
	IsSettled bool
	// Files are those that it may read.
	Files []filetree.Path
}

// Gaps is a list of them.
type Gaps []Gap

// Of returns the gaps of these kinds that matter.
func (g Gaps) Of(kinds ...GapKind) Gaps {
	return slices.DeleteFunc(slices.Clone(g), func(gap Gap) bool { return !gap.Matters || gap.IsSettled || !slices.Contains(kinds, gap.Kind) })
}

// Causes returns each gap's.
func (g Gaps) Causes() (causes []error) {
	for _, gap := range g {
		causes = append(causes, gap.Cause)
	}
	return causes
}

// Err joins the causes of what is broken.
func (g Gaps) Err() error { return errors.Join(g.Of(Broken).Causes()...) }

// ErrOnSupervisors is Err, and also has each Application that does not render and deploys to a Supervisor of the project.
// Its files show no Cluster, which may be the very fault.
func (g Gaps) ErrOnSupervisors(project config.Project) error {
	faults := g.Of(Broken).Causes()
	for _, gap := range g {
		isOfApplication := gap.Kind == Broken && !gap.Matters && gap.Node != nil && !gap.Node.IsSet()
		if isOfApplication && len(project.Supervisors) > 0 && !project.RulesOut(gap.Node.App.Server()) {
			faults = append(faults, gap.Cause)
		}
	}
	return errors.Join(faults...)
}

// SnapshotArgoCD is the cure of whatever only Argo CD knows.
const SnapshotArgoCD = "set argocd.context in " + config.FileName + ", and commit what `vks-cmp snapshot` writes"

const optOut = `annotate the Application vks-cmp/managed: "false" if it has no Cluster`

var gapCures = map[GapKind]string{
	Broken:        "correct it; what it holds was not judged",
	Template:      "correct it, or list it under exclude in " + config.FileName,
	Absent:        "correct the path, give the source's repository with --repo, or " + optOut,
	Unread:        "render it with Argo CD's own tools or with the plugin vks-cmp, or " + optOut,
	Foreign:       "give a clone with --checkout URL=DIR, list your Supervisors in " + config.FileName + ", or " + optOut,
	Hidden:        "if it is no secret, run `vks-cmp snapshot --keep NAME` with the name of that Application or set",
	Doubtful:      "do what the message says; until then, compare with `argocd app manifests` after each edit",
	Unfetched:     "run that command, or list it under exclude in " + config.FileName,
	Guessed:       SnapshotArgoCD,
	LiveGenerator: SnapshotArgoCD + "; for a change to the set, compare `argocd appset generate` with the live Applications",
}

// Findings tell of the gap, whether it matters or not.
func (g Gap) Findings() (findings report.Findings) {
	if g.Kind == Broken {
		findings.AddFault(report.Error, report.Unreadable, g.Cause, gapCures[g.Kind])
	} else {
		findings.AddFault(report.Unknown, report.NotChecked, g.Cause, gapCures[g.Kind])
	}
	return findings
}

// Findings tell of the gaps that matter, since a report must not look complete without them.
// The sources of other repositories are often many, and share one finding.
func (g Gaps) Findings() (findings report.Findings) {
	for _, gap := range g.Of(Broken, Template, Absent, Unread, Doubtful, Guessed, Unfetched, Hidden) {
		findings = append(findings, gap.Findings()...)
	}
	foreign := g.Of(Foreign)
	if len(foreign) == 0 {
		return findings
	}
	findings = append(findings, foreign[0].Findings()...)
	var others []string
	for _, gap := range foreign[1:] {
		others = append(others, gap.Node.GetName())
	}
	if len(others) > 0 {
		findings.Last().Message += "; nor were the sources of " + strings.Join(slices.Compact(others), ", ") + " read"
	}
	return findings
}

// fingerprintOf hashes files, and values beside them. A comment or another spelling in YAML makes no difference.
func fingerprintOf(files []filetree.Path, values ...any) string {
	var lines []string
	for _, file := range files {
		if path.Ext(file.Name()) != ".md" {
			lines = append(lines, file.Name()+" "+meaningOf(file))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(manifest.Compact([]any{values, slices.Compact(lines)}))))
}

func meaningOf(found filetree.Path) string {
	watched, inputs := found.Watched()
	watched.Hash()
	if !manifestFile.MatchString(found.Base()) {
		return inputs.Digest()
	}
	data, readErr := found.Read(manifest.MaxManifestBytes)
	file, err := manifest.ParseValues(found.Base(), data)
	// In a template, even a comment is rendered.
	if readErr != nil || err != nil || templateSyntax.Match(data) {
		return inputs.Digest()
	}
	var documents []any
	for _, document := range file.Documents {
		documents = append(documents, document.Value)
	}
	return manifest.Compact(documents)
}
