package rules

import (
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (s clusterCheck) checkResolution() {
	resolution, blamed := s.Resolution(), map[int]bool{}
	switch {
	case s.IsTKC() && s.Applied().Version() == "" && s.IsNew():
		s.add(report.Error, report.FieldInvalid, cluster.Topology, "it names no release", "set topology.controlPlane.tkr.reference.name")
	case s.State() == nil:
	case !s.State().Catalog().HasReleases():
		s.notChecked("the release and images", s.Doubt())
	case s.Applied().Paused():
		resolution = nil
		s.add(
			report.Unknown,
			report.NotChecked,
			nil,
			"the Supervisor resolves no release for a paused Cluster",
			"check again without the pause",
		)
	case s.Doubt() != "":
		s.notChecked("the images", s.Doubt())
	default:
		for _, denial := range s.Denials() {
			blamed[denial.Group] = true
			if _, lacksClass := s.lacksWorkerClass(s.Applied().Groups()[max(denial.Group, 0)]); lacksClass {
				continue
			}
			path, cause := s.Applied().Locate(denial)
			s.add(report.Error, denial.Reason.Rule(), path, cause, denial.Fix)
		}
	}
	for i, group := range s.Applied().Groups() {
		if !blamed[i] && !s.IsTKC() {
			s.checkOverride(group, i, resolution)
			s.checkNextRelease(group, s.Query().Groups[i].Selector, resolution)
		}
	}
}

// checkOverride finds a pool that the resolver skips, because its selector matches the
// control plane's image, while its override still names another.
func (s clusterCheck) checkOverride(group cluster.Group, index int, resolution *release.Resolution) {
	selector, current, controlPlane := s.Query().Groups[index].Selector, s.Query().Groups[index].Current, s.Query().Groups[0].Current
	if index == 0 || current == nil || controlPlane == nil || s.VersionMoves() {
		return
	}
	stale := selector.Contradicts(current.Labels) && !selector.Contradicts(controlPlane.Labels) && len(selector.Pins()) == 0
	if resolution != nil {
		stale = resolution.Images[index].Name == current.Name && selector.Contradicts(resolution.Images[index].Labels)
	}
	if stale {
		s.add(
			report.Error,
			report.TKRDataOverride,
			group.SelectorPath(),
			fmt.Sprintf(
				"%s selects %s, but its TKR_DATA override keeps it on %s (%s) until the next upgrade",
				group.Title(),
				selector,
				current.Name,
				current.OS(),
			),
			"remove the pool's TKR_DATA override from the live Cluster, which replaces its nodes, or select the OS that it runs",
		)
	}
}

func (s clusterCheck) checkNextRelease(group cluster.Group, selector release.Selector, resolution *release.Resolution) {
	path := group.SelectorPath()
	if pins := selector.Pins(); len(pins) > 0 {
		if group.KeepsImage() {
			return
		}
		fix := "run `vks-cmp fix --write`, or annotate the group " + cluster.AnnotationKeepImage + `: "true" to keep the pin`
		if image := s.State().Catalog().Image(pins[0]); image != nil && len(pins) == 1 {
			fix = "run `vks-cmp fix --write` to select " + image.Family().String()
		}
		s.add(
			report.Warning,
			report.PinBlocksUpgrade,
			path,
			fmt.Sprintf(
				"%s is pinned by %s; no other release has that image, so the next upgrade is denied",
				group.Title(),
				selector,
			),
			fix,
		)
		return
	}
	if term := selector.ReleaseTerm(); term != "" {
		s.add(report.Warning, report.SelectorBlocksUpgrade, path,
			fmt.Sprintf("%s selects %s, which no image of another version matches", group.Title(), term), "remove that term")
		return
	}
	if resolution == nil {
		return
	}
	if next := s.State().Catalog().Next(resolution.Release); next != nil {
		if _, denial := s.State().Catalog().Pick(next, selector); denial != nil {
			s.add(
				report.Warning,
				report.SelectorBlocksUpgrade,
				path,
				fmt.Sprintf("%s resolves today, but the next upgrade is denied: %s", group.Title(), denial.Cause),
				denial.Fix,
			)
		}
	}
}
