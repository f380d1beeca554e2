package predict

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// AwaitsRelease reports whether Git asks for another release than the live Cluster has.
func (o *Outcome) AwaitsRelease() bool {
	if o.live == nil {
		return false
	}
	releaseMoves := o.live.RecordedRelease() != "" && !o.from.Version.HasPrefix(o.to.Version)
	return o.VersionMoves() || releaseMoves
}

// NewerClass is the stock class to which the sync's version moves the Cluster, unless it skips rebases. It is nil for none.
func (o *Outcome) NewerClass() *cluster.Class {
	keepsVersion := o.before != nil && !o.VersionMoves()
	if o.class == nil || !o.class.Ref().IsStock() || keepsVersion {
		return nil
	}
	target := o.state.RebaseTarget(o.to.Version)
	if target == nil || target.Ref().StockVersion().Compare(o.class.Ref().StockVersion()) <= 0 {
		return nil
	}
	return target
}

// SkipsRebase reports whether the Cluster has the annotation skip-auto-cc-rebase after the sync.
func (o *Outcome) SkipsRebase() bool {
	return o.predicted.SkipsRebase() || o.liveKeepsSkipRebase
}

// mergesOntoLive reports whether Applied holds all that the live Cluster keeps through the sync.
func (o *Outcome) mergesOntoLive() bool { return o.before != nil && !o.beforeIsManifest }

// IsNew reports whether the Cluster is known not to exist yet.
func (o *Outcome) IsNew() bool {
	return o.before == nil && o.live == nil && o.state.CoversClusters(o.declared.GetNamespace())
}

// MayKeepUnseenFields reports whether a live Cluster may keep other managers' fields that Applied does not show.
func (o *Outcome) MayKeepUnseenFields() bool { return !o.mergesOntoLive() && !o.IsNew() }

// MayDefaultVariables reports whether Cluster API's webhook fills in a variable, or may.
func (o *Outcome) MayDefaultVariables() bool {
	return !o.mergesOntoLive() || slices.ContainsFunc(o.predicted.VariableLists(), func(list manifest.Path) bool {
		return !manifest.Equal(o.applied.Get(list), o.predicted.Get(list))
	})
}

// LiveValueBefore is what the live Cluster is known to hold at a path when the sync starts, or nil.
func (o *Outcome) LiveValueBefore(path manifest.Path) manifest.Value {
	if !o.mergesOntoLive() {
		return nil
	}
	return o.before.Get(path)
}

// KeptValue is what the live Cluster is known to hold at a path once Git's manifest is applied to it, or nil.
func (o *Outcome) KeptValue(path manifest.Path) manifest.Value {
	switch {
	case o.mergesOntoLive():
		return o.applied.Get(path)
	case o.live != nil:
		return o.live.Get(path)
	}
	return nil
}

// HasVariable reports whether the Cluster has a top-level variable after the sync, from Git or from the Supervisor.
func (o *Outcome) HasVariable(name string) bool {
	if o.predicted.Declares(name) {
		return true
	}
	// What Git never declared stays as it is live.
	return o.beforeIsManifest && o.live != nil && o.live.Declares(name) && !o.before.Declares(name)
}

// RemovesLiveField reports whether the sync is known to take a field from the live Cluster.
func (o *Outcome) RemovesLiveField(path manifest.Path) bool {
	return o.mergesOntoLive() && o.before.Has(path) && !o.applied.Has(path)
}

// DroppedEntries are the entries of TKR_DATA that nodes still need, and that the sync is known to take away.
func (o *Outcome) DroppedEntries() []snapshot.MissingEntry {
	// A result that was not merged onto the live Cluster lacks all of the Supervisor's entries.
	// That is a real loss only under client-side apply.
	showsLosses := o.mergesOntoLive() || o.delivery.ClientSide(o.declared.Object)
	if o.live == nil || !showsLosses {
		return nil
	}
	missingAfter, _ := o.state.MissingEntries(o.live, o.after)
	if len(missingAfter) == 0 {
		return nil
	}
	missingNow, _ := o.state.MissingEntries(o.live, o.live)
	return slices.DeleteFunc(missingAfter, func(entry snapshot.MissingEntry) bool {
		isSameEntry := func(old snapshot.MissingEntry) bool {
			return old.Group.Name == entry.Group.Name && old.Version == entry.Version
		}
		// The webhook writes the entry of the requested version again, and no other.
		return slices.ContainsFunc(missingNow, isSameEntry) || entry.Version == o.after.Version()
	})
}

// MayDropLiveFields reports a client-side apply whose result cannot be told, because the live Cluster is not merged in.
func (o *Outcome) MayDropLiveFields() bool {
	return o.beforeIsManifest && o.delivery.ClientSide(o.declared.Object) && !o.IsOnCurrentClass() && !o.IsTKC()
}

// IsOnCurrentClass reports whether the Cluster has a stock class from v3.2.0 on, before the sync and after it.
func (o *Outcome) IsOnCurrentClass() bool {
	hadOlderClass := o.before != nil && !o.before.HasCurrentStockClass()
	return o.after.HasCurrentStockClass() && !hadOlderClass
}

// RunningImage is the image that a group's nodes run before any pending upgrade, or nil where that is not known.
func (o *Outcome) RunningImage(group cluster.Group) *release.Image {
	resolved := o.to
	if o.AwaitsRelease() {
		resolved = o.from
	}
	if image := cmp.Or(resolved.Image(group), o.from.Image(group)); image != nil {
		return image
	}
	if o.live != nil {
		nodes, _ := o.state.Nodes(o.live, group)
		if image := o.state.Catalog().Image(nodes.Image); image != nil {
			return image
		}
	}
	if selector, _ := group.Selector(o.class); len(selector.Pins()) == 1 {
		return o.state.Catalog().Pinned(release.Pin{Selector: selector, Recorded: o.applied.RecordedImages()})
	}
	return nil
}

// ClassInForce is the class whose patches shape the nodes after the sync, or nil.
func (o *Outcome) ClassInForce() *cluster.Class { return o.classOf(o.after) }
