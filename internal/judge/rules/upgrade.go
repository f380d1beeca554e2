package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (s clusterCheck) checkUpgrade() {
	if s.Before() == nil || !s.VersionMoves() {
		return
	}
	from, to := s.From().Version.Kubernetes(), s.To().Version.Kubernetes()
	denial, lifted := report.Error, ""
	if _, isUnsafe := s.Applied().Annotation(cluster.AnnotationUnsafeVersion); isUnsafe {
		denial, lifted = report.Warning, "; "+cluster.AnnotationUnsafeVersion+" lifts that check"
	}
	have, want := from.Numbers(), to.Numbers()
	shared := min(len(have), len(want))
	plansUpgrades := s.Class() != nil && s.Class().PlansUpgrades()
	switch {
	case slices.Compare(want[:shared], have[:shared]) < 0:
		s.add(
			denial,
			report.VersionDowngrade,
			cluster.VersionPath,
			fmt.Sprintf("%s is lower than the live %s, and Cluster API refuses a downgrade", to, from)+lifted,
			"write "+string(from)+" or a newer version",
		)
	case to.Minor() > from.Minor()+1 && !plansUpgrades:
		s.add(denial, report.VersionSkipsMinor, cluster.VersionPath, fmt.Sprintf("%s to %s skips a minor version", from, to)+lifted,
			fmt.Sprintf("upgrade to v1.%d first, and let that finish", from.Minor()+1))
	}
	s.checkPinnedPackages()
	if s.Live() == nil || !s.Live().Version().HasPrefix(from) {
		return
	}
	s.checkAddonsOnUpgrade()
	s.checkSystemChecks()
	if behind, known := s.State().Upgrading(s.Live()); len(behind) > 0 {
		s.causedBy(report.TKRDataMissing, true).add(denial, report.UpgradeInProgress, cluster.VersionPath,
			fmt.Sprintf("the upgrade to %s is not finished (%s), and the version cannot change until it is", from,
				strings.Join(behind, "; "))+
				lifted,
			"keep "+string(from)+" until every node runs it")
	} else if !known {
		s.notChecked("whether the last upgrade has finished", s.State().Lacks("MachineDeployment")+" or the control plane")
	} else if rolling := s.State().RollingPools(s.Live()); len(rolling) > 0 && lifted == "" {
		message := rolling[0].Title() + " is being rolled, and a new version is denied if one of its old Machines has an older one"
		s.add(report.Unknown, report.NotChecked, cluster.VersionPath, message, "wait with `vks-cmp status --live --wait 2h`")
	}
}

func (s clusterCheck) checkSystemChecks() {
	condition := s.Live().Condition("SystemChecksSucceeded")
	if !condition.IsFalse() {
		return
	}
	severity, message := report.Error, "the Supervisor denies an upgrade while SystemChecksSucceeded is false ("+condition.Reason+")"
	if _, isOverridden := s.Applied().Annotation(cluster.AnnotationSkipSystemChecks); isOverridden {
		severity, message = report.Warning, "SystemChecksSucceeded is false ("+condition.Reason+"), and an annotation overrides that check"
	}
	cure := "cure what `" + s.State().Kubectl("describe", "cluster", s.Live().Object) + "` names in that condition"
	s.add(severity, report.SystemChecksFailed, cluster.VersionPath, message, cure)
}
