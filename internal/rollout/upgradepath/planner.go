// Package upgradepath finds a Cluster's way to a newer release, one minor version at a time,
// and judges each step as check would once it is written.
package upgradepath

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Step is one upgrade.
type Step struct {
	// Version is what the step goes to. Release is nil where the Supervisor offers none of it.
	Version release.Version
	Release *release.Release
	// Outcome is that of syncing the step. It is nil without a Release.
	Outcome *predict.Outcome
	// Rebase is the class to which the Supervisor moves the Cluster, or "".
	Rebase string
	// Findings are check's. Its errors block the step.
	Findings report.Findings
	// Write makes the step in a manifest of the Cluster. It is nil where Git has the step already.
	Write func(*cluster.Cluster)
	// StaysAnnotated is set where the step needs skip-auto-cc-rebase gone from the live Cluster, and no sync removes it.
	StaysAnnotated bool
}

// Blockers are the errors.
func (s Step) Blockers() report.Findings { return s.Findings.Of(report.Error) }

// Planner is a Cluster as it stands.
type Planner struct {
	*predict.Outcome
	// Rebase removes skip-auto-cc-rebase.
	Rebase bool
	// Settings are the errors of its Application.
	Settings report.Findings
}

// Planners has one for each of the fleet's outcomes.
func Planners(fleet predict.Fleet) (planners []Planner) {
	for i, settings := range rules.SettingErrors(fleet) {
		planners = append(planners, Planner{Outcome: fleet.Outcomes[i], Settings: settings})
	}
	return planners
}

// Current is the release that the live Cluster has, or else the one that Git means.
func (s Planner) Current() release.Version {
	if s.Live() != nil {
		return s.From().Version
	}
	return s.To().Version
}

// HasTKC reports whether the Cluster still belongs to a TanzuKubernetesCluster.
func (s Planner) HasTKC() bool { return s.Live() != nil && s.State().HasTKC(s.Live()) }

// position is where a Cluster stands between two steps.
type position struct {
	declared *cluster.Cluster
	version  release.Version
	// images are those that the groups run, by path. One that is not known is nil.
	images map[string]*release.Image
}

func (s Planner) position() position {
	at := position{s.Declared(), s.Current(), map[string]*release.Image{}}
	for _, group := range s.Declared().Groups() {
		at.images[group.Path.String()] = s.RunningImage(group)
	}
	return at
}

// Next is the release that one step toward the target takes, or nil.
func (s Planner) Next(to Target) *release.Release {
	at := s.position()
	return s.choose(at, to.from(at.version))
}

// Steps lists at most limit steps toward the target. There is none for a Cluster that is there already.
func (s Planner) Steps(ctx context.Context, to Target, limit int) (steps []Step, err error) {
	at := s.position()
	goal := to.from(at.version)
	if !s.State().Catalog().HasReleases() || at.version.Minor() < 0 {
		step := Step{Version: goal}
		step.Findings.Add(
			report.Unknown,
			report.NotChecked,
			s.Declared().Object,
			nil,
			"no upgrade can be chosen: "+s.State().Lacks("KubernetesRelease"),
			"give --live, or --snapshot with a file from `vks-cmp snapshot`",
		)
		return []Step{step}, nil
	}
	if s.AwaitsRelease() {
		steps = append(
			steps,
			s.checkStep(Step{Version: s.To().Version, Release: s.State().Catalog().Release(string(s.To().Version))}, s.Outcome),
		)
		at = at.after(s.Outcome)
	}
	for len(steps) < limit && at.version.Minor() <= goal.Minor() {
		version := goal
		if goal.Minor() > at.version.Minor()+1 {
			version = release.OfMinor(at.version.Minor() + 1)
		}
		chosen := s.choose(at, version)
		if chosen == nil {
			return append(steps, s.deadEnd(at, version, to)...), nil
		}
		step, err := s.stepTo(ctx, at, chosen, len(steps) == 0)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(steps, func(earlier Step) bool { return earlier.Rebase == step.Rebase }) {
			step.Rebase = ""
		}
		steps = append(steps, step)
		if version == goal {
			break
		}
		at = at.after(step.Outcome)
		at.version = chosen.Version
	}
	return steps, nil
}

func (p position) after(o *predict.Outcome) position {
	next := position{o.Declared(), o.To().Version, maps.Clone(p.images)}
	for _, group := range o.Declared().Groups() {
		key := group.Path.String()
		next.images[key] = cmp.Or(o.To().Image(group), p.images[key])
	}
	return next
}

// deadEnd is the step to a version that is not on offer. There is none where the Cluster is as far as the target asks.
func (s Planner) deadEnd(at position, version release.Version, to Target) []Step {
	isThere := at.version.HasPrefix(version) || at.version.Compare(version) > 0
	isOnNewestMinor := to == Minor && s.State().Catalog().Newest().Minor() <= at.version.Minor()
	if isThere || isOnNewestMinor {
		return nil
	}
	step := Step{Version: version}
	step.Findings.Add(report.Error, report.ReleaseNotFound, s.Declared().Object, cluster.VersionPath,
		fmt.Sprintf("the Supervisor offers no usable release of %s", version), "add one to its content library, or upgrade VKS")
	return []Step{step}
}

// choose takes the newest release of a version that has each group's OS, or else the newest.
func (s Planner) choose(at position, version release.Version) *release.Release {
	offered := slices.DeleteFunc(s.State().Catalog().Offered(version, s.Query().Releases), func(r *release.Release) bool {
		return r.Version.Compare(at.version) <= 0 || r.Version.HasPrefix(at.version)
	})
	for _, r := range offered {
		if !slices.ContainsFunc(at.declared.Groups(), func(group cluster.Group) bool {
			selector, _ := s.selectorIn(r, at, group)
			return len(r.Select(selector)) != 1 || s.losesOS(r, at, group)
		}) {
			return r
		}
	}
	if len(offered) == 0 {
		return nil
	}
	return offered[0]
}
