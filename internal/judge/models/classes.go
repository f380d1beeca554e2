package models

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

const onlyTopologies = ", and only Clusters with a topology are planned"

// claimClasses knows the objects of Cluster API other than Clusters. All that it can say of most is which Clusters they may reach.
func claimClasses(c *change.Change) (claims Claims) {
	classes := delivery.Select(c.After.Deliveries, cluster.IsClass)
	for object := range change.Each[*change.Object](c) {
		latest := object.Latest()
		switch {
		case !makesMachines(latest.Object):
		case latest.GetKind() == "Cluster" && isAnotherProviders(c, object):
			claims.harmless(object, "it is no VKS Cluster")
		case isClassPart(latest.Object) && object.After.Object == nil:
			claims.unknown(object, "it leaves Git, and Clusters may still be made from it", readByHand)
		case !isClassPart(latest.Object):
			claims.unknown(object, "it "+object.Text+onlyTopologies, readByHand)
		case !changesClassPart(c, object):
			claims.harmless(object, "no Cluster's machines are made from what differs")
		default:
			claims.harmless(object, "each class that uses it has its own entries")
			for _, class := range classesUsing(classes, latest.Object) {
				claims.changeClass(object, class, c.Clusters)
			}
		}
	}
	return claims
}

// isAnotherProviders reports whether the base, or the destination, shows that a Cluster is none of ours.
func isAnotherProviders(c *change.Change, object *change.Object) bool {
	managed, _ := cmp.Or(object.Before.Object, object.After.Object).Annotation(cluster.AnnotationManaged)
	isNew := object.Before.Object == nil && !slices.ContainsFunc(object.Clusters, func(one *change.Cluster) bool {
		return one.Subject.Name == object.Subject.Name
	})
	optedOut := object.Before.Object != nil && strings.EqualFold(managed, "false")
	return isNew || optedOut || !c.MayBeSupervisor(object.Subject.Supervisor)
}

// makesMachines reports whether an object of Cluster API may have machines of its own, or shape those of a Cluster.
func makesMachines(o *manifest.Object) bool {
	return cluster.IsClusterAPI(o) && o.Group() != "addons."+cluster.APIGroup
}

// isClassPart reports whether the object is a ClusterClass, or a template that one may use.
func isClassPart(o *manifest.Object) bool {
	isClassOrTemplate := o.GetKind() == "ClusterClass" || strings.HasSuffix(o.GetKind(), "Template")
	return cluster.IsClusterAPI(o) && isClassOrTemplate
}

// changesClassPart is false for a class or a template that is new to the Supervisor too, or that it is known to have as it is.
func changesClassPart(c *change.Change, object *change.Object) bool {
	if object.Before.Object == nil {
		state, o := c.State(object.Subject.Supervisor), object.After.Object
		live, _ := state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName())
		if live != nil && cluster.IsClass(o) {
			return differsFromLive(state, o)
		}
		return isInUse(c, o)
	}
	return !changesOnly(object, "metadata labels", "metadata annotations argocd.argoproj.io/sync-wave", "status")
}

// isInUse reports whether a Cluster that exists already is made from a class or a template of this name.
func isInUse(c *change.Change, part *manifest.Object) bool {
	classes := delivery.Select(c.Before.Deliveries, cluster.IsClass)
	return slices.ContainsFunc(c.Clusters, func(one *change.Cluster) bool {
		old, isCluster := cluster.From(cmp.Or(one.Before.Object, one.Live, manifest.New(nil, "")))
		switch {
		case !isCluster:
			return false
		case cluster.IsClass(part):
			// Under a state that lacks the class, the Cluster is still waiting for it.
			return old.Class().Name == part.GetName() && !one.State.CoversClusters(one.Subject.Namespace)
		}
		namesIt := func(class *manifest.Object) bool {
			return class.GetName() == old.Class().Name && holdsText(class.Get(cluster.Spec), part.GetName())
		}
		liveClass := one.State.Class(old)
		if liveClass != nil && namesIt(liveClass.Object) {
			return true
		}
		return slices.ContainsFunc(classes, namesIt)
	})
}

// classesUsing returns the class that a part is, or those that name it.
func classesUsing(classes []*manifest.Object, part *manifest.Object) []*manifest.Object {
	if cluster.IsClass(part) {
		return []*manifest.Object{part}
	}
	using := slices.DeleteFunc(slices.Clone(classes), func(class *manifest.Object) bool {
		return !holdsText(class.Get(cluster.Spec), part.GetName())
	})
	if len(using) == 0 {
		// Its class is not in Git.
		return []*manifest.Object{part}
	}
	return using
}

// changeClass tells that a class can replace the nodes of every Cluster that uses it, also of those that are not in sight.
// cause may be nil.
func (claims *Claims) changeClass(cause change.Difference, class *manifest.Object, clusters []*change.Cluster) {
	var findings report.Findings
	findings.Add(report.Unknown, report.NotChecked, class, nil,
		"the class or one of its templates changes, which can replace the nodes of every Cluster that uses it",
		"put the change into a class with a new name, and move Clusters to it one at a time")
	claims.add(cause, EntryOf(change.Subject{Kind: class.GetKind(), Namespace: class.GetNamespace(), Name: class.GetName()}, findings[0]))
	for _, one := range clusters {
		if !one.IsNew() && (&cluster.Cluster{Object: one.Latest().Object}).Class().Name == class.GetName() {
			claims.affectOne(cause, one, cluster.Unknown, "its class "+class.GetName()+" changes too", "")
		}
	}
}

// differsFromLive is false for a class or a template that the state lacks.
func differsFromLive(state *snapshot.Snapshot, o *manifest.Object) bool {
	live, _ := state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName())
	if live == nil || !cluster.IsClass(o) {
		return false
	}
	return !covers(live.Get(cluster.Spec), o.Get(cluster.Spec)) || losesKey(live.Get(cluster.Spec), o.Get(cluster.Spec))
}

// covers is equality but for the fields that only live has, which are the server's defaults.
func covers(live, declared manifest.Value) bool {
	switch typed := declared.(type) {
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, typed, covers)
	case map[string]any:
		fields, _ := live.(map[string]any)
		return !slices.ContainsFunc(manifest.Keys(typed), func(key string) bool { return !covers(fields[key], typed[key]) })
	}
	return manifest.Equal(live, declared)
}

// losesKey reports whether live has a value that declared lacks, and that is none of the server's defaults.
func losesKey(live, declared manifest.Value) bool {
	items, _ := live.([]any)
	counterparts, _ := declared.([]any)
	for i := range min(len(items), len(counterparts)) {
		if losesKey(items[i], counterparts[i]) {
			return true
		}
	}
	was, now := manifest.New(live, "").Object, manifest.New(declared, "").Object
	return slices.ContainsFunc(manifest.Keys(was), func(key string) bool {
		if _, isMapping := was[key].(map[string]any); isMapping || now[key] != nil {
			return losesKey(was[key], now[key])
		}
		return key != "namespace" && was[key] != false && was[key] != "" && !manifest.IsEmpty(was[key])
	})
}
