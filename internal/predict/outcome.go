// Package predict is the one model of what a sync does to a Cluster: the apply, the
// Supervisor's webhooks, and the release that they resolve. Commands only read it.
package predict

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Outcome is one Cluster before and after a sync. Its Clusters are all in Git's API version.
type Outcome struct {
	Delivery delivery.Delivery
	// State is the Supervisor once Git's classes are synced. It may be nil.
	State    *snapshot.Snapshot
	Declared *cluster.Cluster
	// Rival is another Application that delivers it with other content, or "".
	Rival string
	// Live is nil for a new Cluster, and where State does not tell.
	Live *cluster.Cluster
	// Before is Live, or with FromGit the base revision's manifest. It is nil where there is neither.
	Before  *cluster.Cluster
	FromGit bool
	// Applied is what the webhooks get, and Predicted what they leave by the class and the table.
	Applied, Predicted *cluster.Cluster
	// After is the dry run's answer if the Verdict admits it, and otherwise Predicted.
	After   *cluster.Cluster
	Verdict Verdict
	// Malformed is set where Declared cannot be merged at all. Applied is then Declared.
	Malformed error
	// Class is Predicted's, or nil.
	Class *cluster.Class
	Ownership
	Resolved
	predictor Predictor
}

// Ownership is what the field managers make of an apply.
type Ownership struct {
	Owners merge.Owners
	// Stuck are the user's fields that Git lacks and that the sync leaves in place.
	Stuck []Stuck
	// Unsure are the fields whose fate cannot be told: the snapshot hides their value or their owners.
	Unsure []Unsure
}

// Unsure is a field and why nothing can be said of it.
type Unsure struct {
	Path  manifest.Path
	Cause string
}

// Predict syncs one Cluster of a delivery onto the Supervisor.
func (s Predictor) Predict(ctx context.Context, d delivery.Delivery, declared *cluster.Cluster) (*Outcome, error) {
	live, err := s.Cluster(declared.GetNamespace(), declared.GetName())
	if err != nil {
		return nil, declared.Errorf(nil, "%v", err)
	}
	return s.onto(ctx, live, d, declared)
}

func (s Predictor) onto(ctx context.Context, live *cluster.Cluster, d delivery.Delivery, declared *cluster.Cluster) (_ *Outcome, err error) {
	o := &Outcome{Delivery: d, State: s.Snapshot, Declared: declared, Live: live, Applied: declared, predictor: s}
	var absorbed []manifest.Path
	if live != nil {
		o.Before = live.InVersionOf(declared)
		if o.Owners, err = merge.OwnersOf(live.Object); err != nil {
			return nil, err
		}
		if absorbed, o.Malformed = o.apply(); o.Malformed != nil {
			o.Applied = declared
		}
	}
	o.admit()
	var stored *cluster.Cluster
	o.Verdict, stored = s.verdict(ctx, o)
	if stored != nil {
		o.After = stored.InVersionOf(declared)
		for _, path := range absorbed {
			o.After.Prune(path)
		}
		o.To, o.LostEntry = o.recorded(o.After), false
	}
	return o, nil
}

// PredictFromBase is the step from one revision's manifest to another's, which takes the first for synced. old is nil for a new Cluster.
func PredictFromBase(state *snapshot.Snapshot, old *cluster.Cluster, current delivery.Declared) *Outcome {
	declared := &cluster.Cluster{Object: current.Object}
	o := &Outcome{Delivery: current.Delivery, Rival: current.Rival, State: state, Declared: declared, FromGit: old != nil, Applied: declared.Copy()}
	o.Predicted, o.After, o.Class = o.Applied, o.Applied, state.Class(declared)
	o.Live, _ = state.Cluster(declared.GetNamespace(), declared.GetName())
	if old != nil {
		o.Before = old.InVersionOf(declared)
		o.borrowFromLive()
	}
	o.resolve()
	return o
}

// borrowFromLive gives both sides the variables that the Supervisor wrote, and that the base revision therefore lacks.
func (o *Outcome) borrowFromLive() {
	if o.Live == nil || !release.ParseVersion(cmp.Or(o.Live.RecordedRelease(), string(o.Live.Version()))).HasPrefix(o.Before.Version()) {
		return
	}
	for _, list := range o.Live.VariableLists() {
		group, _, inGroup := cluster.SplitGroup(list)
		for _, name := range o.Live.VariableNames(list) {
			path := list.Named(name)
			if cluster.Describe(path).Writer == cluster.WrittenByUser || o.Before.Has(path) {
				continue
			}
			for _, side := range []*cluster.Cluster{o.Before, o.Applied} {
				if !side.Has(path) && (!inGroup || side.Has(group)) {
					side.Set(path, manifest.CopyValue(o.Live.Get(path)))
				}
			}
		}
	}
}

// apply returns the fields that the sync deletes only because it takes over a client-side apply, which a dry run does not.
func (o *Outcome) apply() (absorbed []manifest.Path, err error) {
	sent := o.Declared.Copy()
	cluster.Strip(sent.Object, cluster.IsByServer)
	for _, path := range cluster.MaskSecrets(o.Before.Object, sent.Object) {
		o.Unsure = append(o.Unsure, Unsure{path, "the snapshot hides its live value; use --live"})
	}
	o.Applied = &cluster.Cluster{}
	if o.Delivery.ClientSide(sent.Object) {
		o.Applied.Object, err = merge.ClientSide(o.Before.Object, sent.Object)
		return nil, err
	}
	lists := o.State.Lists(o.Live)
	if o.Applied.Object, err = merge.ServerSide(o.Before.Object, sent.Object, lists, true); err != nil {
		return nil, err
	}
	o.keepRequired()
	o.findStuck(sent)
	if !slices.ContainsFunc(o.Owners, merge.Claim.IsAbsorbed) {
		return nil, nil
	}
	unmigrated, err := merge.ServerSide(o.Before.Object, sent.Object, lists, false)
	if err != nil {
		return nil, err
	}
	for _, change := range manifest.Diff(unmigrated.Object, o.Applied.Object.Object) {
		if change.New == nil && change.Path.Within(cluster.Spec) {
			absorbed = append(absorbed, change.Path)
		}
	}
	return absorbed, nil
}

// keepRequired puts back what a v1beta1 apply cannot remove where v1beta2 is stored: the conversion spells those fields even when they are empty.
func (o *Outcome) keepRequired() {
	if o.Declared.IsV1Beta2() || !slices.Contains(o.State.ServedVersions(), "v1beta2") {
		return
	}
	for _, path := range o.Applied.RequiredPaths() {
		if _, isSent := path.Lookup(o.Declared.Object.Object); !isSent && o.Before.Has(path) && !o.Applied.Has(path) {
			o.Applied.Set(path, manifest.CopyValue(o.Before.Get(path)))
		}
	}
}

// admit predicts the webhooks: a rebased class kept, the version resolved, and the class's
// defaults filled in. It invents no variable, since their values cannot be known.
func (o *Outcome) admit() {
	o.Predicted = o.Applied.Copy()
	o.After = o.Predicted
	if o.Before != nil && cluster.IsRebased(o.Before, o.Applied) {
		o.Predicted.SetClass(o.Before.Class())
	}
	o.Class = o.State.Class(o.Predicted)
	kubernetes := o.resolve()
	if o.Before == nil {
		return
	}
	o.Predicted.Set(cluster.VersionPath, string(kubernetes))
	if o.Before.RecordedRelease() != "" && o.To.Version != o.From.Version {
		o.Predicted.Set(cluster.ReleasePath, o.To.Version.Name())
	} else if o.Before.RecordedRelease() != "" {
		o.Predicted.Set(cluster.ReleasePath, o.Before.RecordedRelease())
	}
	for i, list := range o.Predicted.VariableLists() {
		names := o.Predicted.VariableNames(list)
		if i == 0 {
			names = append(names, o.Before.VariableNames(list)...)
		}
		for _, name := range names {
			path := list.Named(name).Field("value")
			if manifest.Equal(o.Before.Get(path), o.Predicted.Get(path)) {
				continue
			}
			if value := schema.Defaulted(o.Class, name, o.Predicted.Get(path)); value != nil {
				o.Predicted.Set(path, value)
			}
		}
	}
}

// Changes are the differences that the sync makes to the spec, and to the release in use.
func (o *Outcome) Changes() []manifest.Change {
	return slices.DeleteFunc(manifest.Diff(o.Before.Object.Object, o.After.Object.Object), func(change manifest.Change) bool {
		isForeign := cluster.IsReference(change.Path) && !o.Declared.Has(change.Path)
		return cluster.IsNoise(change) || isForeign || !change.Path.Within(cluster.Spec) && !change.Path.Within(cluster.ReleasePath)
	})
}

// Redact says what a report may show of the Cluster's values.
func (o *Outcome) Redact() redact.Policy { return o.Delivery.Redact.ForClass(o.Class) }
