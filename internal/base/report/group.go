package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// group is the findings of one Cluster or other object, as people read them. Its title is "" for those of none, or of many.
type group struct {
	title string
	items []item
}

// item is a cause, and the findings that its cure ends too.
type item struct {
	Finding
	consequences Findings
	// sharesFix is set where the next item has the same fix, which stands once, after the last.
	sharesFix bool
}

// grouped keeps the order of each group's first finding.
func (f Findings) grouped() []group { return f.folded().groupedAsTheyAre() }

func (f Findings) groupedAsTheyAre() (groups []group) {
	var titles []string
	byTitle := map[string]Findings{}
	for _, finding := range f {
		title := cmp.Or(finding.Subject, finding.Object)
		if finding.Subject == many {
			title = ""
		}
		if byTitle[title] == nil {
			titles = append(titles, title)
		}
		byTitle[title] = append(byTitle[title], finding)
	}
	for _, title := range titles {
		groups = append(groups, newGroup(title, byTitle[title]))
	}
	return groups
}

// many is the Subject of a finding that stands for several objects.
const many = "*"

func newGroup(title string, findings Findings) group {
	hasCause := func(finding Finding) bool {
		return finding.Because != "" &&
			slices.ContainsFunc(findings, func(cause Finding) bool { return cause.Rule == finding.Because && cause.Because == "" })
	}
	var fixes []string
	byFix := map[string][]item{}
	for _, finding := range slices.DeleteFunc(slices.Clone(findings), hasCause) {
		if byFix[finding.Fix] == nil {
			fixes = append(fixes, finding.Fix)
		}
		byFix[finding.Fix] = append(byFix[finding.Fix], item{Finding: finding, sharesFix: true})
	}
	g := group{title: title}
	for _, fix := range fixes {
		g.items = append(g.items, byFix[fix]...)
		g.items[len(g.items)-1].sharesFix = false
	}
	for _, finding := range findings {
		for i := len(g.items) - 1; i >= 0 && hasCause(finding); i-- {
			if cause := &g.items[i]; cause.Rule == finding.Because && cause.Because == "" {
				cause.consequences = append(cause.consequences, finding)
				break
			}
		}
	}
	return g
}

// cure is a command, and how many findings it ends.
type cure struct {
	start string
	paths []string
	count int
}

func (c cure) command() string {
	const mostPaths = 3
	if len(c.paths) > mostPaths {
		return c.start + " ."
	}
	return strings.TrimSpace(c.start + " " + Command(c.paths...))
}

var wholeCure = regexp.MustCompile("^run `([^`]+)`$")

// cures lists the few commands that end the most findings.
func (f Findings) cures() []*cure {
	const most = 5
	var cures []*cure
	byStart := map[string]*cure{}
	for _, g := range f.groupedAsTheyAre() {
		for _, one := range g.items {
			start := one.Command
			if match := wholeCure.FindStringSubmatch(one.Fix); match != nil && start == "" {
				start = match[1]
			}
			if start == "" {
				continue
			}
			if byStart[start] == nil {
				byStart[start] = &cure{start: start}
				cures = append(cures, byStart[start])
			}
			own := byStart[start]
			own.count += 1 + len(one.consequences)
			if one.CommandPath != "" && !slices.Contains(own.paths, PathArgument(one.CommandPath)) {
				own.paths = append(own.paths, PathArgument(one.CommandPath))
			}
		}
	}
	slices.SortStableFunc(cures, func(a, b *cure) int { return b.count - a.count })
	cures = cures[:min(len(cures), most)]
	slices.SortStableFunc(cures, func(a, b *cure) int { return a.turn() - b.turn() })
	return cures
}

// turn gives the order in which cures must be run. Without patch, the next sync would undo a repair.
func (c cure) turn() int {
	order := []string{"vks-cmp snapshot", "vks-cmp patch", "vks-cmp fix", "vks-cmp repair"}
	if at := slices.IndexFunc(order, func(verb string) bool { return strings.HasPrefix(c.start, verb) }); at >= 0 {
		return at
	}
	return len(order)
}

// Consequences counts the findings that stand under a cause.
func (f Findings) Consequences() (count int) {
	for _, g := range f.grouped() {
		for _, one := range g.items {
			count += len(one.consequences)
		}
	}
	return count
}
