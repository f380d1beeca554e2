package predict

import (
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// IsTKC reports whether the sync is that of a TanzuKubernetesCluster. Its stages are then restated as Clusters,
// and Live is the Cluster that the Supervisor has made from it.
func (o *Outcome) IsTKC() bool { return cluster.IsTKC(o.declared.Object) }

// predictTKC syncs a TanzuKubernetesCluster onto an earlier manifest of it, or for nil onto the live one.
func (p Predictor) predictTKC(base *manifest.Object, declared delivery.Declared, live *cluster.Cluster) *Outcome {
	o := &Outcome{predictor: p.offline(), state: p.Snapshot, delivery: declared.Delivery, rival: declared.Rival, live: live}
	o.declared = cluster.FromTKC(declared.Object)
	o.applied = o.declared
	switch liveTKC := p.TKC(declared.GetNamespace(), declared.GetName()); {
	case base != nil:
		o.beforeAsWritten = cluster.FromTKC(base)
	case liveTKC != nil:
		o.beforeAsWritten = cluster.FromTKC(liveTKC)
		o.takeDefaultsOfTKC(liveTKC)
		for _, path := range cluster.MaskSecrets(o.beforeAsWritten.Object, o.declared.Object) {
			o.unsure = append(o.unsure, Unsure{path, hiddenBySnapshot})
		}
	case live != nil:
		o.beforeAsWritten = o.declared.Copy()
		o.unsure = []Unsure{{cluster.Spec, "its Cluster runs, and no live TanzuKubernetesCluster is known to compare it with"}}
	}
	for _, restated := range []*cluster.Cluster{o.declared, o.beforeAsWritten} {
		// One that names no release keeps the one that it runs.
		if restated != nil && live != nil && restated.Version() == "" {
			restated.Set(cluster.VersionPath, string(live.Version()))
		}
	}
	if o.beforeAsWritten != nil {
		o.replaceManifest(o.beforeAsWritten)
	}
	o.admit()
	return o
}

// takeDefaultsOfTKC keeps what the live TKC has and Git lacks, unless Argo CD has applied it and will now remove it.
func (o *Outcome) takeDefaultsOfTKC(live *manifest.Object) {
	// Ownership that cannot be read shows no manager.
	owners, _ := merge.OwnersOf(live)
	for _, path := range cluster.OptionalSettingsOfTKC {
		if len(owners) == 0 && o.beforeAsWritten.Has(path) && !o.declared.Has(path) {
			o.unsure = append(o.unsure, Unsure{path, "the live TKC has it, and no managedFields tell whether the sync removes it"})
		}
	}
	o.declared.TakeDefaultsOfTKC(o.beforeAsWritten, func(inTKC manifest.Path) bool { return owners.On(inTKC).HasArgo() })
}

// classOf is nil for a restated TKC. Its variables are not the ones that the real class gets, so only the table can judge them.
func (o *Outcome) classOf(c *cluster.Cluster) *cluster.Class {
	if o.IsTKC() {
		return nil
	}
	return o.state.Class(c)
}
