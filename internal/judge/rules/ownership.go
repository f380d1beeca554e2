package rules

import (
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func (s clusterCheck) checkOwnership() {
	if err := s.State().CheckLists(s.Live()); err != nil {
		s.reportAtomicLists(err)
		return
	}
	if s.Live() == nil {
		return
	}
	for _, stuck := range s.Stuck() {
		severity := report.Warning
		if stuck.Removed {
			severity = report.Error
		}
		cause, cure := stuck.Explain(s.State(), s.Live())
		s.add(severity, report.RemovalBlocked, stuck.Path, cause, cure)
	}
	for _, unsure := range s.Unsure() {
		s.notChecked(unsure.Path.String(), unsure.Cause)
	}
	if len(s.Owners()) == 0 {
		s.notChecked("ownership", "the snapshot has no managedFields; kubectl needs --show-managed-fields")
	}
	for _, path := range lostEntries(s.Before(), s.Applied()) {
		// The Supervisor writes only its schema's defaults on a current class, and writes them again at admission.
		if !s.IsOnCurrentClass() || !manifest.Equal(s.After().Get(path), s.Before().Get(path)) {
			s.reportDeletion(path)
		}
	}
}

// lostEntries lists the variables, overrides and pools of before that after lacks.
func lostEntries(before, after *cluster.Cluster) []manifest.Path {
	var lost []manifest.Path
	for _, list := range append(before.VariableLists(), cluster.Pools) {
		if group, _, inGroup := cluster.SplitGroup(list); inGroup && group.Within(cluster.Pools) && !after.Has(group) {
			continue
		}
		for _, name := range before.VariableNames(list) {
			if !after.Has(list.Named(name)) {
				lost = append(lost, list.Named(name))
			}
		}
	}
	return lost
}

func (s clusterCheck) reportDeletion(path manifest.Path) {
	variable, _, isVariable := cluster.SplitVariable(path)
	message := "the next sync deletes " + path.String()
	if !isVariable {
		message += " with its nodes"
	}
	clientSide := s.Delivery().ClientSide(s.Declared().Object)
	isUnownedEntry := clientSide && !s.Owners().On(path).HasArgo()
	isSupervisorsEntry := clientSide && isVariable && s.Live().IsSupervisorVariable(variable)
	s = s.causedBy(report.ClientSideApply, isUnownedEntry || isSupervisorsEntry)
	switch supervisors := isVariable && s.Live().IsSupervisorVariable(variable); {
	case supervisors && clientSide:
		s.add(report.Error, report.SyncDeletes, path, message+", which the Supervisor wrote", audit.RunPatch)
	case supervisors:
		s.add(report.Error, report.SyncDeletes, path, message+", which the Supervisor wrote",
			"before merging, run `"+s.State().ReleaseCommand(s.Live().Object)+"`")
	case s.Owners().On(path).HasArgo():
		s.add(
			report.Warning,
			report.SyncDeletes,
			path,
			message+", which left Git",
			"if that is meant, `vks-cmp plan` shows which nodes it replaces",
		)
	default:
		s.add(report.Error, report.SyncDeletes, path, message+", which Argo CD never applied", "declare it in Git as it is live")
	}
}

func (s clusterCheck) reportAtomicLists(cause error) {
	var lost []string
	if s.Live() != nil {
		for _, path := range lostEntries(s.Before(), s.Declared()) {
			lost = append(lost, path.String())
		}
	}
	message := cause.Error()
	if len(lost) > 0 {
		message += "; the next one loses " + strings.Join(lost, ", ")
	}
	s.add(report.Error, report.AtomicLists, cluster.Variables, message, snapshot.AtomicListsCure)
}
