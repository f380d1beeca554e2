package predict

import (
	"cmp"
	"context"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Predictor is what a sync goes to. Snapshot is nil where nothing is known of it, and Server where it cannot be asked.
type Predictor struct {
	*snapshot.Snapshot
	Server Server
}

// Server is a live Supervisor. A refusal is a *Denial.
type Server interface {
	// Get returns nil for an absent object.
	Get(ctx context.Context, o *manifest.Object) (*manifest.Object, error)
	DryRun(ctx context.Context, declared *manifest.Object) (*manifest.Object, error)
	Update(ctx context.Context, live, intended *manifest.Object, dryRun bool) (*manifest.Object, error)
}

// input is all in which one prediction differs from another.
type input struct {
	declared delivery.Declared
	// live is the Cluster on the Supervisor. It is nil for a new one, and where the state does not tell.
	live *cluster.Cluster
	// synced, if set, is an earlier manifest that counts as synced. The sync then starts from it, and not from live.
	synced *cluster.Cluster
	// asDiff asks for the dry run of Argo CD's server-side diff. That is server-side whatever the
	// Application says, and does not take over the fields of a client-side apply.
	asDiff bool
}

// predict is the one path from a manifest to an Outcome: the apply, the webhooks, and the Supervisor's own answer.
func (p Predictor) predict(ctx context.Context, in input) (*Outcome, error) {
	declared := &cluster.Cluster{Object: in.declared.Object}
	o := &Outcome{predictor: p, state: p.Snapshot, delivery: in.declared.Delivery, rival: in.declared.Rival}
	o.declared, o.applied, o.live = declared, declared, in.live

	o.beforeAsWritten = cmp.Or(in.synced, in.live)
	var absorbed []manifest.Path
	switch {
	case in.synced != nil:
		o.replaceManifest(in.synced)
		o.liveKeepsSkipRebase = p.keepsSkipRebase(ctx, in)
	case in.live != nil:
		start, err := p.lineUp(in.live.Object, declared.Object)
		if err != nil {
			return nil, err
		}
		if absorbed, o.malformed = o.apply(start, in.asDiff); o.malformed != nil {
			o.applied = declared
		}
	}
	o.admit()

	var stored *cluster.Cluster
	if o.dryRun, stored = p.sendDryRun(ctx, o); stored == nil {
		return o, nil
	}
	o.after = stored.InVersionOf(declared)
	for _, path := range absorbed {
		o.after.Prune(path)
	}
	o.to, o.lostEntry = o.recorded(o.after), false
	return o, nil
}

// keepsSkipRebase reports whether the live Cluster has skip-auto-cc-rebase, and a sync of a manifest without it does not remove it.
// Two manifests cannot tell that, since it depends on who owns the annotation.
func (p Predictor) keepsSkipRebase(ctx context.Context, in input) bool {
	declared := &cluster.Cluster{Object: in.declared.Object}
	if in.live == nil || !in.live.SkipsRebase() || declared.SkipsRebase() {
		return false
	}
	ontoLive, err := p.offline().predict(ctx, input{declared: in.declared, live: in.live})
	return err != nil || ontoLive.malformed != nil || ontoLive.SkipsRebase()
}

// Predict syncs a Cluster or a TanzuKubernetesCluster onto the live one.
func (p Predictor) Predict(ctx context.Context, declared delivery.Declared) (*Outcome, error) {
	live, err := p.Cluster(declared.GetNamespace(), declared.GetName())
	if err != nil {
		return nil, declared.Errorf(nil, "%v", err)
	}
	if cluster.IsTKC(declared.Object) {
		return p.predictTKC(nil, declared, live), nil
	}
	return p.predict(ctx, input{declared: declared, live: live})
}

// PredictFromBase syncs a Cluster onto an earlier manifest of it, which counts as synced. base is nil for a
// Cluster that is new in Git. It sends no dry run, since the Supervisor may hold something else than base.
func (p Predictor) PredictFromBase(ctx context.Context, base *cluster.Cluster, declared delivery.Declared) (*Outcome, error) {
	live, err := p.Cluster(declared.GetNamespace(), declared.GetName())
	if err != nil {
		return nil, declared.Errorf(nil, "%v", err)
	}
	if cluster.IsTKC(declared.Object) {
		return p.predictTKC(base.Object, declared, live), nil
	}
	return p.offline().predict(ctx, input{declared: declared, live: live, synced: base})
}

// offline is the same Supervisor without the means to ask it.
func (p Predictor) offline() Predictor { return Predictor{Snapshot: p.Snapshot} }
