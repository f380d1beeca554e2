package predict

import (
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Outcome is one Cluster before and after a sync. Its Clusters are all in Git's API version.
// Only this package fills one in, and its methods say what each field means.
type Outcome struct {
	predictor Predictor
	delivery  delivery.Delivery
	rival     string
	declared  *cluster.Cluster
	live      *cluster.Cluster

	// The stages of the sync, in their order.
	before, applied, predicted, after *cluster.Cluster
	// beforeAsWritten is before in its own API version.
	beforeAsWritten *cluster.Cluster
	// beforeIsManifest is set where the sync starts from a manifest that counts as synced, not from the live Cluster.
	beforeIsManifest bool
	// liveKeepsSkipRebase is set where such a sync leaves skip-auto-cc-rebase on the live Cluster, though Git lacks it.
	liveKeepsSkipRebase bool

	state     *snapshot.Snapshot
	class     *cluster.Class
	dryRun    DryRunAnswer
	malformed error
	owners    merge.Owners
	stuck     []Stuck
	unsure    []Unsure
	resolved

	// changes are found on the first demand, since many rules and models ask for them.
	changes     []manifest.Change
	changesOnce sync.Once
}

// Delivery is the source and the Application that the Cluster comes from.
func (o *Outcome) Delivery() delivery.Delivery { return o.delivery }

// Rival names another Application that delivers the Cluster too, or is "".
func (o *Outcome) Rival() string { return o.rival }

// State is the Supervisor once Git's classes are synced. It may be nil.
func (o *Outcome) State() *snapshot.Snapshot { return o.state }

// Declared is the Cluster as Git has it.
func (o *Outcome) Declared() *cluster.Cluster { return o.declared }

// Live is nil for a new Cluster, and where the state does not tell.
func (o *Outcome) Live() *cluster.Cluster { return o.live }

// Before is what the sync starts from: the live Cluster, or a manifest that counts as synced. It is nil for neither.
func (o *Outcome) Before() *cluster.Cluster { return o.before }

// BeforeAsWritten is Before in its own API version.
func (o *Outcome) BeforeAsWritten() *cluster.Cluster { return o.beforeAsWritten }

// Applied is what the Supervisor's webhooks get.
func (o *Outcome) Applied() *cluster.Cluster { return o.applied }

// Predicted is what the webhooks leave, by the class and the table of fields.
func (o *Outcome) Predicted() *cluster.Cluster { return o.predicted }

// After is the answer to a dry run that was admitted, and otherwise Predicted.
func (o *Outcome) After() *cluster.Cluster { return o.after }

// Class is that of Predicted, or nil.
func (o *Outcome) Class() *cluster.Class { return o.class }

// DryRun is the Supervisor's answer to a dry run.
func (o *Outcome) DryRun() DryRunAnswer { return o.dryRun }

// Malformed says why Declared cannot be merged at all, or is nil. Applied is then Declared.
func (o *Outcome) Malformed() error { return o.malformed }

// Owners are the claims on the live Cluster.
func (o *Outcome) Owners() merge.Owners { return o.owners }

// Stuck are the user's fields that Git lacks and that the sync leaves in place.
func (o *Outcome) Stuck() []Stuck { return o.stuck }

// Unsure are the fields whose fate cannot be told, because the snapshot hides their value or their owners.
func (o *Outcome) Unsure() []Unsure { return o.unsure }

// Unsure is a field and why nothing can be said of it.
type Unsure struct {
	Path  manifest.Path
	Cause string
}

// Changes are the differences that the sync makes to the spec, and to the release in use.
func (o *Outcome) Changes() []manifest.Change {
	o.changesOnce.Do(func() { o.changes = o.findChanges() })
	return slices.Clone(o.changes)
}

func (o *Outcome) findChanges() []manifest.Change {
	return slices.DeleteFunc(manifest.Diff(o.before.Content(), o.after.Content()), func(change manifest.Change) bool {
		isForeign := cluster.IsReference(change.Path) && !o.declared.Has(change.Path)
		isBookkeeping := !change.Path.Within(cluster.Spec) && !change.Path.Within(cluster.ReleasePath)
		return cluster.IsNoise(change) || isForeign || isBookkeeping
	})
}

// Redact says what a report may show of the Cluster's values.
func (o *Outcome) Redact() redact.Policy { return o.delivery.Redact.ForClass(o.class) }

// SpecChanges are those of Changes that lie in the spec. There is none for a Cluster that the sync creates.
func (o *Outcome) SpecChanges() []manifest.Change {
	if o.before == nil {
		return nil
	}
	return slices.DeleteFunc(o.Changes(), func(change manifest.Change) bool { return !change.Path.Within(cluster.Spec) })
}
