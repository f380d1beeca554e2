package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (s clusterCheck) checkClass() {
	ref := s.Declared().Class()
	path, _ := s.Declared().ClassPaths()
	if s.Live() != nil && cluster.IsRebased(s.Live(), s.Declared()) {
		s.add(
			report.Warning,
			report.ClassRebase,
			path,
			fmt.Sprintf("the Supervisor has moved the Cluster from %s to %s, and keeps it there", ref.Name, s.Live().Class().Name),
			"`vks-cmp migrate --class live --write` puts its class and variables into Git",
		)
	}
	class := s.State().Class(s.Declared())
	isOwnOrPublic := ref.Namespace == "" || ref.Namespace == cluster.PublicNamespace
	switch {
	case s.State() == nil || ref.Name == "":
	case class != nil:
		s.checkVariables(class)
	case ref.IsStock() && s.Live() != nil && s.Predicted().Class() != ref, ref.Name == "builtin-generic":
		s.notChecked("the variables", "the snapshot lacks the class "+ref.Name)
	case s.State().Record.Covers("ClusterClass", s.Declared().GetNamespace()) && isOwnOrPublic:
		s.add(
			report.Error,
			report.ClassNotFound,
			path,
			"the Supervisor has no ClusterClass "+ref.Name,
			"name a class that `kubectl get clusterclasses -n "+cluster.PublicNamespace+"` lists, or create it first",
		)
	default:
		s.notChecked("the variables and the class's versions", "the snapshot lacks the class "+ref.Name)
	}
	if s.Class() != nil {
		s.checkWindow(s.Class(), path)
		s.checkMove(path)
		s.checkListedVersion()
	}
}

func (s clusterCheck) checkWindow(class *cluster.Class, classPath manifest.Path) {
	after := s.Predicted()
	version := after.Version()
	if s.Resolution() != nil {
		version = s.Resolution().Release.Kubernetes
	}
	moves := s.Before() == nil || s.VersionMoves()
	changesNothing := !moves && s.Before().Class().Name == after.Class().Name
	if version.Minor() < 0 || changesNothing {
		return
	}
	oldest, newest := class.Window()
	window := fmt.Sprintf(
		"class %s supports %s to %s, not %s",
		class.GetName(),
		cmp.Or(oldest, "the oldest"),
		cmp.Or(newest, "the newest"),
		version,
	)
	target := s.State().RebaseTarget(version)
	rebases := s.NewerClass() != nil
	switch {
	case rebases && !s.SkipsRebase():
		if s.Live() != nil || s.State().CoversClusters(s.Declared().GetNamespace()) || !class.Supports(version) {
			s.add(
				report.Warning,
				report.ClassRebase,
				classPath,
				fmt.Sprintf(
					"with %s the Supervisor moves the Cluster from %s to %s, and converts its variables",
					version,
					class.GetName(),
					target.GetName(),
				),
				"after the sync, `vks-cmp migrate --class live --write` puts them into Git",
			)
		}
	case class.Supports(version):
	case rebases:
		s.add(
			report.Error,
			report.ClassWindow,
			cluster.VersionPath,
			window+", and "+cluster.AnnotationSkipRebase+" keeps the Cluster on it",
			"remove that annotation, from the live Cluster too, so that the Supervisor moves it to "+target.GetName()+
				" (`vks-cmp upgrade --rebase`), or first run `vks-cmp migrate --class NAME`",
		)
	case target != nil:
		s.add(
			report.Error,
			report.ClassWindow,
			cluster.VersionPath,
			window,
			"use a version in that range, or a class that supports it, such as "+target.GetName(),
		)
	case class.Ref().IsStock() && !after.SkipsRebase() && newest != "" && version.Minor() > newest.Minor() &&
		!s.State().Record.Covers("ClusterClass", ""):
		s.notChecked("whether a newer class takes over ("+window+")", "the snapshot may lack the classes of "+cluster.PublicNamespace)
	default:
		s.add(
			report.Error,
			report.ClassWindow,
			cluster.VersionPath,
			window+", and no class of the Supervisor does",
			"use a version in that range, or upgrade VKS first",
		)
	}
}

// checkMove covers a live Cluster's step to another class.
func (s clusterCheck) checkMove(path manifest.Path) {
	if s.Live() == nil || s.Live().Class().Name == s.Predicted().Class().Name {
		return
	}
	old, ref := s.State().Class(s.Live()), s.Live().Class()
	if old == nil && !ref.IsStock() && s.State().Record.Covers("ClusterClass", cmp.Or(ref.Namespace, s.Live().GetNamespace())) {
		s.add(
			report.Error,
			report.ClassNotFound,
			path,
			"Cluster API cannot validate the move, since the old class "+ref.Name+" is gone",
			"create the old class again until the move is done",
		)
	} else if old != nil {
		for _, cause := range old.Incompatibilities(s.Class()) {
			s.add(report.Error, report.ClassIncompatible, path, fmt.Sprintf("the Cluster cannot move from %s to %s: %s",
				ref.Name, s.Class().GetName(), cause), "use a class with the same kinds of template, or create a new cluster")
		}
	}
}

// checkListedVersion needs the whole version, since the Supervisor completes it before Cluster API looks.
func (s clusterCheck) checkListedVersion() {
	version := s.To().Version.Kubernetes()
	isListed := func(listed string) bool { return release.ParseVersion(listed).HasPrefix(version) }
	if versions := s.Class().Versions(); len(versions) > 0 && !slices.ContainsFunc(versions, isListed) {
		s.add(
			report.Error,
			report.ClassWindow,
			cluster.VersionPath,
			fmt.Sprintf("class %s does not list %s", s.Class().GetName(), version),
			"use one of: "+strings.Join(versions, ", "),
		)
	}
}
