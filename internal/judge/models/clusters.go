package models

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// claimClusterFields knows what an edit of a Cluster does to its nodes.
func claimClusterFields(c *change.Change) (claims Claims) {
	for difference := range change.Each[*change.OfCluster](c) {
		switch one := difference.Cluster; difference.Part {
		case change.Arrival:
			claims.claimArrival(c, difference)
		case change.OtherField:
			claims.claimOtherField(difference)
		case change.Spec:
			if one.Err != nil {
				claims.affectOne(difference, one, cluster.Unknown, one.Err.Error(), "")
			} else {
				claims.harmless(difference, "each node group that this reaches has its own entries")
			}
		}
	}

	edits := parallel.Map(c.Clusters, func(one *change.Cluster) (own Claims) {
		if one.Stays() {
			own.claimEdit(c, one)
		}
		return own
	})
	for _, own := range edits {
		claims.Entries, claims.Warnings = append(claims.Entries, own.Entries...), append(claims.Warnings, own.Warnings...)
	}
	return claims
}

// claimEdit is for a Cluster that both sides have, whether it is edited or only synced.
func (claims *Claims) claimEdit(c *change.Change, one *change.Cluster) {
	before, after := one.Before.Delivery, one.After.Delivery
	if one.FromBase != nil && ChargeOf(c, one).FromBase != nil {
		claims.addSync(one, one.FromBase)
	} else if one.IsEdited || len(one.Lifted) > 0 || c.Syncs(c.After.NodeOf(after)) {
		claims.Entries = append(claims.Entries, destruction(one, one.After, nil)...)
	}
	if before.App == nil || after.App == nil || one.IsTKC() {
		return
	}
	moves := c.Counterpart(c.Before.NodeOf(before)) != c.After.NodeOf(after)
	becomesClientSide := moves || !before.ClientSide(one.Before.Object)
	if after.ClientSide(one.After.Object) && becomesClientSide {
		claims.affectOne(nil, one, cluster.Unknown, clientSideSync, "run `vks-cmp patch --write`")
	}
}

// claimArrival is for a Cluster that only the change has. It is new only if nothing shows that it runs already.
func (claims *Claims) claimArrival(c *change.Change, arrival *change.OfCluster) {
	one, current := arrival.Cluster, arrival.Cluster.After
	unknown := func(text, cure string) { claims.affectOne(arrival, one, cluster.Unknown, text, cure) }
	namesakes := c.Namesakes(one)
	wasThere := func(other *change.Cluster) bool { return other.Before.Object != nil }
	wasTKC := func(other *change.Cluster) bool { return other.IsTKC() && wasThere(other) }
	loose := c.Before.LooseCopy(current.Object)
	mendsGap := false
	for gap := range change.Each[*change.Gap](c) {
		if gap.Before != nil && len(repo.Gaps{*gap.Before}.Of(repo.Broken, repo.Unread, repo.Foreign)) > 0 {
			mendsGap = true
		}
	}

	switch {
	case current.Delivery.App == nil && c.Before.Covers(current.Delivery.Path) && !slices.ContainsFunc(namesakes, wasThere):
		claims.harmless(arrival, "it only stands by itself since the last user of its file has gone")
	case one.Err != nil:
		unknown(one.Err.Error(), "")
	case !one.IsTKC() && slices.ContainsFunc(namesakes, wasTKC) && !isKnownRetired(one):
		const cure = "retire it, and merge what `vks-cmp snapshot` then writes before this change"
		unknown("it takes the place of a TanzuKubernetesCluster that no snapshot shows retired", cure)
	case one.IsStateKnown():
		claims.harmless(arrival, "its entries compare it with what runs")
		claims.addSync(one, one.FromLive)
		if one.TrackedBy != "" && one.Tracker == nil && current.Delivery.App != nil {
			unknown("it runs already, and belongs to the Application "+one.TrackedBy+", which is not in this repository", readByHand)
		}
	case loose != nil && current.Delivery.App != nil && !manifest.Equal(loose.Get(cluster.Spec), current.Get(cluster.Spec)):
		unknown("it gets an Application and another spec at once", "merge one after the other")
	case mendsGap:
		unknown("it is not in the part of the base revision that could be read", takeSnapshot)
	default:
		claims.harmless(arrival, "it is new in Git")
		claims.addSync(one, one.FromLive)
	}
}

// isKnownRetired reports whether the state has a Cluster that runs without the TanzuKubernetesCluster of its name.
func isKnownRetired(one *change.Cluster) bool {
	live, _ := one.State.Cluster(one.Subject.Namespace, one.Subject.Name)
	return live != nil && !one.State.HasTKC(live)
}

// controllerDomains end the prefixes of the annotations that Cluster API and the Supervisor read.
var controllerDomains = []string{cluster.APIGroup, "vmware.com"}

// knownAnnotations are those of such a domain that replace no node, or whose effect a sync's prediction tells.
var knownAnnotations = []string{
	cluster.APIGroup + "/paused",
	"before-upgrade.hook.cluster." + cluster.APIGroup + "*",
	cluster.AnnotationConcurrency,
	cluster.AnnotationSkipSystemChecks,
	"unsafe.topology." + cluster.APIGroup + "/*",
	"run.tanzu.vmware.com/resolve-*",
}

// claimOtherField knows the fields of a Cluster outside its spec.
func (claims *Claims) claimOtherField(difference *change.OfCluster) {
	one, field := difference.Cluster, difference.Field
	path, writer := field.Path, cluster.Describe(field.Path).Writer
	isEntryOf := func(parent manifest.Path) bool { return path.Within(parent) && len(path) == len(parent)+1 }
	switch {
	case isWithin(path, "metadata ownerReferences") && field.New != nil:
		// Kubernetes deletes an object whose owner does not exist.
	case writer == cluster.WrittenByTool || writer == cluster.WrittenByServer:
		claims.harmless(difference, "a tool keeps that for itself")
	case isWithin(path, "apiVersion", "status", "metadata finalizers", "metadata ownerReferences"):
		claims.harmless(difference, "that reaches no node")
	case isWithin(path, "metadata namespace") && one.Subject.Source != "":
		text := "it is the same Cluster only if its Application, which is not in Git, has the namespace " + cmp.Or(
			one.Before.GetNamespace(), one.After.GetNamespace())
		claims.affectOne(difference, one, cluster.Unknown, text, change.CureOfMissingApplication)
	case isEntryOf(cluster.Labels):
		claims.noteMetadata(difference, "label")
	case isEntryOf(cluster.Annotations):
		key := path[len(path)-1].Field
		domain, _, _ := strings.Cut(key, "/")
		isRead := slices.ContainsFunc(controllerDomains, func(suffix string) bool { return strings.HasSuffix(domain, suffix) })
		isKnown := slices.ContainsFunc(knownAnnotations, func(pattern string) bool { return cluster.MatchesWord(pattern, key) })
		if !isRead || isKnown || writer != cluster.WrittenByUser {
			claims.noteMetadata(difference, "annotation")
		}
	}
}

// noteMetadata tells of a label or an annotation. It replaces no node, and is no "unchanged" either.
func (claims *Claims) noteMetadata(difference *change.OfCluster, sort string) {
	policy, field := difference.Cluster.After.Delivery.Redact, difference.Field
	step := policy.Show(field.Path, field.Old) + " → " + policy.Show(field.Path, field.New)
	claims.affectOne(difference, difference.Cluster, ledger.Note, sort+" "+field.Path[len(field.Path)-1].Field+": "+step, "")
}
