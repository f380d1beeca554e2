package change

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Disagreements says where vks-cmp's rendering of a synced Application differs from what Argo CD has made of the same commit.
// deliveries are all of that Application. state may be nil.
func Disagreements(state *snapshot.Snapshot, deliveries []delivery.Delivery) (texts []string) {
	first := deliveries[0]
	if first.Synced == nil {
		return nil
	}
	const hashLength = 7
	at := "at commit " + first.Synced.Commit[:min(hashLength, len(first.Synced.Commit))] + ", which Argo CD reports as Synced, "
	for _, title := range first.Synced.Unrendered {
		texts = append(texts, at+"Argo CD has "+title+", and vks-cmp does not render it")
	}
	for _, title := range first.Synced.Unlisted {
		texts = append(texts, at+"vks-cmp renders "+title+", and Argo CD does not have it")
	}

	current := delivery.Select(deliveries, cluster.IsVKSCluster)
	for _, synced := range first.Synced.Clusters {
		fields := fieldsNotApplied(state, delivery.Declared{Object: synced.Object, Delivery: first})
		// The Supervisor's snapshot may be newer than Argo CD's.
		agreesNow := len(fields) > 0 && slices.ContainsFunc(current, func(o *manifest.Object) bool {
			return o.Title() == synced.Title() && len(fieldsNotApplied(state, delivery.Declared{Object: o, Delivery: first})) == 0
		})
		if len(fields) > 0 && !agreesNow {
			texts = append(texts, at+"the live "+synced.Title()+" has other values than vks-cmp renders, in "+strings.Join(fields, ", "))
		}
	}
	return texts
}

// fieldsNotApplied names the declared fields that Argo CD has applied with another value, and that no ignore rule hides.
func fieldsNotApplied(state *snapshot.Snapshot, declared delivery.Declared) (fields []string) {
	// Nothing is asked of a server, so there is nothing to cancel.
	o, err := predict.Predictor{Snapshot: state}.Predict(context.Background(), declared)
	if err != nil || o.Live() == nil || o.Malformed() != nil {
		return nil
	}
	hidden := HiddenEdits(o)
	for _, edit := range o.SpecChanges() {
		owners := o.Owners().On(edit.Path)
		isAnothers := len(owners) > 0 && !owners.HasArgo()
		isDroppedByApply := edit.New == nil && declared.Delivery.ClientSide(declared.Object)
		if !isAnothers && !isDroppedByApply && hidden.By(edit.Path) == "" {
			fields = append(fields, o.Redact().Path(edit.Path).String())
		}
	}
	return fields
}

// routesThatDisagree has one for each Application that Argo CD is known to render otherwise than vks-cmp.
func (c *Change) routesThatDisagree() (routes []*Route) {
	checked := slices.DeleteFunc(slices.Clone(c.Before.Nodes), func(node *repo.Node) bool {
		return len(node.Deliveries) == 0 || node.Deliveries[0].Synced == nil
	})
	all := parallel.Map(checked, func(node *repo.Node) []string { return Disagreements(c.states[node.App.Server()], node.Deliveries) })
	for i, node := range checked {
		if len(all[i]) == 0 {
			continue
		}
		facts := c.factsOfNode(nil, node, "")
		route := &Route{Subject: facts.Subject, Clusters: facts.Clusters, Why: all[i][0], Cure: CureOfDisagreement, MayReadAnything: true}
		route.unseenInputs = map[string]bool{}
		for _, file := range slices.Concat(node.Inputs(), node.WrittenWith()) {
			route.unseenInputs[file.Name()] = path.Ext(file.Name()) != ".snapshot"
		}
		routes = append(routes, route)
	}
	return routes
}

// CureOfDisagreement says what to do about one of the Disagreements.
const CureOfDisagreement = "take all snapshots anew; if it stays, compare with `argocd app manifests`, " +
	"and give vks-cmp Argo CD's version and build options"
