package report

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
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

// annotatedFile is the file at which a CI service can show a finding. A source's directory gives way to the
// file that makes it one. It is "" for stdin, for a plain directory, and for a file of another revision.
func annotatedFile(path string) string {
	for _, name := range []string{"", "kustomization.yaml", "kustomization.yml", "Kustomization", "Chart.yaml"} {
		if info, err := os.Stat(filepath.Join(path, name)); path != "" && err == nil && info.Mode().IsRegular() {
			return filepath.Join(path, name)
		}
	}
	return ""
}

// GitHub spells the findings as GitHub Actions annotations.
func (f Findings) GitHub() string {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, finding := range f.folded() {
		fmt.Fprintf(&out, "::%s ", finding.ciLevel())
		if finding.File = annotatedFile(finding.File); finding.File != "" {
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
	for _, name := range RuleNames() {
		help := Rule(name).Explain()
		rules = append(rules, node{
			"id":               name,
			"shortDescription": node{"text": help.Summary},
			"help":             node{"text": help.Text, "markdown": help.Text},
		})
	}
	for _, finding := range f {
		// GitHub refuses the whole file for one result without a location. The file need not exist.
		uri := url.URL{Path: filepath.ToSlash(cmp.Or(annotatedFile(finding.File), finding.File, "."))}
		location := node{"artifactLocation": node{"uri": uri.String()}, "region": node{"startLine": max(finding.Line, 1)}}
		results = append(results, node{
			"ruleId":    finding.Rule,
			"level":     finding.ciLevel(),
			"message":   node{"text": finding.ciText()},
			"locations": []node{{"physicalLocation": location}},
		})
	}
	return JSON(node{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []node{{"tool": node{"driver": node{"name": "vks-cmp", "version": toolVersion, "rules": rules}}, "results": results}},
	})
}
