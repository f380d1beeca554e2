package predict

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

const hiddenBySnapshot = "the snapshot hides its live value; use --live"

// replaceManifest is the apply onto an earlier manifest. Argo CD owns all of that, so the new one takes its place.
func (o *Outcome) replaceManifest(synced *cluster.Cluster) {
	o.before, o.beforeIsManifest = o.asRebased(synced.InVersionOf(o.declared)), true
	o.applied = o.declared.Copy()
	o.borrowFromLive()
}

// asRebased returns an earlier manifest as the Supervisor has converted it, where the new one follows that rebase.
// The move to the new class has then happened already, and only what differs from the conversion is a change.
func (o *Outcome) asRebased(synced *cluster.Cluster) *cluster.Cluster {
	if o.live == nil || o.IsTKC() || !cluster.IsRebased(o.live, synced) || o.live.Class().Name != o.declared.Class().Name {
		return synced
	}
	earlier := Outcome{state: o.state, declared: synced}
	rebased, err := earlier.FollowRebase(o.live.InVersionOf(synced))
	if err != nil {
		return synced
	}
	return rebased.Manifest
}

// borrowFromLive gives both sides the variables that the Supervisor wrote, and that the base revision therefore lacks.
func (o *Outcome) borrowFromLive() {
	if o.live == nil ||
		!release.ParseVersion(cmp.Or(o.live.RecordedRelease(), string(o.live.Version()))).HasPrefix(o.before.Version()) {
		return
	}
	for _, list := range o.live.VariableLists() {
		group, _, inGroup := cluster.SplitGroup(list)
		for _, name := range o.live.VariableNames(list) {
			path := list.Named(name)
			if cluster.Describe(path).Writer == cluster.WrittenByUser || o.before.Has(path) {
				continue
			}
			for _, side := range []*cluster.Cluster{o.before, o.applied} {
				hasPlaceForIt := !inGroup || side.Has(group)
				if !side.Has(path) && hasPlaceForIt {
					side.Set(path, manifest.CopyValue(o.live.Get(path)))
				}
			}
		}
	}
}

// apply merges the manifest into the live Cluster.
// It returns the fields that the sync deletes only because it takes over a client-side apply, which a dry run does not.
func (o *Outcome) apply(start Pair, asDiff bool) (absorbed []manifest.Path, err error) {
	o.before, o.owners = &cluster.Cluster{Object: start.Live}, start.Owners
	sent, lists := &cluster.Cluster{Object: start.Sent}, start.Lists
	for _, path := range start.HiddenSecrets {
		o.unsure = append(o.unsure, Unsure{path, hiddenBySnapshot})
	}
	o.applied = &cluster.Cluster{}
	if o.delivery.ClientSide(sent.Object) {
		o.applied.Object, err = merge.ClientSide(o.before.Object, sent.Object)
		return nil, err
	}

	if o.applied.Object, err = merge.ServerSide(o.before.Object, sent.Object, lists, !asDiff); err != nil || asDiff {
		return nil, err
	}
	o.keepRequired()
	o.findStuck(sent)
	if !slices.ContainsFunc(o.owners, merge.Claim.IsAbsorbed) {
		return nil, nil
	}
	unmigrated, err := merge.ServerSide(o.before.Object, sent.Object, lists, false)
	if err != nil {
		return nil, err
	}
	for _, change := range manifest.Diff(unmigrated.Object, o.applied.Content()) {
		if change.New == nil && change.Path.Within(cluster.Spec) {
			absorbed = append(absorbed, change.Path)
		}
	}
	return absorbed, nil
}

// keepRequired puts back what a v1beta1 apply cannot remove where v1beta2 is stored: the conversion spells those fields even when
// they are empty.
func (o *Outcome) keepRequired() {
	if o.declared.IsV1Beta2() || !slices.Contains(o.state.ServedVersions(), "v1beta2") {
		return
	}
	for _, path := range o.applied.RequiredPaths() {
		if _, isSent := path.Lookup(o.declared.Content()); !isSent && o.before.Has(path) && !o.applied.Has(path) {
			o.applied.Set(path, manifest.CopyValue(o.before.Get(path)))
		}
	}
}

// admit predicts the webhooks: a rebased class kept, the version resolved, and the class's
// defaults filled in. It invents no variable, since their values cannot be known.
func (o *Outcome) admit() {
	o.predicted = o.applied.Copy()
	o.after = o.predicted
	// A manifest has not been through the webhooks, so its successor is compared with it as written too.
	isStored := o.mergesOntoLive()
	if isStored && cluster.IsRebased(o.before, o.applied) {
		o.predicted.SetClass(o.before.Class())
	}
	o.class = o.classOf(o.predicted)
	kubernetes := o.resolve()
	if !isStored {
		return
	}
	o.predicted.Set(cluster.VersionPath, string(kubernetes))
	if o.before.RecordedRelease() != "" && o.to.Version != o.from.Version {
		o.predicted.Set(cluster.ReleasePath, o.to.Version.Name())
	} else if o.before.RecordedRelease() != "" {
		o.predicted.Set(cluster.ReleasePath, o.before.RecordedRelease())
	}
	for i, list := range o.predicted.VariableLists() {
		names := o.predicted.VariableNames(list)
		if i == 0 {
			names = append(names, o.before.VariableNames(list)...)
		}
		for _, name := range names {
			path := list.Named(name).Field("value")
			if manifest.Equal(o.before.Get(path), o.predicted.Get(path)) {
				continue
			}
			if value := schema.Defaulted(o.class, name, o.predicted.Get(path)); value != nil {
				o.predicted.Set(path, value)
			}
		}
	}
}
