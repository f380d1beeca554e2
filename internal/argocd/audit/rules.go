package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// auditRules evaluates each ignore rule on the Clusters that it covers.
func (j *auditor) auditRules() {
	for _, entry := range j.app.AllIgnores() {
		first := len(j.issues)
		covered := slices.DeleteFunc(slices.Clone(j.clusters), func(t Target) bool { return !entry.Covers(t.Object) })
		for _, t := range covered {
			if len(entry.Managers) > 0 {
				managers := strings.Join(entry.Managers, " or ")
				j.add(Issue{Rule: report.RuleHidesField, Severity: report.Warning, Path: argocd.IgnorePath, Fix: "remove it",
					Message: "managedFieldsManagers hides edits to every field of " + t.Title() + " that " + managers + " owns"})
			}
		}
		for _, rule := range entry.Rules() {
			j.auditRule(entry, rule, covered)
		}
		for i := first; entry.Holder != nil && i < len(j.issues); i++ {
			j.issues[i] = inHolder(entry, j.issues[i])
		}
	}
}

func (j *auditor) auditRule(entry argocd.Ignore, rule argocd.Rule, covered []Target) {
	// harmless are the Clusters that keep the rule, under their names, if it has to go.
	harmless := map[*manifest.Object][]string{}
	remove := func(cause string) Issue {
		if entry.Kind != "Cluster" {
			return Issue{Path: argocd.IgnorePath, Blocks: true, Message: "the ignore rule " + rule.Text + " " + cause,
				Fix: fmt.Sprintf("its entry covers other kinds too (kind %q); narrow it by hand", entry.Kind)}
		}
		issue := Issue{Path: argocd.IgnorePath, Unmasks: true, Fix: "see what is pending with `vks-cmp plan`, then " + RunPatch}
		issue.Edited = "removed the ignore rule " + rule.Text + ": it " + cause
		issue.Edit = func(app argocd.Application) error {
			app.RemoveRule(entry, rule)
			j.addScoped(app, harmless)
			return nil
		}
		return issue
	}
	for _, t := range covered {
		hides := func(issue Issue, what string) {
			j.add(
				issue.as(
					report.Error,
					report.RuleHidesField,
					fmt.Sprintf("the ignore rule %s hides edits to %s of %s", rule.Text, what, t.Title()),
				),
			)
		}
		switch masking, err := diff.Masks(rule, t.Object); {
		case err != nil:
			j.add(
				Issue{
					Rule:     report.RuleInvalid,
					Severity: report.Error,
					Path:     argocd.IgnorePath,
					Blocks:   true,
					Message:  err.Error(),
					Fix:      "correct or remove the rule",
				},
			)
			return
		case masking.AllVariables:
			hides(remove("hides every edit to a Cluster's variables"), "every variable")
		case masking.HidesVariables():
			names := strings.Join(masking.Variables, ", ")
			hides(remove("hides "+names+", which Git declares for "+t.Title()), names)
		case len(masking.Fields) > 0:
			hides(Issue{Path: argocd.IgnorePath, Fix: "remove the rule, or remove the field from Git"}, masking.Fields[0].String())
		case j.keepsRespect && diff.Enters(rule, t.cluster(), t.cluster().VariableLists()...):
			j.add(remove("keeps every variable edit from applying while " + syncoption.RespectIgnores + " is set"))
		case rule.Text == cluster.PoolRule && !j.LocalDiff:
			issue := remove("makes server-side diff falsely OutOfSync")
			issue.Unmasks = false
			j.add(issue)
		case entry.Holder == t.Object && strings.HasPrefix(rule.Text, cluster.Variables.Pointer(nil)+"/"):
			const message = " names a variable by its position, so it will hide whichever comes to stand there"
			j.add(Issue{Rule: report.RuleHidesField, Severity: report.Warning, Message: "the ignore rule " + rule.Text + message})
		case !rule.Pointer:
			harmless[t.Object] = []string{rule.Text}
		}
	}
}

// inHolder places an issue of a rule that stands outside the Application, where patch does not edit it.
func inHolder(i argocd.Ignore, issue Issue) Issue {
	return Issue{Rule: issue.Rule, Severity: issue.Severity, About: i.Holder, Path: i.Place, Message: issue.Message,
		Fix: "see what is pending with `vks-cmp plan`, then correct or remove the rule" + i.Origin() + "; " +
			"`vks-cmp patch` gives each Application exact ones"}
}

func (j *auditor) auditSelectors(t Target) {
	if selector := j.app.SelectorAgainst(t.Object); selector != "" {
		j.add(Issue{
			Rule: report.RuleHidesField, Severity: report.Warning, About: t.Object, Path: cluster.Labels,
			Message: "its labels do not match " + selector + " of resource.selectors in argocd-cm, so Argo CD applies no edit to it",
			Fix:     "see what is pending with `vks-cmp plan`, then give it those labels",
		})
	}
}
