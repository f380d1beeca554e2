package predict

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// resolved is the release and the images on both sides of a sync.
type resolved struct {
	from, to   Release
	query      release.Query
	resolution *release.Resolution
	denials    []release.Denial
	doubt      string
	lostEntry  bool
}

// From is the release before the sync.
func (r resolved) From() Release { return r.from }

// To is the release after the sync.
func (r resolved) To() Release { return r.to }

// Query is what the Supervisor's resolver is asked.
func (r resolved) Query() release.Query { return r.query }

// Resolution is the resolver's answer as the catalog tells it. It is nil for Denials and for a Doubt.
func (r resolved) Resolution() *release.Resolution { return r.resolution }

// Denials say why the resolver refuses the Cluster.
func (r resolved) Denials() []release.Denial { return r.denials }

// Doubt says what the snapshot lacks to tell the resolver's answer, or is "".
func (r resolved) Doubt() string { return r.doubt }

// LostEntry reports whether the running version leaves TKR_DATA, so that the release is resolved anew.
func (r resolved) LostEntry() bool { return r.lostEntry }

// Release is what is known of the release that a Cluster runs.
type Release struct {
	// Version is the release's, or as much of it as the Cluster spells.
	Version release.Version
	images  map[string]*release.Image
}

// Image is nil where it is not known.
func (r Release) Image(group cluster.Group) *release.Image { return r.images[group.Path.String()] }

// VersionMoves reports whether the Cluster goes to another Kubernetes version.
func (r resolved) VersionMoves() bool {
	from, to := r.from.Version.Kubernetes(), r.to.Version.Kubernetes()
	bothWhole := !r.from.Version.IsShort() && !r.to.Version.IsShort()
	areUnrelated := !from.HasPrefix(to) && !to.HasPrefix(from)
	differInBuild := bothWhole && from != to
	return areUnrelated || differInBuild
}

// resolve fills in Resolved, and returns the version that the Supervisor stores.
func (o *Outcome) resolve() release.Version {
	current := o.before
	if o.beforeIsManifest {
		current = o.assumedLive()
	}
	if current != nil {
		o.from = o.recorded(current)
	}
	o.ask(o.applied, o.seenByResolver(current))
	requested := o.applied.Version()
	stays := current != nil && o.from.Version.HasPrefix(requested)
	staysOnUnlisted := stays && o.state.Catalog().Release(string(o.from.Version)) == nil
	switch {
	case o.resolution != nil && !staysOnUnlisted:
		o.to = Release{o.resolution.Release.Version, map[string]*release.Image{}}
		for i, group := range o.applied.Groups() {
			o.to.images[group.Path.String()] = o.resolution.Images[i]
		}
		return o.resolution.Release.Kubernetes
	case stays:
		o.to.Version = o.from.Version
		return current.Version()
	}
	o.to.Version = requested
	return requested.Kubernetes()
}

// seenByResolver has the live release, and TKR_DATA as the apply leaves it. It is nil where the release is resolved anew.
func (o *Outcome) seenByResolver(current *cluster.Cluster) *cluster.Cluster {
	if current == nil || o.beforeIsManifest {
		return current
	}
	running := current.Version()
	o.lostEntry = current.Groups()[0].RecordedImage(running) != nil && o.applied.Groups()[0].RecordedImage(running) == nil
	if o.lostEntry {
		return nil
	}
	seen := o.applied.Copy()
	seen.Set(cluster.VersionPath, string(running))
	seen.Set(cluster.ReleasePath, current.RecordedRelease())
	return seen
}

// ask puts target to the catalog, as an update of live if that is not nil.
func (o *Outcome) ask(target, live *cluster.Cluster) {
	catalog := o.state.Catalog()
	var selectorsKnown bool
	o.query, selectorsKnown = target.Query(o.class, live)
	switch {
	case !catalog.HasReleases():
		o.doubt = o.state.Lacks("KubernetesRelease")
		return
	case !catalog.HasImages():
		o.doubt = o.state.Lacks("OSImage")
	case !selectorsKnown:
		o.doubt = "the snapshot lacks the class " + target.Class().Name + ", which gives the default OS selector"
	}
	resolution, denials := catalog.Resolve(o.query)
	// The version can be refused whatever the images are.
	refusesVersion := len(denials) > 0 && denials[0].Group < 0
	if o.doubt == "" || refusesVersion {
		o.resolution, o.denials, o.doubt = resolution, denials, ""
	}
}

// recorded reads the release of a Cluster that the Supervisor has stored. Classes without
// TKR_DATA do not show their images; those are the catalog's.
func (o *Outcome) recorded(stored *cluster.Cluster) Release {
	again := Outcome{state: o.state, class: o.class}
	again.ask(stored, stored)
	found := Release{release.ParseVersion(cmp.Or(stored.RecordedRelease(), string(stored.Version()))), map[string]*release.Image{}}
	for i, group := range stored.Groups() {
		image := group.RecordedImage(stored.Version())
		if image == nil && again.resolution != nil && again.resolution.Release.Name == stored.RecordedRelease() {
			image = again.resolution.Images[i]
		}
		found.images[group.Path.String()] = image
	}
	return found
}

// assumedLive is the base revision's Cluster as the Supervisor would hold it: with the live
// release if that fits, else with the one release that its version can mean.
func (o *Outcome) assumedLive() *cluster.Cluster {
	assumed := o.before.Copy()
	if o.live != nil && o.live.RecordedRelease() != "" &&
		release.ParseVersion(o.live.RecordedRelease()).HasPrefix(assumed.Version()) {
		assumed.Set(cluster.ReleasePath, o.live.RecordedRelease())
		assumed.Set(cluster.VersionPath, string(o.live.Version()))
	} else if matching := o.state.Catalog().Matching(assumed.Version()); len(matching) == 1 {
		assumed.Set(cluster.ReleasePath, matching[0].Name)
	}
	return assumed
}

// SharesMovingImage reports a pool that the resolver may skip while it rewrites the TKR_DATA entry that the pool reads.
func (o *Outcome) SharesMovingImage(pool cluster.Group) bool {
	if o.before == nil || pool.IsControlPlane() || o.dryRun.Admitted ||
		o.before.Generation(o.state.Class(o.before)) != cluster.Legacy {
		return false
	}
	controlPlane := o.before.Groups()[0]
	before, after, own := o.from.Image(controlPlane), o.to.Image(controlPlane), o.from.Image(pool)
	return before != nil && after != nil && own != nil && before.Name != after.Name && own.Name == before.Name
}
