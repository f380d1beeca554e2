package rules

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/ownclass"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// ClassesAndMalformedClusters finds the denials that no outcome shows: of Clusters that are no longer recognised, and of classes.
// state may be nil.
func ClassesAndMalformedClusters(state *snapshot.Snapshot, deliveries []delivery.Delivery) (findings report.Findings) {
	isUnrecognised := func(o *manifest.Object) bool { return o.Is(cluster.APIGroup, "Cluster") && !cluster.IsVKSCluster(o) }
	for _, o := range delivery.Select(deliveries, isUnrecognised) {
		_, hasTopology := cluster.From(o)
		live, _ := state.Cluster(o.GetNamespace(), o.GetName())
		_, isDecided := o.Annotation(cluster.AnnotationManaged)
		isBare := len(manifest.Keys(o.Get(cluster.Topology))) == 0 && !slices.ContainsFunc(cluster.References, o.Has) &&
			state.CoversClusters(o.GetNamespace())
		path, slipped := cluster.FindMisplacedTopology(o)
		lostItsTopology := !hasTopology && live != nil && live.IsVKS()
		seemsMalformed := isBare || lostItsTopology
		isSuspect := !isDecided && seemsMalformed
		if slipped || isSuspect {
			findings.Add(
				report.Error,
				report.TopologyMissing,
				o,
				path,
				describeMisplacedTopology(o, path),
				"put class, version and variables under spec.topology, in v1beta1 or v1beta2",
			)
		}
	}
	for _, o := range delivery.Select(deliveries, cluster.IsClass) {
		findings.AddFault(report.Error, report.ClassInvalid, ownclass.Check(o), "correct it; Cluster API denies such a class")
		findings = append(findings, checkClassChange(state, &cluster.Class{Object: o})...)
	}
	return findings
}

func describeMisplacedTopology(o *manifest.Object, found manifest.Path) string {
	switch {
	case slices.Equal(found, cluster.Topology):
		return "no Supervisor serves Clusters in " + o.GetAPIVersion()
	case len(found) == 0:
		return "it has no spec.topology"
	}
	return "what belongs in spec.topology stands in " + found.String() + "; is a key misspelled, or the indentation wrong?"
}

// checkClassChange is the ClusterClass's webhook. Argo CD applies a class before its Clusters, so the live ones count.
func checkClassChange(state *snapshot.Snapshot, class *cluster.Class) (findings report.Findings) {
	o, _ := state.Find(cluster.APIGroup, "ClusterClass", class.GetNamespace(), class.GetName())
	if o == nil {
		return nil
	}
	for _, cause := range (&cluster.Class{Object: o}).Incompatibilities(class) {
		findings.Add(
			report.Error,
			report.ClassIncompatible,
			class.Object,
			cluster.Spec,
			cause+", which Cluster API denies",
			"keep the kind",
		)
	}
	for _, live := range state.Clusters() {
		if own := state.Class(live); own == nil || own.Object != o {
			continue
		}
		for _, pool := range live.AllGroups()[1:] {
			if !slices.Contains(class.WorkerClasses(pool), pool.Class()) {
				findings.Add(
					report.Error,
					report.WorkerClassUndefined,
					class.Object,
					cluster.Spec.Field("workers"),
					fmt.Sprintf(
						"the worker class %s goes, and %s of Cluster %s uses it",
						pool.Class(),
						pool.Title(),
						live.QualifiedName(),
					),
					"move or remove that pool, sync, and only then remove the worker class",
				)
			}
		}
		if versions := class.Versions(); len(versions) > 0 && !slices.Contains(versions, string(live.Version())) {
			findings.Add(
				report.Error,
				report.ClassWindow,
				class.Object,
				cluster.Spec.Field("kubernetesVersions"),
				fmt.Sprintf(
					"kubernetesVersions lacks %s, which Cluster %s has",
					live.Version(),
					live.QualifiedName(),
				),
				"keep that version until the Cluster is upgraded",
			)
		}
	}
	return findings
}
