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
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (r Request) row(ctx context.Context, site Site, start upgradepath.Start) (Cluster, error) {
	current := cmp.Or(start.Live, start.Declared)
	row := Cluster{
		Supervisor: cmp.Or(start.Delivery.Server(), site.Name), Namespace: current.GetNamespace(), Name: current.GetName(),
		Class: current.Class().Name, Release: start.Current().Name(), Nodes: nodesOf(start, current),
		Next: Next{nameOf(start.Next(upgradepath.Patch)), nameOf(start.Next(upgradepath.Minor))}, Path: []string{}, Hops: []Hop{},
	}
	isInGit := start.Delivery.Source != ""
	if isInGit {
		row.File, _ = start.Declared.Place(nil)
	}
	row.State, row.Detail = stateOf(start)
	to := cmp.Or(r.To, upgradepath.Minor)
	if newest := start.State.Catalog().Newest(); r.ToNewest && newest != "" {
		to = upgradepath.Target(release.OfMinor(newest.Minor()))
	}
	steps, err := start.Steps(ctx, to, math.MaxInt)
	var all report.Findings
	for _, step := range steps {
		if !isInGit {
			step.Findings = slices.DeleteFunc(step.Findings, func(f report.Finding) bool { return f.Rule == report.EncryptionKey })
		}
		hop := Hop{Release: step.Version.Name(), Rebase: step.Rebase, Blockers: step.Blockers().Sorted(), Unchecked: step.Findings.Count(report.Unknown) > 0}
		if step.Release != nil {
			hop.Release = step.Release.Name
			row.Path = append(row.Path, hop.Release)
		}
		row.Hops = append(row.Hops, hop)
		all = append(all, step.Findings...)
	}
	if len(steps) == 0 && row.State == Stalled {
		all = slices.DeleteFunc(check.One(start.Outcome), func(f report.Finding) bool { return f.Rule != report.TKRDataMissing })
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

func nodesOf(start upgradepath.Start, c *cluster.Cluster) *int64 {
	var total int64
	for _, group := range c.Groups() {
		count := start.State.NodeCount(start.Live, group)
		if count == nil {
			return nil
		}
		total += *count
	}
	return &total
}

func stateOf(start upgradepath.Start) (State, string) {
	switch {
	case start.Live == nil && start.State.CoversClusters(start.Declared.GetNamespace()):
		return New, ""
	case start.Live == nil:
		return Unknown, start.State.Lacks("Cluster")
	case start.HasTKC():
		return TKC, ""
	}
	if cause := start.State.Stall(start.Live); cause != "" {
		return Stalled, cause
	}
	switch behind, known := start.State.Upgrading(start.Live); {
	case len(behind) > 0:
		return Upgrading, strings.Join(behind, "; ")
	case start.IsPending():
		return Upgrading, "Git has " + start.To.Version.Name() + ", which is not synced"
	case !known:
		return Unknown, start.State.Lacks("MachineDeployment") + " or the control plane"
	}
	return Idle, ""
}
