package predict

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Resolved is the release and the images on both sides of a sync.
type Resolved struct {
	From, To Release
	// Query is what the Supervisor's resolver is asked.
	Query release.Query
	// Resolution is its answer as the catalog tells it. It is nil for Denials and for a Doubt.
	Resolution *release.Resolution
	Denials    []release.Denial
	// Doubt says what the snapshot lacks to tell the answer, or is "".
	Doubt string
	// LostEntry is set where the running version leaves TKR_DATA, so that the release is resolved anew.
	LostEntry bool
}

// Release is what is known of the release that a Cluster runs.
type Release struct {
	// Version is the release's, or as much of it as the Cluster spells.
	Version release.Version
	images  map[string]*release.Image
}

// Image is nil where it is not known.
func (r Release) Image(group cluster.Group) *release.Image { return r.images[group.Path.String()] }

// VersionMoves reports whether the Cluster goes to another Kubernetes version.
func (r Resolved) VersionMoves() bool {
	from, to := r.From.Version.Kubernetes(), r.To.Version.Kubernetes()
	bothWhole := !r.From.Version.IsShort() && !r.To.Version.IsShort()
	return !from.HasPrefix(to) && !to.HasPrefix(from) || bothWhole && from != to
}

// resolve fills in Resolved, and returns the version that the Supervisor stores.
func (o *Outcome) resolve() release.Version {
	current := o.Before
	if o.FromGit {
		current = o.assumedLive()
	}
	if current != nil {
		o.From = o.recorded(current)
	}
	o.ask(o.Applied, o.seenByResolver(current))
	requested := o.Applied.Version()
	stays := current != nil && o.From.Version.HasPrefix(requested)
	switch {
	case o.Resolution != nil && (!stays || o.State.Catalog().Release(string(o.From.Version)) != nil):
		o.To = Release{o.Resolution.Release.Version, map[string]*release.Image{}}
		for i, group := range o.Applied.Groups() {
			o.To.images[group.Path.String()] = o.Resolution.Images[i]
		}
		return o.Resolution.Release.Kubernetes
	case stays:
		o.To.Version = o.From.Version
		return current.Version()
	}
	o.To.Version = requested
	return requested.Kubernetes()
}

// seenByResolver has the live release, and TKR_DATA as the apply leaves it. It is nil where the release is resolved anew.
func (o *Outcome) seenByResolver(current *cluster.Cluster) *cluster.Cluster {
	if current == nil || o.FromGit {
		return current
	}
	running := current.Version()
	o.LostEntry = current.Groups()[0].RecordedImage(running) != nil && o.Applied.Groups()[0].RecordedImage(running) == nil
	if o.LostEntry {
		return nil
	}
	seen := o.Applied.Copy()
	seen.Set(cluster.VersionPath, string(running))
	seen.Set(cluster.ReleasePath, current.RecordedRelease())
	return seen
}

// ask puts target to the catalog, as an update of live if that is not nil.
func (o *Outcome) ask(target, live *cluster.Cluster) {
	catalog := o.State.Catalog()
	var selectorsKnown bool
	o.Query, selectorsKnown = target.Query(o.Class, live)
	switch {
	case !catalog.HasReleases():
		o.Doubt = o.State.Lacks("KubernetesRelease")
		return
	case !catalog.HasImages():
		o.Doubt = o.State.Lacks("OSImage")
	case !selectorsKnown:
		o.Doubt = "the snapshot lacks the class " + target.Class().Name + ", which gives the default OS selector"
	}
	resolution, denials := catalog.Resolve(o.Query)
	// The version can be refused whatever the images are.
	if o.Doubt == "" || len(denials) > 0 && denials[0].Group < 0 {
		o.Resolution, o.Denials, o.Doubt = resolution, denials, ""
	}
}

// recorded reads the release of a Cluster that the Supervisor has stored. Classes without
// TKR_DATA do not show their images; those are the catalog's.
func (o *Outcome) recorded(stored *cluster.Cluster) Release {
	again := Outcome{State: o.State, Class: o.Class}
	again.ask(stored, stored)
	found := Release{release.ParseVersion(cmp.Or(stored.RecordedRelease(), string(stored.Version()))), map[string]*release.Image{}}
	for i, group := range stored.Groups() {
		image := group.RecordedImage(stored.Version())
		if image == nil && again.Resolution != nil && again.Resolution.Release.Name == stored.RecordedRelease() {
			image = again.Resolution.Images[i]
		}
		found.images[group.Path.String()] = image
	}
	return found
}

// assumedLive is the base revision's Cluster as the Supervisor would hold it: with the live
// release if that fits, else with the one release that its version can mean.
func (o *Outcome) assumedLive() *cluster.Cluster {
	assumed := o.Before.Copy()
	if o.Live != nil && o.Live.RecordedRelease() != "" && release.ParseVersion(o.Live.RecordedRelease()).HasPrefix(assumed.Version()) {
		assumed.Set(cluster.ReleasePath, o.Live.RecordedRelease())
		assumed.Set(cluster.VersionPath, string(o.Live.Version()))
	} else if matching := o.State.Catalog().Matching(assumed.Version()); len(matching) == 1 {
		assumed.Set(cluster.ReleasePath, matching[0].Name)
	}
	return assumed
}

// SharesMovingImage reports a pool that the resolver may skip while it rewrites the TKR_DATA entry that the pool reads.
func (o *Outcome) SharesMovingImage(pool cluster.Group) bool {
	if o.Before == nil || pool.IsControlPlane() || o.Verdict.Admitted || o.Before.Generation(o.State.Class(o.Before)) != cluster.Legacy {
		return false
	}
	controlPlane := o.Before.Groups()[0]
	before, after, own := o.From.Image(controlPlane), o.To.Image(controlPlane), o.From.Image(pool)
	return before != nil && after != nil && own != nil && before.Name != after.Name && own.Name == before.Name
}
