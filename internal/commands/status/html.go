package status

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

//go:embed page.html
var pageText string

//go:embed page.js
var pageScript string

// page is what the template shows.
type page struct {
	Date, Summary      string
	ByVersion, ByState []total
	Attention          []string
	// Script is the only one that the page's policy lets run, by its ScriptHash.
	Script     template.JS
	ScriptHash string
	Versions   []release.Version
	Sites      []*pageSite
	Causes     []*cause
}

type pageSite struct {
	Name string
	Rows []pageRow
}

type pageRow struct {
	Of                            Cluster
	Name, Class, Nodes, State, OS string
	// Supervisor is set where the rows are grouped by stage.
	Supervisor, Detail string
	Progress           *Progress
	// Cells has one for each of the page's Versions.
	Cells []cell
	// Causes are those that no cell links to.
	Causes []int
}

// cell has marks: a Cluster can run a version and have a patch of it to go to.
type cell []mark

type mark struct {
	// Kind is a class of the style sheet, and Word says the same in text.
	Kind, Word, Release, Rebase string
	Causes                      []int
}

// cause is a finding that any number of Clusters share.
type cause struct {
	Number int
	report.Finding
	Clusters []string
}

// Pieces splits the cure at its backquotes, so that every second piece is code.
func (c *cause) Pieces() []string { return strings.Split(c.Fix, "`") }

// HTML is one self-contained page: a grid of Clusters against Kubernetes versions, and the blockers under it.
func (r Result) HTML() string {
	p := &pageMaker{page: page{Summary: r.Summary()}, numbered: map[report.Finding]*cause{}}
	hash := sha256.Sum256([]byte(pageScript))
	p.Script, p.ScriptHash = template.JS(pageScript), "sha256-"+base64.StdEncoding.EncodeToString(hash[:])
	p.Date, p.Attention = r.dateLine(), r.Attention
	p.ByVersion, p.ByState = r.totalsByVersion(), r.totalsByState()
	p.span(r.Clusters)
	// The rows are grouped by stage, in the order of an upgrade, or else by Supervisor.
	byStage := slices.Clone(r.Clusters)
	slices.SortStableFunc(byStage, func(a, b Cluster) int { return a.stageIndex - b.stageIndex })
	for _, c := range byStage {
		row, heading := p.row(c, r.condition(c)), c.Supervisor
		if c.Stage != "" {
			row.Supervisor, heading = c.Supervisor, fmt.Sprintf("Stage %d: %s", c.stageIndex+1, c.Stage)
		}
		if len(p.Sites) == 0 || p.Sites[len(p.Sites)-1].Name != heading {
			p.Sites = append(p.Sites, &pageSite{Name: heading})
		}
		site := p.Sites[len(p.Sites)-1]
		site.Rows = append(site.Rows, row)
	}
	for _, finding := range r.Findings {
		p.number(finding.Object, report.Findings{finding})
	}
	var out strings.Builder
	functions := template.FuncMap{"odd": func(i int) bool { return i%2 == 1 }, "short": short}
	if err := template.Must(template.New("").Funcs(functions).Parse(pageText)).Execute(&out, p.page); err != nil {
		panic(err)
	}
	return out.String()
}

type pageMaker struct {
	page
	numbered map[report.Finding]*cause
}

func minorOf(name string) release.Version { return release.OfMinor(release.ParseVersion(name).Minor()) }

// span gives a column to each minor version that a Cluster runs or passes.
func (p *pageMaker) span(clusters []Cluster) {
	seen := map[release.Version]bool{}
	for _, c := range clusters {
		seen[minorOf(c.Release)] = true
		for _, hop := range c.Hops {
			seen[minorOf(hop.Release)] = true
		}
	}
	delete(seen, release.OfMinor(-1))
	p.Versions = slices.SortedFunc(maps.Keys(seen), release.Version.Compare)
}

func (p *pageMaker) row(c Cluster, state string) pageRow {
	row := pageRow{Name: c.title(), Class: c.Class, Nodes: c.size(), State: state, Cells: make([]cell, len(p.Versions))}
	row.Of, row.Progress, row.OS = c, c.Progress, c.systems()
	// A stall's cause is among the blockers.
	if c.State != standing.Stalled {
		row.Detail = c.Detail
	}
	put := func(m mark) {
		if at := slices.Index(p.Versions, minorOf(m.Release)); at >= 0 {
			row.Cells[at] = append(row.Cells[at], m)
		}
	}
	put(mark{Kind: "here", Word: "● runs", Release: c.Release})
	isBehindBlock := false
	for _, hop := range c.Hops {
		m := mark{
			Kind:    "open",
			Word:    "→ ready for",
			Release: hop.Release,
			Rebase:  hop.Rebase,
			Causes:  p.number(c.title(), hop.Blockers),
		}
		switch {
		case len(m.Causes) > 0:
			m.Kind, m.Word, isBehindBlock = "blocked", "✕ blocked", true
		case isBehindBlock:
			m.Kind, m.Word = "later", "… then"
		case hop.Unchecked:
			m.Kind, m.Word, m.Causes = "later", "? unknown", p.number(c.title(), c.Unknowns)
		}
		put(m)
	}
	if len(c.Hops) == 0 {
		row.Causes = p.number(c.title(), c.Blockers)
	}
	return row
}

// number files findings under their causes. A cure that names one Cluster is that Cluster's own.
func (p *pageMaker) number(name string, findings report.Findings) (numbers []int) {
	for _, own := range findings {
		if own.Because != "" && slices.ContainsFunc(findings, func(cause report.Finding) bool { return cause.Rule == own.Because }) {
			continue
		}
		finding := report.Finding{
			Rule:     own.Rule,
			Severity: own.Severity,
			Message:  strings.ReplaceAll(own.Message, "Cluster "+name+" ", "the Cluster "),
			Fix:      own.Fix,
		}
		// One stall gives a finding for each node group, and all have one cure.
		key := finding
		if own.Rule == report.TKRDataMissing {
			key.Message = ""
		}
		if p.numbered[key] == nil {
			p.numbered[key] = &cause{Number: len(p.Causes) + 1, Finding: finding}
			p.Causes = append(p.Causes, p.numbered[key])
		}
		shared := p.numbered[key]
		if name != "" && !slices.Contains(shared.Clusters, name) {
			shared.Clusters = append(shared.Clusters, name)
		}
		if !slices.Contains(numbers, shared.Number) {
			numbers = append(numbers, shared.Number)
		}
	}
	return numbers
}
