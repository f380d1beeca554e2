package upgradepath

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

var skipRebase = cluster.Annotations.Field(cluster.AnnotationSkipRebase)

// selectorIn is the selector that a group needs in a release, and whether that is another than it has.
func (s Planner) selectorIn(r *release.Release, at position, group cluster.Group) (selector release.Selector, differs bool) {
	own, known := group.Selector(s.Class())
	running := at.images[group.Path.String()]

	keepsPin := group.KeepsImage() && len(own.Pins()) > 0
	if !known || running == nil || keepsPin {
		return own, false
	}
	kept, _ := r.Keeping(own, running)
	return kept, !kept.Same(own)
}

// losesOS reports whether the group's selector would give it another OS than it runs.
func (s Planner) losesOS(r *release.Release, at position, group cluster.Group) bool {
	selector, _ := s.selectorIn(r, at, group)
	running, matches := at.images[group.Path.String()], r.Select(selector)
	return running != nil && running.OS() != "" && len(matches) == 1 && !matches[0].SameOS(running)
}

// writer makes a step in any manifest of the Cluster: as it is applied, or as it is written.
func (s Planner) writer(at position, r *release.Release) func(*cluster.Cluster) {
	isAmbiguous := func(version release.Version) bool {
		offered := s.State().Catalog().Offered(version, s.Query().Releases)
		return at.version.HasPrefix(version) || len(offered) == 0 || offered[0] != r
	}
	return func(c *cluster.Cluster) {
		c.Set(cluster.VersionPath, r.Spell(c.Text(cluster.VersionPath), isAmbiguous))
		for _, group := range c.Groups() {
			if selector, differs := s.selectorIn(r, at, group); differs {
				c.Set(group.SelectorPath(), selector.String())
			}
		}
		if s.Rebase {
			c.Prune(skipRebase)
		}
	}
}

// stepTo judges the first step on the live Cluster, and a later one on the step before it.
func (s Planner) stepTo(ctx context.Context, at position, r *release.Release, isFirst bool) (step Step, err error) {
	step = Step{Version: r.Version, Release: r, Write: s.writer(at, r)}
	wanted := at.declared.Copy()
	step.Write(wanted)
	var o *predict.Outcome
	if isFirst {
		o, err = s.WithManifest(ctx, wanted)
	} else {
		o, err = s.NextStep(ctx, at.declared, wanted)
	}
	if err == nil && s.Rebase && s.Live() != nil && o.SkipsRebase() {
		step.StaysAnnotated = true
		o, err = s.WithLiveFieldRemoved(ctx, skipRebase, wanted)
	}
	if err != nil {
		return Step{}, err
	}
	if isFirst {
		step = s.checkStep(step, o)
	} else {
		step.Outcome, step.Rebase, step.Findings = o, rebaseOf(o), rules.Admission([]*predict.Outcome{o})
	}
	for _, group := range at.declared.Groups() {
		if s.losesOS(r, at, group) {
			step.Findings.Add(report.Error, report.OSChanges, wanted.Object, group.SelectorPath(),
				fmt.Sprintf("%s runs %s, and %s would give it another OS", group.Title(), at.images[group.Path.String()].OS(), r.Name),
				"move it to an OS that both releases have, or raise the version by hand")
		}
	}
	return step, nil
}

// checkStep completes the step that the next sync would make.
func (s Planner) checkStep(step Step, o *predict.Outcome) Step {
	step.Outcome, step.Rebase, step.Findings = o, rebaseOf(o), slices.Concat(rules.Cluster(o), s.Settings)
	if s.HasTKC() {
		step.Findings = append(step.Findings, NotRetired(o.State(), o.Declared().Object)...)
	}
	return step
}

// NotRetired is the blocker of a Cluster or a TanzuKubernetesCluster before its retirement.
func NotRetired(state *snapshot.Snapshot, o *manifest.Object) (findings report.Findings) {
	findings.Add(report.Error, report.NotRetired, o, nil, "the TanzuKubernetesCluster is not retired, and decides the version",
		"retire it; `"+state.Command("adopt", o, "--live")+"` prints the steps")
	return findings
}

func rebaseOf(o *predict.Outcome) string {
	if class := o.NewerClass(); class != nil && !o.SkipsRebase() {
		return class.GetName()
	}
	return ""
}
