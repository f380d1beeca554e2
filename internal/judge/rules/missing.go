package rules

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// MissingSettings has an error for each Application that `patch` would change.
func MissingSettings(fleet predict.Fleet, localDiff bool) report.Findings {
	return slices.Concat(parallel.Map(auditsOf(fleet), func(one *applicationAudit) report.Findings {
		one.LocalDiff = localDiff
		return one.missingSettings()
	})...)
}

func (a *applicationAudit) missingSettings() (findings report.Findings) {
	if a.app == nil {
		return nil
	}
	patched := a.app.Copy()
	for _, issue := range a.Issues(*a.app) {
		if issue.Edit != nil {
			// What keeps an edit from being made is a finding of Settings.
			_ = issue.Edit(patched)
		}
	}
	var fields []string
	var wanted []any
	for _, change := range manifest.Diff(a.app.Content(), patched.Content()) {
		fields, wanted = append(fields, change.Path.String()), append(wanted, change.New)
	}
	if len(fields) == 0 {
		return nil
	}
	message := "lacks what its Clusters need in " + strings.Join(slices.Compact(fields), " and ")
	findings.Add(report.Error, report.SettingsMissing, a.owner, nil, message, audit.RunPatch)
	findings.Last().Binding = manifest.Compact(wanted)
	a.complete(findings.Last(), "")
	return findings
}
