package status

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (r Request) row(ctx context.Context, site predict.Fleet, planner upgradepath.Planner, others upgradepath.Libraries) (Cluster, error) {
	current := cmp.Or(planner.Live(), planner.Declared())
	row := Cluster{
		Supervisor: cmp.Or(planner.Delivery().Server(), site.Supervisor), Namespace: current.GetNamespace(), Name: current.GetName(),
		Class: current.Class().Name, Release: planner.Current().Name(), Nodes: nodesOf(planner, current),
		Next: Next{nameOf(planner.Next(upgradepath.Patch)), nameOf(planner.Next(upgradepath.Minor))}, Path: []string{}, Hops: []Hop{},
	}
	isInGit := planner.Delivery().Source != ""
	if isInGit {
		row.File, _ = planner.Declared().Place(nil)
		row.NeedsNewAPI = !planner.Declared().IsV1Beta2() && servesV1Beta2(planner.Outcome)
	}
	if d := planner.Delivery(); d.App != nil {
		row.Application, row.Sync = d.App.GetName(), d.SyncStatus
	}
	row.Groups = groupsOf(planner.Outcome, current)
	if missing := planner.MissingPatch(others); missing != nil {
		row.MissingPatch = missing.Name
	}
	now := standing.Of(planner.Outcome)
	row.isStuck = now.State == standing.Upgrading && now.Cause != ""
	row.State, row.Detail, row.Stage = now.State, now.Detail, r.Project.Stages.NameOf(planner.Applied().AllLabels())
	row.stageIndex = r.Project.Stages.Index(planner.Applied().AllLabels())
	isUnderWay := row.State == standing.Upgrading || row.State == standing.Stalled
	if now.Total > 0 && isUnderWay {
		row.Progress = &Progress{now.Updated, now.Total}
	}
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
		step.Findings = r.Project.Accept.Filter(step.Findings)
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
	if len(steps) == 0 && row.State == standing.Stalled {
		all = slices.DeleteFunc(rules.Cluster(planner.Outcome), func(f report.Finding) bool { return f.Rule != report.TKRDataMissing })
	}
	row.Blockers, row.Unknowns = all.Of(report.Error).Sorted(), all.Of(report.Unknown).Sorted()
	isIgnoredConfiguration := func(finding report.Finding) bool { return finding.Rule == report.AddonConfigIgnored }
	row.Warnings = slices.DeleteFunc(all, func(finding report.Finding) bool { return !isIgnoredConfiguration(finding) }).Sorted()
	return row, err
}

// servesV1Beta2 goes by the release of VKS where the state lacks the schema.
func servesV1Beta2(o *predict.Outcome) bool {
	if served := o.State().ServedVersions(); len(served) > 0 {
		return slices.Contains(served, "v1beta2")
	}
	const firstWithIt = "v3.5.0"
	isLiveInIt := o.Live() != nil && o.Live().IsV1Beta2()
	return isLiveInIt || o.State().ServiceVersion().Compare(firstWithIt) >= 0
}

func groupsOf(o *predict.Outcome, current *cluster.Cluster) (groups []Group) {
	for _, group := range current.Groups() {
		one := Group{Name: group.Name}
		if image := cmp.Or(o.From().Image(group), o.RunningImage(group)); image != nil {
			one.OS = image.OS()
		}
		groups = append(groups, one)
	}
	return groups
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
