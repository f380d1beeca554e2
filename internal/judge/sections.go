package judge

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// sections has one for all Clusters with the same change, worst first. It counts those that it leaves out.
func (r Plan) sections(showsUnchanged bool) (sections []report.Section, unchanged int) {
	var bodies []string
	sharers := map[string][]Cluster{}
	for _, c := range r.Clusters {
		if c.isUnchanged() && !showsUnchanged {
			unchanged++
			continue
		}
		body := manifest.Compact([]any{c.rows(), c.asides()})
		if sharers[body] == nil {
			bodies = append(bodies, body)
		}
		sharers[body] = append(sharers[body], c)
	}
	for _, body := range bodies {
		sections = append(sections, sectionOf(sharers[body]))
	}
	return sections, unchanged
}

// severities has the effects that need approval.
var severities = map[cluster.Effect]report.Severity{
	cluster.Delete:  report.Error,
	cluster.Roll:    report.Warning,
	cluster.Unknown: report.Unknown,
}

func sectionOf(sharers []Cluster) report.Section {
	first := sharers[0]
	section := report.Section{
		Title:    report.Plural(len(sharers), "Cluster"),
		Severity: severities[first.Effect()],
		Columns:  []string{"Group", "Effect", "Nodes", "Why"},
		Rows:     first.rows(),
		Notes:    first.asides(),
	}
	if len(sharers) == 1 {
		section.Title, section.Origins = "Cluster "+first.qualifiedName(), first.origins()
	} else {
		for _, c := range sharers {
			section.Names = append(section.Names, c.qualifiedName())
		}
	}
	if first.IsDeleted() {
		section.Title += " WILL BE DELETED"
	}
	return section
}

func (c Cluster) qualifiedName() string { return manifest.JoinName(c.Namespace, c.Name) }

func (c Cluster) isUnchanged() bool {
	return c.Effect() == cluster.None && len(c.Groups[0].Reasons)+len(c.Notes)+len(c.Addons) == 0
}

func (c Cluster) origins() (origins []report.Origin) {
	if c.File != "" {
		origins = append(origins, report.Origin{Name: c.File})
	}
	if c.Supervisor != "" {
		origins = append(origins, report.Origin{Word: "on", Name: cluster.RedactText(c.Supervisor)})
	}
	return origins
}

// rows are left out where only the asides say something.
func (c Cluster) rows() (rows [][]report.Cell) {
	hasReasons := slices.ContainsFunc(c.Groups, func(group Group) bool { return len(group.Reasons) > 0 })
	if !hasReasons && !c.isUnchanged() {
		return nil
	}
	for _, group := range c.Groups {
		effect := report.Cell{Lines: []string{string(group.Effect)}, IsStrong: severities[group.Effect] != ""}
		rows = append(rows, []report.Cell{report.Plain(group.Name), effect, report.Plain(group.nodes()), {Lines: group.Reasons}})
	}
	return rows
}

func (g Group) nodes() string {
	count := "? nodes"
	if g.Nodes != nil {
		count = report.Plural(int(*g.Nodes), "node")
	}
	if g.Size != nil && g.Nodes != nil && *g.Size != *g.Nodes {
		count = fmt.Sprintf("%d → %s", *g.Nodes, report.Plural(int(*g.Size), "node"))
	}
	if g.Bounds != "" {
		count += " (" + g.Bounds + ")"
	}
	return count
}

// asides are the lines under a Cluster's groups.
func (c Cluster) asides() []string {
	lines := slices.Clone(c.Notes)
	for _, one := range c.Addons {
		lines = append(lines, one.text)
	}
	if c.Peak != nil {
		lines = append(lines, c.Peak.String())
	}
	return lines
}
