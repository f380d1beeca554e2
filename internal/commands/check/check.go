// Package check reports what the rules find in Git's Clusters, and the release to which each resolves.
package check

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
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

// Run checks every VKS Cluster and TanzuKubernetesCluster. gaps tell of what could not be read.
func Run(gaps report.Findings, fleets ...predict.Fleet) Result {
	result := Result{Findings: gaps, Clusters: []CheckedCluster{}}
	for _, fleet := range fleets {
		result.Findings = append(result.Findings, rules.Fleet(fleet)...)
		for _, refusal := range change.Refusals(fleet.Deliveries) {
			result.Findings = append(result.Findings, report.Finding{
				Rule: report.SealBroken, Severity: report.Error, Object: refusal.Subject.String(), File: refusal.File, Line: refusal.Line,
				Message: "the plugin refuses it: " + refusal.Text,
				Fix:     cmp.Or(refusal.Cure, "undo that, or run `vks-cmp approve`, and commit what it writes"),
			})
		}
		for _, o := range fleet.All() {
			result.Clusters = append(result.Clusters, CheckedCluster{o.Declared().GetNamespace(), o.Declared().GetName(), resolvedOf(o)})
			if o.Delivery().App == nil {
				result.Bare++
			}
		}
	}
	result.Findings = result.Findings.Sorted()
	return result
}

// Accept drops the findings that the project accepts, and warns of its entries that are stale.
func (r *Result) Accept(project config.Project, isWholeRepository bool) {
	stale := project.Accept.Stale(project.Path(config.FileName), r.Findings, isWholeRepository)
	r.Findings = append(project.Accept.Filter(r.Findings), stale...).Sorted()
}

// resolvedOf prefers the Supervisor's own answer.
func resolvedOf(o *predict.Outcome) *Resolved {
	resolved := &Resolved{Images: map[string]string{}}
	switch {
	case o.DryRun().Admitted && o.After().RecordedRelease() != "":
		resolved.Release, resolved.Version = o.After().RecordedRelease(), string(o.After().Version())
		for _, group := range o.After().Groups() {
			if image := o.To().Image(group); image != nil {
				resolved.Images[group.Name] = image.Name
			}
		}
	case o.Resolution() == nil || o.DryRun().Denied != "" || o.Applied().Paused():
		return nil
	default:
		resolved.Release, resolved.Version = o.Resolution().Release.Name, string(o.Resolution().Release.Kubernetes)
		for i, group := range o.Applied().Groups() {
			resolved.Images[group.Name] = o.Resolution().Images[i].Name
		}
	}
	return resolved
}
