// Package check says whether Clusters, as they would be applied, will be admitted and are safe.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Result is also the output of `check -o json`.
type Result struct {
	Findings report.Findings  `json:"findings"`
	Clusters []CheckedCluster `json:"clusters"`
	// Bare counts the Clusters that no Application renders.
	Bare int `json:"-"`
}

// CheckedCluster is one Cluster that was checked.
type CheckedCluster struct {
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

// fleetCheck collects the findings that concern more than one Cluster.
type fleetCheck struct {
	predict.Fleet
	findings report.Findings
}

// clusterCheck is the checking of one Cluster.
type clusterCheck struct {
	*predict.Outcome
	findings *report.Findings
	// overruled is set for the checks that a dry run has answered better.
	overruled bool
	// admissionOnly leaves out the findings that do not bear on admission.
	admissionOnly bool
	// because is the rule whose finding causes the ones that are added.
	because report.Rule
}

// Run checks every VKS Cluster and TanzuKubernetesCluster. gaps tell of what could not be read.
func Run(gaps report.Findings, fleets ...predict.Fleet) Result {
	c := &fleetCheck{findings: gaps}
	result := Result{Clusters: []CheckedCluster{}}
	for _, fleet := range fleets {
		c.Fleet = fleet
		c.findings = append(c.findings, slices.Concat(parallel.Map(c.Outcomes, Cluster)...)...)
		c.findings = append(c.findings, ClassesAndMalformedClusters(c.State, c.Deliveries)...)
		for _, o := range c.Outcomes {
			result.Clusters = append(result.Clusters, CheckedCluster{o.Declared().GetNamespace(), o.Declared().GetName(), resolvedOf(o)})
			if o.Delivery().App == nil {
				result.Bare++
			}
		}
		for _, findings := range Settings(c.Fleet) {
			c.findings = append(c.findings, findings...)
		}
		c.checkRetirements()
		c.checkTrust()
		c.checkAddons()
		c.checkQuotas()
	}
	result.Findings = c.findings.Sorted()
	return result
}

// Accept drops the findings that the project accepts, and warns of its entries that are stale.
func (r *Result) Accept(project config.Project, isWholeRepository bool) {
	stale := project.Accept.Stale(project.Path(config.FileName), r.Findings, isWholeRepository)
	r.Findings = append(project.Accept.Filter(r.Findings), stale...).Sorted()
}

// Cluster returns the findings that rest on one outcome alone.
func Cluster(o *predict.Outcome) (findings report.Findings) {
	clusterCheck{Outcome: o, findings: &findings}.check()
	return findings
}

// Admission returns the denials, what may be one, and the rebases among the findings of each outcome.
func Admission(outcomes []*predict.Outcome) report.Findings {
	return slices.Concat(parallel.Map(outcomes, func(o *predict.Outcome) (findings report.Findings) {
		clusterCheck{Outcome: o, findings: &findings, admissionOnly: true}.checkAdmission()
		return findings
	})...)
}

func (s clusterCheck) checkAdmission() {
	s.checkRival()
	s.checkControlPlaneSize()
	s.overruled = s.DryRun().Admitted
	s.checkNewTopology()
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

func (s clusterCheck) check() {
	if s.State() == nil {
		s.reportMissingState()
	} else if s.Live() == nil && !s.IsNew() {
		s.notChecked("the upgrade, TKR_DATA and ownership", s.State().Lacks("Cluster")+" of this namespace")
	}
	s.checkSupervisorFields()
	s.checkOwnership()
	s.checkTKRData()
	s.ReportDryRun(s.findings)
	s.checkAdmission()
	s.checkAdmittedButBroken()
	s.checkNodeValues()
	s.checkIgnoredConfiguration()
}

// reportMissingState tells apart a Supervisor without a snapshot, and a Cluster whose Supervisor is not known.
func (s clusterCheck) reportMissingState() {
	cause, cure := "there is no snapshot of its Supervisor", "list the Supervisor in "+config.FileName+" and run `vks-cmp snapshot`"
	if s.Delivery().App == nil {
		cause = "no Application tells its Supervisor, so there is no snapshot for it"
		cure = "deliver it with an Application whose destination has a snapshot"
	}
	message := "the release, images, class, upgrade and ownership could not be checked: " + cause
	s.add(report.Unknown, report.NotChecked, nil, message, cure+", or give --snapshot FILE or --live")
}

// checkRival is no matter of admission, so a dry run that passes does not overrule it.
func (s clusterCheck) checkRival() {
	if s.Rival() == "" {
		return
	}
	severity := report.Error
	if manifest.Placeholder.MatchString(s.Delivery().Server()) {
		// A live generator may send the two to different Supervisors.
		severity = report.Unknown
	}
	message := fmt.Sprintf("both Application %s and %s deliver it; each overwrites the other, and either can delete it",
		s.Delivery().App.GetName(), s.Rival())
	s.findings.Add(severity, report.ClusterShared, s.Declared().Object, nil, message, "keep it in one Application")
}

// checkNewTopology is for a live Cluster that was made without a class.
func (s clusterCheck) checkNewTopology() {
	live, _ := s.State().Find(cluster.APIGroup, "Cluster", s.Declared().GetNamespace(), s.Declared().GetName())
	_, isLifted := s.Declared().Annotation("unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check")
	if live != nil && !live.Has(cluster.Topology) && !isLifted {
		s.add(
			report.Error,
			report.ClassIncompatible,
			cluster.Topology,
			"the live Cluster has no topology, and Cluster API does not let an existing Cluster get a class",
			"create a Cluster of another name",
		)
	}
}

func (c *fleetCheck) checkQuotas() {
	var rollouts []Rollout
	for _, o := range c.Outcomes {
		if len(c.State.Quotas(o.Declared().GetNamespace())) > 0 {
			rollouts = append(rollouts, LikelyRollout(o))
		}
	}
	c.findings = append(c.findings, Quota(c.State, rollouts)...)
}

// changes reports whether the sync gives the field a value that it does not have yet.
func (s clusterCheck) changes(path manifest.Path) bool {
	return s.Before() == nil || !manifest.Equal(s.Before().Get(path), s.Applied().Get(path))
}

// add reports a finding about the Cluster, unless a dry run has answered better or the caller did not ask for its kind.
func (s clusterCheck) add(severity report.Severity, rule report.Rule, path manifest.Path, message, fix string) {
	if s.admissionOnly && !s.bearsOnAdmission(severity, rule) {
		return
	}
	if s.overruled && !outlastsDryRun(severity, rule) {
		return
	}
	s.findings.Add(severity, rule, s.Declared().Object, path, message, fix)
	added := s.findings.Last()
	added.Because = s.because
	// Advice to run fix gets the whole command, with the snapshot that the finding rests on.
	if strings.HasPrefix(fix, "run `vks-cmp fix --write`") && s.State() != nil && s.State().File != "" {
		added.Command = report.Command("vks-cmp", "fix", "--write", "--snapshot", s.State().File)
		added.CommandPath = s.Delivery().Source
	}
}

// bearsOnAdmission reports whether a finding is a denial, may be one, or tells of a rebase.
func (s clusterCheck) bearsOnAdmission(severity report.Severity, rule report.Rule) bool {
	// A stale override is admitted, and wrong all the same.
	isDenial := severity == report.Error && rule != report.TKRDataOverride
	// Without any state nearly all is unknown, and the plan says so of the effects that it changes.
	isOpen := severity == report.Unknown && s.State() != nil
	return isDenial || isOpen || rule == report.ClassRebase
}

// outlastsDryRun reports whether a finding still holds for a Cluster that the Supervisor has admitted.
func outlastsDryRun(severity report.Severity, rule report.Rule) bool {
	return severity == report.Warning || rule == report.TKRDataOverride
}

// causedBy marks the findings that are added through it as consequences of a rule's finding, if the condition holds.
func (s clusterCheck) causedBy(cause report.Rule, holds bool) clusterCheck {
	if holds {
		s.because = cause
	}
	return s
}

func (s clusterCheck) notChecked(what, cause string) {
	s.add(report.Unknown, report.NotChecked, nil, fmt.Sprintf("%s could not be checked: %s", what, cause),
		"give --live, or --snapshot with a file from `vks-cmp snapshot`")
}
