package predict

import (
	"cmp"
	"context"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Pair is a live object of any kind, lined up with its manifest so that the two can be compared.
type Pair struct {
	// Live is a copy in the manifest's API version.
	Live *manifest.Object
	// Sent is the manifest as a sync sends it. Where the snapshot hides a live secret, it has the same marker.
	Sent *manifest.Object
	// HiddenSecrets are the fields that cannot be compared for that reason.
	HiddenSecrets []manifest.Path
	Owners        merge.Owners
	Lists         snapshot.Lists
}

func (p Predictor) lineUp(live, declared *manifest.Object) (pair Pair, err error) {
	if pair.Owners, err = merge.OwnersOf(live); err != nil {
		return pair, err
	}
	pair.Sent = declared.Copy()
	cluster.Strip(pair.Sent, cluster.IsByServer)
	if c, isCluster := cluster.From(live); isCluster {
		pair.Live, pair.Lists = c.InVersionOf(&cluster.Cluster{Object: declared}).Object, p.Lists(c)
	} else {
		pair.Live = live.Copy()
	}
	pair.HiddenSecrets = cluster.MaskSecrets(pair.Live, pair.Sent)
	return pair, nil
}

// FindPair looks for a manifest's live object, on the server if there is one. It returns nil if there is no such object.
func (p Predictor) FindPair(ctx context.Context, declared *manifest.Object) (*Pair, error) {
	live, err := p.findLive(ctx, declared)
	if live == nil {
		return nil, err
	}
	pair, err := p.lineUp(live, declared)
	if err != nil {
		return nil, err
	}
	pair.Sent.SetNamespace(cmp.Or(declared.GetNamespace(), live.GetNamespace()))
	merge.Relabel(pair.Live, declared.GetAPIVersion())
	return &pair, nil
}

func (p Predictor) findLive(ctx context.Context, declared *manifest.Object) (*manifest.Object, error) {
	if p.Server != nil {
		return p.Server.Get(ctx, declared)
	}
	return p.Find(declared.Group(), declared.GetKind(), declared.GetNamespace(), declared.GetName())
}

// DryRun answers the dry run that Argo CD's server-side diff sends. Without a Server the answer is predicted.
func (p Predictor) DryRun(ctx context.Context, pair Pair, sent *manifest.Object) (*manifest.Object, error) {
	if p.Server != nil {
		return p.Server.DryRun(ctx, sent)
	}
	live, isCluster := cluster.From(pair.Live)
	if !isCluster {
		return merge.ServerSide(pair.Live, sent, pair.Lists, false)
	}
	o, err := p.predict(ctx, input{declared: delivery.Declared{Object: sent}, live: live, asDiff: true})
	if err != nil {
		return nil, err
	}
	// Argo CD's diff changes what it gets.
	return o.predicted.Object.Copy(), o.malformed
}
