package nodes

import "github.com/vks-cmp/vks-cmp/internal/vks/cluster"

// holdOf says what holds back a group's effects: the Cluster's pause, or a deferred upgrade.
// released are the effects of a hold that the sync ends.
func (u update) holdOf(old, group cluster.Group, reasons []Reason) (hold string, released []Reason) {
	isBehind, isKnown := u.isBehind(old)
	switch {
	// A pause that Git does not declare is the Supervisor's, and passes by itself.
	case u.Declared().Paused() && len(reasons) > 0:
		return "the Cluster is paused", nil
	case u.Before().Paused() && !u.After().Paused():
		return "", []Reason{unknown("the pause ends, and what changed during it takes effect")}
	case group.Deferral() != "":
		if u.VersionMoves() || isBehind {
			return group.Deferral(), nil
		}
	case old.Deferral() != "" && isBehind:
		return "", []Reason{roll("its deferred upgrade to " + string(u.After().Version()) + " goes ahead")}
	case old.Deferral() != "" && !isKnown:
		return "", []Reason{unknown("its upgrade is no longer deferred, and goes ahead if one is pending")}
	}
	return "", nil
}

// isBehind reports whether the group's template has another version than the Cluster has when the sync starts.
func (u update) isBehind(group cluster.Group) (isBehind, isKnown bool) {
	if u.Live() == nil {
		return false, false
	}
	live, found := u.State().Nodes(u.Live(), group)
	isBehind = live.Template != u.Live().Version() || !live.Template.HasPrefix(u.From().Version.Kubernetes())
	return found && isBehind, found
}
