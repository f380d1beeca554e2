package snapshot

import (
	"fmt"
	"slices"
	"strings"
)

// LossesSince says what would be lost if this reading of a Supervisor took the place of an earlier one.
func (s *Snapshot) LossesSince(earlier *Snapshot) []string {
	if sign := s.signOfAnotherSupervisor(earlier); sign != "" {
		return []string{sign}
	}
	var losses []string
	for kind, cause := range s.Record.Unread {
		couldBeRead := earlier.Record.Namespace != "" && earlier.Record.Unread[kind] == ""
		isForbiddenNow := cause == Forbidden && couldBeRead && kind != KindSchema
		if isForbiddenNow || earlier.hasKind(kind) {
			losses = append(losses, fmt.Sprintf("it would lose %s (%s)", kind, cause))
		}
	}
	// The record does not tell of these kinds where a Supervisor lacks them.
	for _, kind := range s.Record.Unserved {
		if earlier.hasKind(kind) {
			losses = append(losses, fmt.Sprintf("it would lose %s (%s)", kind, Absent))
		}
	}
	for kind, namespaces := range s.Record.ForbiddenIn {
		for _, namespace := range namespaces {
			if earlier.Record.Covers(kind, namespace) {
				losses = append(losses, fmt.Sprintf("it would lose %s in %s (%s)", kind, namespace, Forbidden))
			}
		}
	}
	slices.Sort(losses)
	return losses
}

func (s *Snapshot) hasKind(kind string) bool {
	for _, namesakes := range s.byName {
		if namesakes[0].GetKind() == kind {
			return true
		}
	}
	return false
}

// signOfAnotherSupervisor is "" where there is none. Beside the address it asks the Clusters,
// since an older snapshot has no address, and a tunnel gives every Supervisor the same.
func (s *Snapshot) signOfAnotherSupervisor(earlier *Snapshot) string {
	if was := earlier.Record.Server; was != "" && !strings.EqualFold(was, s.Record.Server) {
		return fmt.Sprintf("it is of %s, and the context reaches another Supervisor, %s", was, s.Record.Server)
	}
	expected := 0
	for _, c := range earlier.clusters {
		if live, _ := s.Cluster(c.GetNamespace(), c.GetName()); live != nil {
			return ""
		}
		if s.CoversClusters(c.GetNamespace()) {
			expected++
		}
	}
	lastOneIsDeleted := expected == 1 && earlier.Record.Server != "" && len(s.clusters) == 0
	if expected == 0 || lastOneIsDeleted {
		return ""
	}
	return s.Record.Server + " has none of its Clusters, so the context may reach another Supervisor"
}
