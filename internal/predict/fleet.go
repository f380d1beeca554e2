package predict

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Fleet is what syncing every delivery does to one Supervisor.
type Fleet struct {
	// Supervisor is its destination in the project file, or "".
	Supervisor string
	// State is the Supervisor as it is. It may be nil.
	State      *snapshot.Snapshot
	Deliveries []delivery.Delivery
	// Outcomes has one for each VKS Cluster of the Deliveries that was asked for.
	Outcomes []*Outcome
	// TKCs has the same for its TanzuKubernetesClusters. They are judged, and never edited.
	TKCs   []*Outcome
	Absent []Absent
}

// All are the Outcomes and the TKCs.
func (f Fleet) All() []*Outcome { return slices.Concat(f.Outcomes, f.TKCs) }

// Add puts an outcome where it belongs.
func (f *Fleet) Add(o *Outcome) {
	if o.IsTKC() {
		f.TKCs = append(f.TKCs, o)
	} else {
		f.Outcomes = append(f.Outcomes, o)
	}
}

// Absent is a live Cluster or TKC that an Application tracks and no delivery holds. Pruning deletes it.
type Absent struct {
	*manifest.Object
	Delivery delivery.Delivery
}

// PredictFleet computes each outcome once.
func (p Predictor) PredictFleet(ctx context.Context, deliveries []delivery.Delivery) (Fleet, error) {
	fleet := Fleet{State: p.Snapshot, Deliveries: deliveries, Absent: p.Absent(deliveries)}
	p.Snapshot = p.WithClasses(delivery.Select(deliveries, cluster.IsClass))
	var wanted []delivery.Declared
	for _, one := range delivery.UniqueObjects(deliveries, nil, cluster.HoldsNodes) {
		// A loose file does not save a Cluster from the Application that prunes it.
		isPruned := func(absent Absent) bool {
			return absent.GetKind() == one.GetKind() && absent.GetName() == one.GetName() &&
				absent.GetNamespace() == cmp.Or(one.GetNamespace(), absent.GetNamespace())
		}
		isDelivered := one.Delivery.App != nil || !slices.ContainsFunc(fleet.Absent, isPruned)
		if isDelivered && one.Delivery.IsAskedFor(one.Object) {
			wanted = append(wanted, one)
		}
	}

	// A Server gets one request at a time.
	var turn sync.Mutex
	outcomes, err := parallel.TryMap(wanted, func(one delivery.Declared) (*Outcome, error) {
		if p.Server != nil {
			turn.Lock()
			defer turn.Unlock()
		}
		return p.Predict(ctx, one)
	})
	if err != nil {
		return fleet, err
	}
	for _, o := range outcomes {
		fleet.Add(o)
	}
	return fleet, nil
}

// Absent returns the live Clusters and TKCs that the deliveries' Applications track, and that the deliveries lack.
func (p Predictor) Absent(deliveries []delivery.Delivery) []Absent {
	held, apps := map[string]bool{}, map[string]delivery.Delivery{}
	var install argocd.Install
	for _, d := range deliveries {
		if d.App == nil {
			continue
		}
		d.AppPartlyRead = d.AppPartlyRead || d.HasUnresolvedValues
		for _, o := range d.Objects {
			held[o.GetKind()+" "+cmp.Or(o.GetNamespace(), d.Namespace)+"/"+o.GetName()] = true
		}
		if d.App.GetName() != "" {
			apps[d.App.GetName()], install = d, d.App.Install
		}
	}
	var absent []Absent
	for _, o := range p.NodeHolders() {
		if d, tracked := apps[install.TrackedBy(o)]; tracked && !held[o.Title()] && !held[o.GetKind()+" /"+o.GetName()] {
			absent = append(absent, Absent{o, d})
		}
	}
	return absent
}

// Unmanaged returns an outcome for each live VKS Cluster that the fleet lacks, as if Git declared it as it is.
func (f Fleet) Unmanaged(ctx context.Context) ([]*Outcome, error) {
	managed := map[*manifest.Object]bool{}
	for _, o := range f.Outcomes {
		if o.live != nil {
			managed[o.live.Object] = true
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
