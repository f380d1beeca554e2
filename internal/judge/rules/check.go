// Package rules says whether Clusters, as they would be applied, will be admitted and are safe.
package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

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

// Fleet checks every VKS Cluster and TanzuKubernetesCluster of one Supervisor, and what stands beside them.
func Fleet(fleet predict.Fleet) report.Findings { return new(Checker).Fleet(fleet) }

// Checker checks several fleets, and an outcome that they share only once. It is safe for concurrent use.
type Checker struct {
	// known maps a *predict.Outcome to the function that gives its findings.
	known sync.Map
}

func (k *Checker) cluster(o *predict.Outcome) report.Findings {
	check := sync.OnceValue(func() report.Findings { return Cluster(o) })
	once, _ := k.known.LoadOrStore(o, check)
	return once.(func() report.Findings)()
}

// Fleet gives the same as the function of that name.
func (k *Checker) Fleet(fleet predict.Fleet) report.Findings {
	c := &fleetCheck{Fleet: fleet}
	c.findings = slices.Concat(parallel.Map(c.All(), k.cluster)...)
	c.findings = append(c.findings, ClassesAndMalformedClusters(c.State, c.Deliveries)...)
	for _, findings := range Settings(c.Fleet) {
		c.findings = append(c.findings, findings...)
	}
	c.checkRendering()
	c.checkAbsent()
	c.checkRetirements()
	c.checkTrust()
	c.checkAddons()
	c.checkQuotas()
	return c.findings.Sorted()
}

// checkRendering holds what vks-cmp renders against what Argo CD has made of the same commit.
func (c *fleetCheck) checkRendering() {
	var synced []*argocd.Application
	byApplication := map[*argocd.Application][]delivery.Delivery{}
	for _, d := range c.Deliveries {
		if d.Synced != nil {
			synced = append(synced, d.App)
		}
		byApplication[d.App] = append(byApplication[d.App], d)
	}
	all := parallel.Map(synced, func(app *argocd.Application) []string { return change.Disagreements(c.State, byApplication[app]) })
	for i, app := range synced {
		for _, text := range all[i] {
			c.findings.Add(report.Error, report.RenderingDiffers, byApplication[app][0].Owner, nil, text, change.CureOfDisagreement)
			c.findings.Last().Object = app.Title()
		}
	}
}

// checkAbsent warns of each live Cluster that an Application tracks and no longer holds.
func (c *fleetCheck) checkAbsent() {
	for _, absent := range c.Absent {
		if cluster.IsTKC(absent.Object) || absent.Delivery.AppPartlyRead {
			continue
		}
		const cure = "put it back, or delete it on purpose"
		rule, fate := report.ClusterDeleted, "a sync with pruning DELETES THE CLUSTER"
		if absent.Delivery.App.Guard(syncoption.Prune, absent.Object) == "false" {
			rule, fate = report.ClusterOrphaned, "it runs on, and no edit reaches it"
		}
		message := "manages " + absent.Title() + ", which Git no longer holds; " + fate
		c.findings.Add(report.Warning, rule, absent.Delivery.Owner, nil, message, cure)
		c.findings.Last().Subject = absent.Title()
	}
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
	if !s.IsTKC() {
		s.checkByClusterAPI()
	}
	s.checkRanges()
	s.checkResolution()
	s.checkUpgrade()
	s.checkNetwork()
	s.checkInventory()
}

// checkByClusterAPI has the checks of a Cluster as it is written, which a TanzuKubernetesCluster's author has no part in.
func (s clusterCheck) checkByClusterAPI() {
	s.checkNewTopology()
	s.checkSchema()
	s.checkNames()
	s.checkReferences()
	s.checkGroups()
	s.checkClass()
}

func (s clusterCheck) check() {
	if s.State() == nil {
		s.reportMissingState()
	} else if s.Live() == nil && !s.IsNew() {
		s.notChecked("the upgrade, TKR_DATA and ownership", s.State().Lacks("Cluster")+" of this namespace")
	}
	if !s.IsTKC() {
		s.checkSupervisorFields()
		s.checkOwnership()
		s.checkTKRData()
	}
	s.ReportDryRun(s.findings)
	s.checkAdmission()
	s.checkAdmittedButBroken()
	s.checkNodeValues()
	s.checkIgnoredConfiguration()
}

// MissingState is the finding of an outcome whose Supervisor has no snapshot.
func MissingState(o *predict.Outcome) (findings report.Findings) {
	clusterCheck{Outcome: o, findings: &findings}.reportMissingState()
	return findings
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
	for _, o := range c.All() {
		if len(c.State.Quotas(o.Declared().GetNamespace())) > 0 {
			rollouts = append(rollouts, RolloutOf(o))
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

// bearsOnAdmission reports whether a finding is a denial, may be one, or tells of a rebase or of a later denial.
func (s clusterCheck) bearsOnAdmission(severity report.Severity, rule report.Rule) bool {
	// A stale override is admitted, and wrong all the same.
	isDenial := severity == report.Error && rule != report.TKRDataOverride
	// Without any state nearly all is unknown, and the plan says so of the effects that it changes.
	isOpen := severity == report.Unknown && s.State() != nil
	return isDenial || isOpen || rule == report.ClassRebase || rule == report.BootstrapPinsPackage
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
