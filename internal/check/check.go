// Package check says whether Clusters, as they would be applied, will be admitted and are safe.
package check

import (
	"cmp"
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Result is also the output of `check -o json`.
type Result struct {
	Findings report.Findings `json:"findings"`
	Clusters []Cluster       `json:"clusters"`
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

// checker holds what is shared between Clusters.
type checker struct {
	state      *snapshot.Snapshot
	findings   report.Findings
	validators map[variableOf]*validator
}

// subject is the checking of one Cluster.
type subject struct {
	*checker
	delivery.Delivery
	declared *cluster.Cluster
	// live is nil for a new Cluster, and where the snapshot does not tell.
	live       *cluster.Cluster
	prediction *apply.Prediction
	verdict    delivery.Verdict
	resolved   *Resolved
}

// Run checks every VKS Cluster and TanzuKubernetesCluster. state may be nil.
func Run(deliveries []delivery.Delivery, state *snapshot.Snapshot) (Result, error) {
	c := &checker{state: state, validators: map[variableOf]*validator{}}
	result := Result{Clusters: []Cluster{}}
	for _, d := range deliveries {
		for _, o := range d.Objects {
			if o.Is(cluster.APIGroup, "ClusterClass") {
				state.ExpectClass(d.Placed(o))
			}
		}
	}
	for _, d := range deliveries {
		for _, declared := range d.Clusters() {
			s := &subject{checker: c, Delivery: d, declared: declared, verdict: d.Verdicts[declared.Name()]}
			if err := s.check(); err != nil {
				return Result{}, err
			}
			result.Clusters = append(result.Clusters, Cluster{declared.GetNamespace(), declared.GetName(), s.resolved})
		}
	}
	c.checkRetirements(deliveries)
	result.Findings = c.findings.Sorted()
	return result, nil
}

func (s *subject) check() (err error) {
	if s.live, err = s.state.Cluster(s.declared.GetNamespace(), s.declared.GetName()); err != nil {
		return s.declared.Errorf(nil, "%v", err)
	}
	switch {
	case s.live != nil:
		if s.prediction, err = apply.Predict(s.state, s.live, s.declared, s.ClientSide(s.declared.Object)); err != nil {
			return err
		}
	case s.state == nil:
		s.notChecked("the release, images, class, upgrade and ownership", s.state.Lacks(""))
	case !s.state.CoversClusters(s.declared.GetNamespace()):
		s.notChecked("the upgrade, TKR_DATA and ownership", s.state.Lacks("Cluster")+" of this namespace")
	}
	s.checkAdmission()
	s.checkSupervisorVariables()
	s.checkSettings()
	s.checkOwnership()
	s.checkTKRData()
	return nil
}

// checkAdmission predicts the webhooks' answer, unless a dry run has given it.
func (s *subject) checkAdmission() {
	first := len(s.findings)
	s.checkResolution()
	s.checkUpgrade()
	s.checkClass()
	switch {
	case s.verdict.Admitted != nil:
		kept := s.findings[:first]
		for _, finding := range s.findings[first:] {
			if finding.Severity == report.Warning || finding.Rule == report.TKRDataOverride {
				kept = append(kept, finding)
			}
		}
		s.findings = kept
		s.resolved = cmp.Or(resolvedOf(s.verdict.Admitted, s.resolved), s.resolved)
	case s.verdict.Denied != "":
		s.resolved = nil
	}
	s.verdict.Report(&s.findings, s.declared)
}

// after is the Cluster as the webhooks get it: with what a sync leaves of the live one.
func (s *subject) after() *cluster.Cluster {
	if s.prediction != nil {
		return s.prediction.After
	}
	return s.declared
}

func (s *subject) add(severity report.Severity, rule report.Rule, path manifest.Path, message, fix string) {
	s.findings.Add(severity, rule, s.declared.Object, path, message, fix)
}

func (s *subject) notChecked(what, cause string) {
	s.add(report.Unknown, report.NotChecked, nil, fmt.Sprintf("%s could not be checked: %s", what, cause),
		"give --live, or --snapshot with a file from `vks-cmp snapshot`")
}
