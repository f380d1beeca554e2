package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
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
