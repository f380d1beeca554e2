package predict

import (
	"context"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// WithManifest is the outcome of syncing another manifest of the same Cluster. Where the
// live state is not known, Git as it stands counts as synced.
func (o *Outcome) WithManifest(ctx context.Context, wanted *cluster.Cluster) (*Outcome, error) {
	if o.Live == nil && !o.State.CoversClusters(o.Declared.GetNamespace()) {
		return o.NextStep(o.Declared, wanted), nil
	}
	return o.predictor.onto(ctx, o.Live, o.Delivery, wanted)
}

// NextStep is a later step of the same Cluster, from a manifest that counts as synced.
func (o *Outcome) NextStep(synced, wanted *cluster.Cluster) *Outcome {
	return PredictFromBase(o.State, synced, delivery.Declared{Object: wanted.Object, Delivery: o.Delivery})
}

// WithLiveFieldRemoved is Instead, after someone has removed a field from the live Cluster. No server can be asked that.
func (o *Outcome) WithLiveFieldRemoved(ctx context.Context, path manifest.Path, wanted *cluster.Cluster) (*Outcome, error) {
	live := o.Live.Copy()
	live.Prune(path)
	return Predictor{Snapshot: o.State}.onto(ctx, live, o.Delivery, wanted)
}

// Unmanaged returns an outcome for each live VKS Cluster that the fleet lacks, as if Git declared it as it is.
func (f Fleet) Unmanaged(ctx context.Context) ([]*Outcome, error) {
	managed := map[*manifest.Object]bool{}
	for _, o := range f.Outcomes {
		if o.Live != nil {
			managed[o.Live.Object] = true
		}
	}
	var deliveries []delivery.Delivery
	for _, live := range f.State.Clusters() {
		if !managed[live.Object] && live.IsVKS() {
			declared := live.Copy()
			cluster.Strip(declared.Object, cluster.IsByServer)
			deliveries = append(deliveries, delivery.Delivery{Objects: []*manifest.Object{declared.Object}})
		}
	}
	rest, err := Predictor{Snapshot: f.State}.PredictFleet(ctx, deliveries)
	return rest.Outcomes, err
}

// IsPending reports whether Git asks for another release than the live Cluster has.
func (o *Outcome) IsPending() bool {
	return o.Live != nil && (o.VersionMoves() || o.Live.RecordedRelease() != "" && !o.From.Version.HasPrefix(o.To.Version))
}

// NewerClass is the stock class to which the sync's version moves the Cluster, unless it skips rebases. It is nil for none.
func (o *Outcome) NewerClass() *cluster.Class {
	if o.Class == nil || !o.Class.Ref().IsStock() || o.Before != nil && !o.VersionMoves() {
		return nil
	}
	target := o.State.RebaseTarget(o.To.Version)
	if target == nil || target.Ref().StockVersion().Compare(o.Class.Ref().StockVersion()) <= 0 {
		return nil
	}
	return target
}

// SkipsRebase reports whether the Cluster has the annotation after the sync.
func (o *Outcome) SkipsRebase() bool {
	return o.Predicted.SkipsRebase() || o.FromGit && o.Live != nil && o.Live.SkipsRebase()
}
