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
	if o.live == nil && !o.state.CoversClusters(o.declared.GetNamespace()) {
		return o.NextStep(ctx, o.declared, wanted)
	}
	return o.predictor.predict(ctx, input{declared: o.delivering(wanted), live: o.live})
}

// delivering is another manifest from the same delivery.
func (o *Outcome) delivering(c *cluster.Cluster) delivery.Declared {
	return delivery.Declared{Object: c.Object, Delivery: o.delivery}
}

// NextStep is a later step of the same Cluster, from a manifest that counts as synced.
func (o *Outcome) NextStep(ctx context.Context, synced, wanted *cluster.Cluster) (*Outcome, error) {
	return o.predictor.PredictFromBase(ctx, synced, o.delivering(wanted))
}

// WithLiveFieldRemoved predicts syncing wanted as if path had first been deleted from the live Cluster.
// It sends no dry run, since the server still has the field.
func (o *Outcome) WithLiveFieldRemoved(ctx context.Context, path manifest.Path, wanted *cluster.Cluster) (*Outcome, error) {
	live := o.live.Copy()
	live.Prune(path)
	return o.predictor.offline().predict(ctx, input{declared: o.delivering(wanted), live: live})
}
