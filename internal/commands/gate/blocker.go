package gate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Blocker is one thing that keeps a change from being merged, until it is cured or approved.
type Blocker struct {
	Object string `json:"object"`
	// Why is roll, delete, shrink, unknown, uninstall, accept or the rule of an error.
	Why     string `json:"why"`
	Message string `json:"message"`
	// Reason is the approval's, or "".
	Reason string `json:"reason,omitempty"`
	// Supervisor is the destination of the Cluster that gets an effect, or "".
	Supervisor string `json:"supervisor,omitempty"`

	// subject is the title of the Cluster that it concerns, or "".
	subject   string
	file, fix string
	line      int
	// binding differs whenever what was changed does.
	binding string
}

const (
	whyRoll      = string(cluster.Roll)
	whyDelete    = string(cluster.Delete)
	whyUnknown   = string(cluster.Unknown)
	whyShrink    = plan.Shrink
	whyUninstall = plan.Uninstall
	whyAccept    = "accept"
)

// RuleOf returns the rule that explains a blocker's Why.
func RuleOf(why string) report.Rule {
	if slices.Contains([]string{whyRoll, whyDelete, whyUnknown, whyShrink, whyUninstall, whyAccept}, why) {
		return report.NeedsApproval
	}
	return report.Rule(why)
}

// digest is what an approval is bound to.
func (b Blocker) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(manifest.Compact([]string{b.Object, b.Why, b.binding}))))
}

// effectBlockers has one for each Cluster and kind of effect. A hold does not excuse one, since its end needs no review.
func effectBlockers(clusters []plan.Cluster) (blockers []Blocker) {
	for _, c := range clusters {
		add := func(why, message string) {
			blocker := Blocker{Object: c.Title(), Why: why, Message: message, subject: c.Title(), file: c.File}
			blocker.Supervisor, blocker.binding = c.Supervisor, c.Supervisor+" "+c.Binding
			blockers = append(blockers, blocker)
		}
		for _, effect := range []cluster.Effect{cluster.Delete, cluster.Roll, cluster.Unknown} {
			if message := describe(c, effect); message != "" {
				add(string(effect), message)
			}
		}
		for _, one := range c.Addons {
			if one.Effect == plan.Uninstall {
				add(whyUninstall, "the add-on "+one.Name+" is uninstalled")
				blockers[len(blockers)-1].binding += " " + one.Name
			}
		}
		var shrinking []string
		for _, group := range c.Groups {
			if group.Shrinks {
				shrinking = append(shrinking, group.Name+": "+strings.Join(group.ReasonsFor(cluster.Scale), "; "))
			}
		}
		if len(shrinking) > 0 {
			add(whyShrink, strings.Join(shrinking, "; "))
		}
	}
	return blockers
}

// describe names the groups that get an effect, now or later, with the causes. It is "" if none does.
func describe(c plan.Cluster, effect cluster.Effect) string {
	var groups, causes []string
	for _, group := range c.Groups {
		own := group.ReasonsFor(effect)
		if effect == cluster.Roll && group.ReplacesOne {
			own = group.Reasons
		} else if group.Effect != effect && group.Later != effect {
			continue
		}
		groups = append(groups, group.Name)
		for _, cause := range own {
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	switch {
	case len(groups) == 0:
		return ""
	case effect == cluster.Delete && c.IsDeleted():
		groups = []string{"the whole cluster"}
	}
	const mostCauses = 3
	if more := len(causes) - mostCauses; more > 0 {
		causes = append(causes[:mostCauses], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(groups, ", ") + ": " + strings.Join(causes, "; ")
}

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
