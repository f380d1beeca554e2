package rules

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// MissingSettings has an error for each Application that `patch` would change.
func MissingSettings(fleet predict.Fleet, localDiff bool) (findings report.Findings) {
	for _, one := range auditsOf(fleet) {
		if one.app == nil {
			continue
		}
		one.LocalDiff = localDiff
		patched := one.app.Copy()
		for _, issue := range one.Issues(*one.app) {
			if issue.Edit != nil {
				// What keeps an edit from being made is a finding of Settings.
				_ = issue.Edit(patched)
			}
		}
		var fields []string
		var wanted []any
		for _, change := range manifest.Diff(one.app.Content(), patched.Content()) {
			fields, wanted = append(fields, change.Path.String()), append(wanted, change.New)
		}
		if len(fields) == 0 {
			continue
		}
		message := "lacks what its Clusters need in " + strings.Join(slices.Compact(fields), " and ")
		findings.Add(report.Error, report.SettingsMissing, one.owner, nil, message, audit.RunPatch)
		findings.Last().Binding = manifest.Compact(wanted)
		one.complete(findings.Last(), "")
	}
	return findings
}
