package report

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// ciText is a finding's whole text. Neither format has a level for unknown, so the text says it.
func (f Finding) ciText() string {
	text := f.sentence()
	if f.Severity == Unknown {
		text = "unknown: " + text
	}
	if f.Fix != "" {
		text += "\nFix: " + f.Fix
	}
	return text
}

func (f Finding) ciLevel() Severity {
	if f.Severity == Unknown {
		return Warning
	}
	return f.Severity
}

// GitHub spells the findings as GitHub Actions annotations.
func (f Findings) GitHub() string {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, finding := range f.folded() {
		fmt.Fprintf(&out, "::%s ", finding.ciLevel())
		if finding.File != "" && finding.File != manifest.Stdin {
			fmt.Fprintf(&out, "file=%s,line=%d,", property.Replace(filepath.ToSlash(finding.File)), max(finding.Line, 1))
		}
		fmt.Fprintf(&out, "title=%s::%s\n", finding.Rule, message.Replace(finding.ciText()))
	}
	return out.String()
}

// SARIF spells the findings as SARIF 2.1.0, for code scanning.
func (f Findings) SARIF(toolVersion string) string {
	type node = map[string]any
	rules, results := []node{}, []node{}
	for _, rule := range slices.Sorted(maps.Keys(Summaries)) {
		rules = append(rules, node{"id": rule, "shortDescription": node{"text": Summaries[rule]}})
	}
	for _, finding := range f {
		result := node{"ruleId": finding.Rule, "level": finding.ciLevel(), "message": node{"text": finding.ciText()}}
		if finding.File != "" {
			uri := url.URL{Path: filepath.ToSlash(finding.File)}
			result["locations"] = []node{{"physicalLocation": node{
				"artifactLocation": node{"uri": uri.String()}, "region": node{"startLine": max(finding.Line, 1)},
			}}}
		}
		results = append(results, result)
	}
	return JSON(node{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []node{{"tool": node{"driver": node{"name": "vks-cmp", "version": toolVersion, "rules": rules}}, "results": results}},
	})
}
