package gate

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// scope knows what a change touches.
type scope struct {
	// clusters has the binding of each Cluster that it touches, and owners that of each Application and set, both by title.
	clusters, owners map[string]string
	// touchedOwners deliver a Cluster that it touches.
	touchedOwners map[string]bool
}

func newScope(both repo.Comparison, planned plan.Result) scope {
	s := scope{map[string]string{}, map[string]string{}, map[string]bool{}}
	for _, c := range planned.Clusters {
		if c.IsEdited || c.Effect() != cluster.None {
			s.clusters[c.Title()] += c.Binding + " "
		}
	}
	for _, node := range both.Head.Nodes {
		title := node.Written.Title()
		if node.Written == node.Object {
			s.owners[title] += manifest.Compact(node.Content())
		}
		for _, d := range node.Deliveries {
			for _, c := range d.Clusters() {
				s.touchedOwners[title] = s.touchedOwners[title] || s.clusters[c.Title()] != ""
			}
		}
	}
	return s
}

// blocks reports whether a standing finding is an error on a Cluster that the change touches.
func (s scope) blocks(finding report.Finding) bool {
	// A setting that was missing before blocks through the error that it causes, if it causes one.
	if finding.Severity != report.Error || finding.Rule == report.SettingsMissing {
		return false
	}
	concernsAllOfItsClusters := finding.Subject == "" && s.touchedOwners[finding.Object]
	return s.clusters[finding.Object] != "" || s.clusters[finding.Subject] != "" || concernsAllOfItsClusters
}

func (s scope) findingBlockers(findings report.Findings, preface string) (blockers []Blocker) {
	for _, finding := range findings {
		if finding.Severity == report.Warning {
			continue
		}
		blocker := Blocker{
			Object:  cmp.Or(finding.Object, finding.File),
			Why:     string(finding.Rule),
			Message: preface + finding.Message,
			subject: cmp.Or(finding.Subject, finding.Object),
			file:    finding.File,
			line:    finding.Line,
			fix:     finding.Fix,
		}
		if finding.Severity == report.Unknown {
			blocker.Why = whyUnknown
		}
		// A message may name a line or a snapshot, which a rebase or a refresh changes.
		changed := finding.Binding + s.clusters[finding.Object] + s.clusters[finding.Subject] + s.owners[finding.Object]
		blocker.binding = string(finding.Rule) + " " + cmp.Or(changed, finding.Message)
		blockers = append(blockers, blocker)
	}
	return blockers
}
