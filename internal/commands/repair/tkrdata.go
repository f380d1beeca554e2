package repair

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Choices settle what the snapshot leaves ambiguous.
type Choices struct {
	// Release is the old release's name or version, or "".
	Release string
	// Images maps a node group to the image that it runs.
	Images map[string]string
}

// source is a release, and an image of it.
type source struct {
	release *release.Release
	image   *release.Image
}

type rebuilder struct {
	Choices
	state *snapshot.Snapshot
	live  *cluster.Cluster
}

// TKRData adds each entry that a node group needs and lacks. It never guesses an image.
func TKRData(state *snapshot.Snapshot, live *cluster.Cluster, choices Choices) (*Patch, error) {
	r := rebuilder{choices, state, live}
	if err := r.checkChoices(); err != nil {
		return nil, err
	}
	missing, known := state.MissingEntries(live, live)
	if !known && len(missing) == 0 {
		return nil, live.Errorf(
			nil,
			"the versions that its nodes run are not known: %s or the control plane; use --live",
			state.Lacks("MachineDeployment"),
		)
	}
	sources := make([]source, len(missing))
	faults := make([]error, len(missing))
	for i, entry := range missing {
		sources[i], faults[i] = r.identify(entry)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	patch := newPatch(live)
	// The Cluster's own entries come first, so that a new override can copy them all.
	for i, entry := range missing {
		if path := entry.Group.VariablePath(cluster.TKRData); path.Within(cluster.Variables) &&
			!patch.Result.Has(path.Field(string(entry.Version))) {
			patch.add(path.Field(string(entry.Version)), sources[i].release.Entry(sources[i].image))
		}
	}
	for i, entry := range missing {
		patch.restore(entry, sources[i], missing, sources)
		patch.Steps = append(patch.Steps, fmt.Sprintf("%s gets the entry for %s: release %s, image %s (%s)",
			entry.Group.Title(), entry.Version, sources[i].release.Name, sources[i].image.Name, sources[i].image.OS()))
	}
	return patch.guarded()
}

// restore gives a group its entry, in an override where the Cluster's names another image.
func (p *Patch) restore(entry snapshot.MissingEntry, from source, missing []snapshot.MissingEntry, sources []source) {
	group, _ := p.Result.Counterpart(entry.Group)
	path := group.VariablePath(cluster.TKRData)
	switch recorded := group.RecordedImage(entry.Version); {
	case recorded == nil:
		p.add(path.Field(string(entry.Version)), from.release.Entry(from.image))
	case recorded.Name != from.image.Name:
		// An override replaces the whole variable.
		data := manifest.New(manifest.CopyValue(p.Result.Get(path)), "")
		for i, other := range missing {
			if slices.Equal(other.Group.Path, group.Path) {
				data.Set(manifest.At(string(other.Version)), sources[i].release.Entry(sources[i].image))
			}
		}
		p.add(group.Overrides().Named(cluster.TKRData).Field("value"), data.Object)
	}
}

func (r rebuilder) checkChoices() error {
	if r.Release != "" && r.state.Catalog().Release(r.Release) == nil {
		return fmt.Errorf("--release: the Supervisor has no release %s", r.Release)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Images)) {
		if !slices.ContainsFunc(r.live.Groups(), func(g cluster.Group) bool { return g.Name == name }) {
			return fmt.Errorf("--image: %s has no node group %q; the control plane is %s", r.live.Title(), name, cluster.ControlPlane)
		}
	}
	return nil
}

// identify finds the one release and image that the group runs at the entry's version.
func (r rebuilder) identify(entry snapshot.MissingEntry) (source, error) {
	var all []source
	for _, candidate := range r.releasesOf(entry.Version) {
		for _, image := range candidate.Images {
			all = append(all, source{candidate, image})
		}
	}
	if len(all) == 0 {
		return source{}, r.live.Errorf(
			nil,
			"%s needs an entry for %s, and the snapshot has no such release with images; publish it in the content library again",
			entry.Group.Title(),
			entry.Version,
		)
	}
	evidence, fits := r.evidence(entry)
	fitting := slices.DeleteFunc(slices.Clone(all), func(s source) bool { return !fits(s.image) })
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	cause := fmt.Sprintf("%s fits %d images", evidence, len(fitting))
	if len(fitting) == 0 {
		cause, fitting = evidence+" fits no image", all
	}
	var choices strings.Builder
	for _, s := range fitting {
		flags := report.Command("--release", s.release.Name, "--image", entry.Group.Name+"="+s.image.Name)
		fmt.Fprintf(&choices, "\n  %s   # %s", flags, s.image.OS())
	}
	return source{}, r.live.Errorf(
		nil,
		"cannot tell which image %s runs at %s: %s. Look at its machines, and choose:%s",
		entry.Group.Title(),
		entry.Version,
		cause,
		&choices,
	)
}

// releasesOf lists the releases that a running version may come from, deactivated ones too.
func (r rebuilder) releasesOf(version release.Version) []*release.Release {
	named := []string{r.Release}
	if version == r.live.Version() {
		named = []string{r.live.RecordedRelease(), r.Release}
	}
	for _, image := range r.live.RecordedImages() {
		named = append(named, image.Labels[release.LabelRelease])
	}
	for _, name := range named {
		if known := r.state.Catalog().Release(name); known != nil && known.Kubernetes == version {
			return []*release.Release{known}
		}
	}
	return slices.DeleteFunc(
		r.state.Catalog().Matching(version),
		func(other *release.Release) bool { return other.Kubernetes != version },
	)
}

// evidence returns the best sign of the group's image, in words and as a test.
func (r rebuilder) evidence(entry snapshot.MissingEntry) (string, func(*release.Image) bool) {
	name, chosen := r.Images[entry.Group.Name]
	concernsThisVersion := entry.Version != r.live.Version() || !r.runsOlder(entry.Group)
	if chosen && concernsThisVersion {
		return "--image " + name, func(image *release.Image) bool { return image.IsCalled(name) }
	}
	if nodes, _ := r.state.Nodes(r.live, entry.Group); nodes.Template == entry.Version && nodes.Image != "" &&
		nodes.Image != "<no value>" {
		return "its machine template's " + nodes.Image, func(image *release.Image) bool { return image.IsCalled(nodes.Image) }
	}
	selector, known := entry.Group.Selector(r.state.Class(r.live))
	if !known {
		return "the selector of a class that the snapshot lacks", func(*release.Image) bool { return true }
	}
	return fmt.Sprintf("its selector %q", selector), func(image *release.Image) bool { return selector.Matches(image.Labels) }
}

func (r rebuilder) runsOlder(group cluster.Group) bool {
	versions, _ := r.state.Running(r.live, group)
	return len(versions) > 0 && versions[0] != r.live.Version()
}
