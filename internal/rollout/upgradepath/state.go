package upgradepath

import "github.com/vks-cmp/vks-cmp/internal/vks/snapshot"

// State is what a Cluster is doing.
type State string

// The states.
const (
	Idle State = "idle"
	// Upgrading lasts until every group has all its nodes on the current template.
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
}

// Standing reads a Cluster's state from its nodes.
func (s Planner) Standing() Standing {
	switch {
	case s.Live() == nil && s.State().CoversClusters(s.Declared().GetNamespace()):
		return Standing{State: New}
	case s.Live() == nil:
		return Standing{State: Unknown, Detail: s.State().Lacks("Cluster")}
	case s.HasTKC():
		return Standing{State: TKC}
	}
	progress := s.State().Progress(s.Live())

	switch stall := s.State().Stall(s.Live()); {
	case stall != "":
		return Standing{Stalled, stall, progress}
	case len(progress.UnderWay) > 0:
		return Standing{Upgrading, progress.Detail(), progress}
	case len(progress.NotReady) > 0:
		return Standing{Unhealthy, progress.Detail(), progress}
	case s.IsPending():
		progress.Updated = 0
		return Standing{Upgrading, "Git has " + s.To().Version.Name() + ", which is not synced", progress}
	case !progress.IsKnown:
		return Standing{State: Unknown, Detail: s.State().Lacks("MachineDeployment") + " or the control plane"}
	}
	return Standing{State: Idle, Progress: progress}
}
