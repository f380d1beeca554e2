package repo

import (
	"errors"
	"regexp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// LoosePackage is a chart or a kustomization that can give a Cluster, and that no known Application reads.
type LoosePackage struct {
	Path filetree.Path
	// Files are all that it reads.
	Files []filetree.Path
	// LacksValues is set for a chart whose values nobody gave. Its rendering is then only that of its defaults.
	LacksValues bool
}

// addLoose adds a file or a package that no Application renders.
func (c *collector) addLoose(one *candidate) {
	isMisspelled := misspelledKinds(one.Objects) != nil
	if one.fault == nil {
		one.Objects, one.fault = wellFormed(one.Objects, c.Namespace)
		one.Written, one.AppPartlyRead = one.Objects, one.fault != nil
	}
	if len(one.Objects) > 0 {
		c.tree.Deliveries = append(c.tree.Deliveries, one.Delivery)
	}
	if one.isOnlyChanged {
		return
	}
	if len(one.Objects) > 0 {
		target, _ := one.Path.Real()
		c.tree.read.addNames(one.inputs.Files()...)
		if !one.Path.IsDir() {
			c.tree.read.addNames(one.Path, target)
		}
	}

	switch {
	case one.fault != nil:
		c.addLooseFault(one, isMisspelled)
	case one.rendering != nil:
		c.addLoosePackage(one)
	}
}

func (c *collector) addLoosePackage(one *candidate) {
	lacksValues := isChart(one.Path) && !one.hasValues
	canGiveCluster := slices.ContainsFunc(one.Objects, cluster.HoldsNodes)
	if lacksValues && !canGiveCluster {
		canGiveCluster = outlineOf(one.Path.Join("templates")).mentionsClusters || outlineOf(one.Path.Join("charts")).mentionsClusters
	}
	if canGiveCluster {
		c.tree.LoosePackages = append(c.tree.LoosePackages, LoosePackage{one.Path, one.inputs.Files(), lacksValues})
	}

	if doubts := doubtsIn(one.rendering); len(doubts) > 0 {
		gap := Gap{Kind: Doubtful, Cause: errors.Join(doubts...), Path: one.Path, Key: one.Path.Key(), Matters: true}
		gap.Fingerprint = fingerprintOf(nil, contentsOf(one.Objects))
		c.tree.Gaps = append(c.tree.Gaps, gap)
	}
}

func (c *collector) addLooseFault(one *candidate, isMisspelled bool) {
	outlined := outlineOf(one.Path)
	gap := Gap{Path: one.Path, Key: one.Path.Key(), Cause: one.fault}
	gap.Kind, gap.Matters = sortFault(one, outlined)
	if isMisspelled {
		gap.Kind, gap.Matters = Broken, true
	}
	files := slices.Concat(outlined.files, one.inputs.Files())
	gap.Fingerprint = fingerprintOf(files)
	if one.Path.IsDir() {
		gap.Files = outlined.files
	}
	if gap.Matters {
		c.tree.read.addNames(files...)
	}
	c.tree.Gaps = append(c.tree.Gaps, gap)
}

var (
	templateSyntax = regexp.MustCompile(`\{\{|\$\{|\{%|#@|<[A-Za-z][\w -]*>`)
	examplePath    = regexp.MustCompile(`(?i)(^|/|[._-])(examples?|samples?|templates?|docs?)($|/|[._-])`)
)

// sortFault decides what it means that a file or package which no Application uses cannot be read.
func sortFault(one *candidate, outlined *outline) (kind GapKind, matters bool) {
	data, err := one.Path.Read(manifest.MaxManifestBytes)
	isUnreadableFile := err != nil && !one.Path.IsDir()
	if one.named || isUnreadableFile {
		return Broken, true
	}
	relative := one.Path.Name()
	if !one.Path.IsInRepository() {
		relative = one.Path.Base()
	}
	isSample := templateSyntax.Match(data) || examplePath.MatchString(relative) || isChart(one.Path)
	switch {
	case onlyQuotes(one.Source, data):
		return Template, false
	case outlined.mentionsClusters && outlined.mentionsVariables && !isSample:
		return Broken, true
	}
	return Template, outlined.mayHoldOurs()
}

// onlyQuotes reports whether a file is YAML of another sort, such as a workflow, which has a manifest in its text at most.
func onlyQuotes(name string, data []byte) bool {
	file, err := manifest.Parse(name, data)
	return err == nil && len(data) > 0 && !slices.ContainsFunc(file.Documents, func(document manifest.Document) bool {
		_, isMapping := document.Value.(map[string]any)
		fields := manifest.New(document.Value, name)
		return !isMapping || fields.Has(manifest.At("kind")) || fields.Has(manifest.At("apiVersion")) || fields.Has(cluster.Spec)
	})
}
