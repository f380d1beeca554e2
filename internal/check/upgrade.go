package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

func (s *subject) checkUpgrade() {
	if s.live == nil {
		return
	}
	for _, change := range s.prediction.Changes() {
		if field := cluster.Describe(change.Path); field.Immutable {
			severity, doubt := report.Error, ""
			if field.Unverified {
				severity, doubt = report.Warning, " (unverified)"
			}
			s.add(severity, report.NetworkImmutable, change.Path,
				fmt.Sprintf("%s cannot change after creation%s: it is %s, and Git makes it %s", change.Path, doubt, cluster.Show(change.Path, change.Old), cluster.Show(change.Path, change.New)),
				"restore the live value, or create a new cluster")
		}
	}
	from, to := s.live.Version(), s.after().Version()
	if from == to {
		return
	}
	have, want := from.Numbers(), to.Numbers()
	shared := min(len(have), len(want))
	class := s.state.Class(s.after())
	switch {
	case slices.Compare(want[:shared], have[:shared]) < 0:
		s.add(report.Error, report.VersionDowngrade, cluster.VersionPath,
			fmt.Sprintf("%s is lower than the live %s, and Cluster API refuses a downgrade", to, from), "write "+string(from)+" or a newer version")
	case to.Minor() > from.Minor()+1 && (class == nil || !class.PlansUpgrades()):
		s.add(report.Error, report.VersionSkipsMinor, cluster.VersionPath, fmt.Sprintf("%s to %s skips a minor version", from, to),
			fmt.Sprintf("upgrade to v1.%d first, and let that finish", from.Minor()+1))
	}
	if behind, known := s.state.Upgrading(s.live); len(behind) > 0 {
		s.add(report.Error, report.UpgradeInProgress, cluster.VersionPath,
			fmt.Sprintf("the upgrade to %s is not finished (%s), and the version cannot change until it is", from, strings.Join(behind, "; ")),
			"keep "+string(from)+" until every node runs it")
	} else if !known {
		s.notChecked("whether the last upgrade has finished", s.state.Lacks("MachineDeployment")+" or the control plane")
	}
}

func (s *subject) checkClass() {
	ref := s.declared.Class()
	path, _ := s.declared.ClassPaths()
	if s.live != nil && apply.IsRebased(s.live, s.declared) {
		s.add(report.Warning, report.ClassRebase, path, fmt.Sprintf("the Supervisor has moved the Cluster from %s to %s, and keeps it there", ref.Name, s.live.Class().Name),
			"`vks-cmp drift` prints the class and variables for Git")
	}
	class := s.state.Class(s.declared)
	switch {
	case s.state == nil:
	case class != nil:
		s.checkVariables(class)
	case ref.IsStock() && (s.live != nil && s.after().Class() != ref || ref.Name == "builtin-generic"):
		s.notChecked("the variables", "the snapshot lacks the class "+ref.Name)
	case s.state.Record.Covers("ClusterClass", s.declared.GetNamespace()) && (ref.Namespace == "" || ref.Namespace == cluster.PublicNamespace):
		s.add(report.Error, report.ClassNotFound, path, "the Supervisor has no ClusterClass "+ref.Name, "name a class that `kubectl get clusterclasses -n "+cluster.PublicNamespace+"` lists, or create it first")
	default:
		s.notChecked("the variables and the class's versions", "the snapshot lacks the class "+ref.Name)
	}
	if class = s.state.Class(s.after()); class != nil {
		s.checkWindow(class, path)
	}
}

func (s *subject) checkWindow(class *cluster.Class, classPath manifest.Path) {
	after := s.after()
	version := after.Version()
	if s.resolved != nil {
		version = release.Version(s.resolved.Version)
	}
	moves := s.live == nil || s.live.Version() != version
	if version.Minor() < 0 || !moves && s.live.Class().Name == after.Class().Name {
		return
	}
	oldest, newest := class.Window()
	window := fmt.Sprintf("class %s supports %s to %s, not %s", class.GetName(), oldest, newest, version)
	target := s.state.RebaseTarget(version)
	rebases := moves && class.Ref().IsStock() && target != nil && target.Ref().StockVersion().Compare(class.Ref().StockVersion()) > 0
	switch {
	case rebases && !after.SkipsRebase():
		if s.live != nil || s.state.CoversClusters(s.declared.GetNamespace()) || !class.Supports(version) {
			s.add(report.Warning, report.ClassRebase, classPath,
				fmt.Sprintf("with %s the Supervisor moves the Cluster from %s to %s, and converts its variables", version, class.GetName(), target.GetName()),
				"after the sync, `vks-cmp drift` prints the class and variables for Git")
		}
	case class.Supports(version):
	case rebases:
		s.add(report.Error, report.ClassWindow, cluster.VersionPath, window+", and "+cluster.AnnotationSkipRebase+" keeps the Cluster on it",
			"remove that annotation, from the live Cluster too, so that the Supervisor moves it to "+target.GetName())
	case target != nil:
		s.add(report.Error, report.ClassWindow, cluster.VersionPath, window, "use a version in that range, or a class that supports it, such as "+target.GetName())
	case class.Ref().IsStock() && !after.SkipsRebase() && version.Minor() > newest.Minor() && !s.state.Record.Covers("ClusterClass", ""):
		s.notChecked("whether a newer class takes over ("+window+")", "the snapshot may lack the classes of "+cluster.PublicNamespace)
	default:
		s.add(report.Error, report.ClassWindow, cluster.VersionPath, window+", and no class of the Supervisor does", "use a version in that range, or upgrade VKS first")
	}
}
