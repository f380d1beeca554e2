// Package check says whether Clusters, as they would be applied, will be admitted and are safe.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// Result is also the output of `check -o json`.
type Result struct {
	Findings report.Findings `json:"findings"`
	Clusters []Cluster       `json:"clusters"`
	// Bare counts the Clusters that no Application renders.
	Bare int `json:"-"`
}

// Cluster is one Cluster that was checked.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Resolved is nil for a denial, and where it is unknown.
	Resolved *Resolved `json:"resolved"`
}

// Resolved is the release that the Supervisor takes, and each node group's image.
type Resolved struct {
	Release string            `json:"release"`
	Version string            `json:"version"`
	Images  map[string]string `json:"images"`
}

// checker collects the findings that concern more than one Cluster.
type checker struct {
	predict.Fleet
	findings report.Findings
}

// subject is the checking of one Cluster.
type subject struct {
	*predict.Outcome
	findings *report.Findings
	// overruled is set for the checks that a dry run has answered better.
	overruled     bool
	admissionOnly bool
	because       report.Rule
}

// Run checks every VKS Cluster and TanzuKubernetesCluster. gaps tell of what could not be read.
func Run(gaps report.Findings, fleets ...predict.Fleet) Result {
	c := &checker{findings: gaps}
	result := Result{Clusters: []Cluster{}}
	for _, c.Fleet = range fleets {
		c.findings = append(c.findings, slices.Concat(manifest.InParallel(c.Outcomes, One)...)...)
		c.findings = append(c.findings, Beside(c.State, c.Deliveries)...)
		for _, o := range c.Outcomes {
			result.Clusters = append(result.Clusters, Cluster{o.Declared.GetNamespace(), o.Declared.GetName(), resolvedOf(o)})
			if o.Delivery.App == nil {
				result.Bare++
			}
		}
		for _, findings := range Settings(c.Fleet) {
			c.findings = append(c.findings, findings...)
		}
		c.checkRetirements()
		c.checkTrust()
	}
	result.Findings = c.findings.Sorted()
	return result
}

// One returns the findings that rest on one outcome alone.
func One(o *predict.Outcome) (findings report.Findings) {
	subject{Outcome: o, findings: &findings}.check()
	return findings
}

// Admission returns the denials and rebases among the findings of each outcome.
func Admission(outcomes []*predict.Outcome) (findings report.Findings) {
	for _, o := range outcomes {
		subject{Outcome: o, findings: &findings, admissionOnly: true}.checkAdmission()
	}
	return findings
}

func (s subject) checkAdmission() {
	s.checkControlPlaneSize()
	s.overruled = s.Verdict.Admitted
	s.checkSchema()
	s.checkNames()
	s.checkReferences()
	s.checkRanges()
	s.checkGroups()
	s.checkResolution()
	s.checkUpgrade()
	s.checkClass()
	s.checkNetwork()
	s.checkInventory()
}

func (s subject) check() {
	if s.State == nil {
		s.notChecked("the release, images, class, upgrade and ownership", s.State.Lacks(""))
	} else if s.Live == nil && !s.isNew() {
		s.notChecked("the upgrade, TKR_DATA and ownership", s.State.Lacks("Cluster")+" of this namespace")
	}
	s.checkSupervisorFields()
	s.checkOwnership()
	s.checkTKRData()
	s.ReportVerdict(s.findings)
	s.checkAdmission()
	s.checkStuck()
	if s.Rival != "" {
		s.add(report.Unknown, report.NotChecked, nil, "Application "+s.Rival+" delivers it too, with other content", "keep it in one Application")
	}
}

// isNew reports whether the Cluster is known not to exist yet.
func (s subject) isNew() bool {
	return s.Before == nil && s.Live == nil && s.State.CoversClusters(s.Declared.GetNamespace())
}

// changes reports whether the sync gives the field a value that it does not have yet.
func (s subject) changes(path manifest.Path) bool {
	return s.Before == nil || !manifest.Equal(s.Before.Get(path), s.Applied.Get(path))
}

func (s subject) add(severity report.Severity, rule report.Rule, path manifest.Path, message, fix string) {
	// A stale override is admitted, and wrong all the same.
	isDenial := severity == report.Error && rule != report.TKRDataOverride
	if s.admissionOnly && !isDenial && rule != report.ClassRebase {
		return
	}
	if !s.overruled || severity == report.Warning || rule == report.TKRDataOverride {
		s.findings.Add(severity, rule, s.Declared.Object, path, message, fix)
		s.findings.Last().Because = s.because
		if strings.HasPrefix(fix, "run `vks-cmp fix`") && s.State != nil && s.State.File != "" {
			s.findings.Last().Command = report.Command("vks-cmp", "fix", "--write", "--snapshot", s.State.File)
			s.findings.Last().CommandPath = s.Delivery.Source
		}
	}
}

// following marks the findings that are added through it as consequences of a rule's finding, if the condition holds.
func (s subject) following(cause report.Rule, holds bool) subject {
	if holds {
		s.because = cause
	}
	return s
}

func (s subject) notChecked(what, cause string) {
	s.add(report.Unknown, report.NotChecked, nil, fmt.Sprintf("%s could not be checked: %s", what, cause),
		"give --live, or --snapshot with a file from `vks-cmp snapshot`")
}
