package status

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (r Request) row(ctx context.Context, site predict.Fleet, planner upgradepath.Planner) (Cluster, error) {
	current := cmp.Or(planner.Live(), planner.Declared())
	row := Cluster{
		Supervisor: cmp.Or(planner.Delivery().Server(), site.Supervisor), Namespace: current.GetNamespace(), Name: current.GetName(),
		Class: current.Class().Name, Release: planner.Current().Name(), Nodes: nodesOf(planner, current),
		Next: Next{nameOf(planner.Next(upgradepath.Patch)), nameOf(planner.Next(upgradepath.Minor))}, Path: []string{}, Hops: []Hop{},
	}
	isInGit := planner.Delivery().Source != ""
	if isInGit {
		row.File, _ = planner.Declared().Place(nil)
	}
	row.State, row.Detail = stateOf(planner)
	to := cmp.Or(r.To, upgradepath.Minor)
	if newest := planner.State().Catalog().Newest(); r.ToNewest && newest != "" {
		to = upgradepath.Target(release.OfMinor(newest.Minor()))
	}
	steps, err := planner.Steps(ctx, to, math.MaxInt)
	var all report.Findings
	for _, step := range steps {
		if !isInGit {
			step.Findings = slices.DeleteFunc(step.Findings, func(f report.Finding) bool { return f.Rule == report.EncryptionKey })
		}
		hop := Hop{
			Release:   step.Version.Name(),
			Rebase:    step.Rebase,
			Blockers:  step.Blockers().Sorted(),
			Unchecked: step.Findings.Count(report.Unknown) > 0,
		}
		if step.Release != nil {
			hop.Release = step.Release.Name
			row.Path = append(row.Path, hop.Release)
		}
		row.Hops = append(row.Hops, hop)
		all = append(all, step.Findings...)
	}
	if len(steps) == 0 && row.State == Stalled {
		all = slices.DeleteFunc(check.Cluster(planner.Outcome), func(f report.Finding) bool { return f.Rule != report.TKRDataMissing })
	}
	row.Blockers, row.Unknowns = all.Of(report.Error).Sorted(), all.Of(report.Unknown).Sorted()
	return row, err
}

func nameOf(r *release.Release) *string {
	if r == nil {
		return nil
	}
	return &r.Name
}

func nodesOf(planner upgradepath.Planner, c *cluster.Cluster) *int64 {
	var total int64
	for _, group := range c.Groups() {
		count := planner.State().NodeCount(planner.Live(), group)
		if count == nil {
			return nil
		}
		total += *count
	}
	return &total
}

func stateOf(planner upgradepath.Planner) (State, string) {
	switch {
	case planner.Live() == nil && planner.State().CoversClusters(planner.Declared().GetNamespace()):
		return New, ""
	case planner.Live() == nil:
		return Unknown, planner.State().Lacks("Cluster")
	case planner.HasTKC():
		return TKC, ""
	}
	if cause := planner.State().Stall(planner.Live()); cause != "" {
		return Stalled, cause
	}
	switch behind, known := planner.State().Upgrading(planner.Live()); {
	case len(behind) > 0:
		return Upgrading, strings.Join(behind, "; ")
	case planner.IsPending():
		return Upgrading, "Git has " + planner.To().Version.Name() + ", which is not synced"
	case !known:
		return Unknown, planner.State().Lacks("MachineDeployment") + " or the control plane"
	}
	return Idle, ""
}
