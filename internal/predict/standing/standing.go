// Package standing says what a Cluster is doing: whether it is at rest, and has all that Git gives it.
package standing

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/predict/nodes"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// State is what a Cluster is doing.
type State string

// The states.
const (
	Idle State = "idle"
	// Upgrading lasts from the merge of an edit to its nodes until every group has all its nodes on the current template.
	Upgrading State = "upgrading"
	// Unhealthy is not ready, and has no rollout under way.
	Unhealthy State = "unhealthy"
	// Stalled has a topology that Cluster API cannot carry out.
	Stalled State = "stalled"
	TKC     State = "tkc"
	// New is a Cluster that only Git has.
	New     State = "new"
	Unknown State = "unknown"
)

// States are all of them.
var States = []State{Idle, Upgrading, Unhealthy, Stalled, TKC, New, Unknown}

// Standing is a State, with what more is known of it.
type Standing struct {
	State  State
	Detail string
	snapshot.Progress
	// IsPending is set where an edit in Git waits to reach its nodes.
	IsPending bool
}

// IsUnderWay reports whether nodes are coming or going, or will with the next sync.
func (s Standing) IsUnderWay() bool { return s.IsPending || len(s.UnderWay) > 0 }

// IsInTrouble reports whether the Cluster will not come to rest by itself.
func (s Standing) IsInTrouble() bool { return s.State == Unhealthy || s.State == Stalled }

// Of takes the sync of what Git has for a Cluster.
func Of(o *predict.Outcome) Standing { return of(o, pendingEdit) }

// OfLive is Of without the edits that wait in Git.
func OfLive(o *predict.Outcome) Standing {
	return of(o, func(*predict.Outcome) string { return "" })
}

func of(o *predict.Outcome, findPending func(*predict.Outcome) string) Standing {
	state, live := o.State(), o.Live()
	switch {
	case live == nil && state.CoversClusters(o.Declared().GetNamespace()):
		return Standing{State: New}
	case live == nil:
		return Standing{State: Unknown, Detail: state.Lacks("Cluster")}
	case state.HasTKC(live):
		s := OfTKC(state, live, live.GetNamespace(), live.GetName())
		s.Progress = state.Progress(live)
		return s
	}

	pending := findPending(o)
	s := Standing{State: Idle, Progress: state.Progress(live), IsPending: pending != ""}
	switch stall := state.Stall(live); {
	case stall != "":
		s.State, s.Detail = Stalled, stall
	case len(s.UnderWay) > 0:
		s.State, s.Detail = Upgrading, s.Progress.Detail()
	case len(s.NotReady) > 0:
		s.State, s.Detail = Unhealthy, s.Progress.Detail()
	case s.IsPending:
		s.State, s.Detail, s.Updated = Upgrading, "Git has "+pending+", which is not synced", 0
	case !s.IsKnown:
		return Standing{State: Unknown, Detail: state.Lacks("MachineDeployment") + " or the control plane"}
	}
	if live.Paused() {
		s.Detail = strings.TrimSuffix(describePause(live)+"; "+s.Detail, "; ")
	}
	return s
}

// describePause says who has paused a live Cluster.
func describePause(live *cluster.Cluster) string {
	if _, isForAddons := live.Annotation(cluster.AnnotationPausedForAddons); isForAddons {
		return "the Supervisor has paused it until its add-ons are upgraded"
	}
	// Ownership that cannot be read shows no manager.
	owners, _ := merge.OwnersOf(live.Object)
	path := cluster.PausedPath
	if live.Get(path) != true {
		path = cluster.Annotations.Field(cluster.APIGroup + "/paused")
	}
	if claims := owners.On(path); len(claims) > 0 {
		return claims[0].Manager + " has paused it"
	}
	return "it is paused"
}

// pendingEdit names the first edit in Git that has an effect on nodes, and that the live Cluster lacks. It is "" for none.
func pendingEdit(o *predict.Outcome) string {
	if o.AwaitsRelease() {
		return o.To().Version.Name()
	}
	// A client-side apply drops what the Supervisor wrote at every sync, so no sync would end that.
	isClientSide := o.Delivery().ClientSide(o.Declared().Object)
	if len(o.SpecChanges()) == 0 {
		return pendingSecret(o)
	}
	for _, group := range nodes.Of(o) {
		at := slices.IndexFunc(group.Reasons, func(reason nodes.Reason) bool {
			isOfAnEdit := len(reason.Edit.Path) > 0 && (reason.Edit.New != nil || !isClientSide)
			return isOfAnEdit || reason.Effect == cluster.Create
		})
		if at >= 0 {
			return "an edit to " + group.Name + " (" + group.Reasons[at].Text + ")"
		}
	}
	return pendingSecret(o)
}

// pendingSecret is for a value that a snapshot hides. Only the plugin's digest shows that Git has another.
func pendingSecret(o *predict.Outcome) string {
	_, hasDigest := o.Live().Annotation(cluster.AnnotationDigest)
	if len(o.Unsure()) > 0 && hasDigest && o.Delivery().Plugin && !cluster.SameDigest(o.Live().Object, o.Declared().Object) {
		return "an edit, perhaps to a hidden value"
	}
	return ""
}
