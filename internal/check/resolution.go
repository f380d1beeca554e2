package check

import (
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

func (s *subject) checkResolution() {
	after, catalog := s.declared, s.state.Catalog()
	if s.prediction != nil {
		after = s.prediction.Applied
	}
	query, known := after.Query(s.state.Class(s.after()), s.live)
	var resolution *release.Resolution
	blamed := map[int]bool{}
	switch {
	case s.state == nil:
	case !catalog.HasReleases():
		s.notChecked("the release and images", s.state.Lacks("KubernetesRelease"))
	case after.Paused():
		s.add(report.Unknown, report.NotChecked, nil, "the Supervisor resolves no release for a paused Cluster", "check again without the pause")
	default:
		var denials []release.Denial
		resolution, denials = catalog.Resolve(query)
		releaseKnown := len(denials) > 0 && denials[0].Group < 0
		if cause := s.resolutionDoubt(known); cause != "" && !releaseKnown {
			s.notChecked("the images", cause)
			resolution, denials = nil, nil
		}
		for _, denial := range denials {
			blamed[denial.Group] = true
			path, cause := after.Locate(denial)
			s.add(report.Error, denial.Reason.Rule(), path, cause, denial.Fix)
		}
	}
	if resolution != nil {
		s.resolved = &Resolved{Release: resolution.Release.Name, Version: string(resolution.Release.Kubernetes), Images: map[string]string{}}
	}
	for i, group := range after.Groups() {
		if resolution != nil {
			s.resolved.Images[group.Name] = resolution.Images[i].Name
		}
		if !blamed[i] {
			s.checkOverride(group, query, i, resolution)
			s.checkNextRelease(group, query.Groups[i].Selector, resolution)
		}
	}
}

func (s *subject) resolutionDoubt(selectorsKnown bool) string {
	switch {
	case !s.state.Catalog().HasImages():
		return s.state.Lacks("OSImage")
	case !selectorsKnown:
		return "the snapshot lacks the class " + s.declared.Class().Name + ", which gives the default OS selector"
	}
	return ""
}

// checkOverride finds a pool that the resolver skips, because its selector matches the
// control plane's image, while its override still names another.
func (s *subject) checkOverride(group cluster.Group, query release.Query, index int, resolution *release.Resolution) {
	selector, current, controlPlane := query.Groups[index].Selector, query.Groups[index].Current, query.Groups[0].Current
	if index == 0 || current == nil || controlPlane == nil || s.after().Version() != s.live.Version() {
		return
	}
	stale := selector.Contradicts(current.Labels) && !selector.Contradicts(controlPlane.Labels) && len(selector.Pins()) == 0
	if resolution != nil {
		stale = resolution.Images[index].Name == current.Name && selector.Contradicts(resolution.Images[index].Labels)
	}
	if stale {
		s.add(report.Error, report.TKRDataOverride, group.SelectorPath(),
			fmt.Sprintf("%s selects %s, but its TKR_DATA override keeps it on %s (%s) until the next upgrade", group.Title(), selector, current.Name, current.OS()),
			"remove the pool's TKR_DATA override from the live Cluster, which replaces its nodes, or select the OS that it runs")
	}
}

func (s *subject) checkNextRelease(group cluster.Group, selector release.Selector, resolution *release.Resolution) {
	path := group.SelectorPath()
	if pins := selector.Pins(); len(pins) > 0 {
		if group.KeepsImage() {
			return
		}
		fix := "run `vks-cmp fix` with a snapshot, or annotate the group " + cluster.AnnotationKeepImage + `: "true" to keep the pin`
		if image := s.state.Catalog().Image(pins[0]); image != nil && len(pins) == 1 {
			fix = "run `vks-cmp fix` with a snapshot to select " + image.Family().String()
		}
		s.add(report.Warning, report.PinBlocksUpgrade, path,
			fmt.Sprintf("%s is pinned by %s; no other release has that image, so the next upgrade is denied", group.Title(), selector), fix)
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
	if next := s.state.Catalog().Next(resolution.Release); next != nil {
		if _, denial := s.state.Catalog().Pick(next, selector); denial != nil {
			s.add(report.Warning, report.SelectorBlocksUpgrade, path, fmt.Sprintf("%s resolves today, but the next upgrade is denied: %s", group.Title(), denial.Cause), denial.Fix)
		}
	}
}

// resolvedOf reads the Supervisor's own answer. Classes without TKR_DATA do not show
// their images; those are then the predicted ones, if the release is.
func resolvedOf(admitted *cluster.Cluster, predicted *Resolved) *Resolved {
	resolved := &Resolved{Release: admitted.RecordedRelease(), Version: string(admitted.Version()), Images: map[string]string{}}
	if resolved.Release == "" {
		return nil
	}
	for _, group := range admitted.Groups() {
		if image := group.RecordedImage(admitted.Version()); image != nil {
			resolved.Images[group.Name] = image.Name
		} else if predicted != nil && predicted.Release == resolved.Release {
			resolved.Images[group.Name] = predicted.Images[group.Name]
		}
	}
	return resolved
}
