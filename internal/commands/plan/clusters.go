package plan

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (c *comparison) compareClusters() {
	before, isMatched := c.matchClusters()
	c.mendsGap = slices.ContainsFunc(c.Base.Gaps.Of(repo.Broken, repo.Unread), func(gap repo.Gap) bool { return !c.stays(gap) })
	for i, current := range c.after.clusters {
		c.state = c.states[current.Delivery.Server()]
		first := len(c.Clusters)
		if at, existed := before[i]; existed {
			c.planKept(c.before.clusters[at], current)
			c.bind(first, current.Key(), c.before.clusters[at].Object, current.Object)
		} else {
			c.planArrived(current)
			c.bind(first, current.Key(), nil, current.Object)
		}
	}
	for i, old := range c.before.clusters {
		c.state = c.states[old.Delivery.Server()]
		if first := len(c.Clusters); !isMatched[i] && cluster.HoldsNodes(old.Object) {
			c.planGone(old)
			c.bind(first, old.Key(), old.Object, nil)
		}
	}
}

// bind sets IsEdited and Binding on c.Clusters[first:].
func (c *comparison) bind(first int, key string, before, after *manifest.Object) {
	for i := first; i < len(c.Clusters); i++ {
		planned := &c.Clusters[i]
		planned.IsEdited = before == nil || after == nil || !manifest.Equal(before.Content(), after.Content())
		if planned.IsEdited || !planned.isUnchanged() {
			planned.Binding = fingerprint(before, after) + c.ties[key]
		}
	}
}

// matchClusters pairs those of one Supervisor, namespace and name. Loose overlays for
// several Supervisors can repeat a name, so the same source is matched first.
func (c *comparison) matchClusters() (before map[int]int, isMatched map[int]bool) {
	byTitle := map[string][]int{}
	for i, old := range c.before.clusters {
		byTitle[old.Title()] = append(byTitle[old.Title()], i)
	}
	before, isMatched = map[int]int{}, map[int]bool{}
	for _, anySource := range []bool{false, true} {
		for i, current := range c.after.clusters {
			for _, at := range byTitle[current.Title()] {
				_, isTaken := before[i]
				old := c.before.clusters[at].Delivery
				isSamePlace := anySource || old.Source == current.Delivery.Source
				if !isTaken && !isMatched[at] && old.Server() == current.Delivery.Server() && isSamePlace {
					before[i], isMatched[at] = at, true
				}
			}
		}
	}
	return before, isMatched
}

// outcome is nil where the Cluster cannot be told from its namesakes, which it reports.
func (c *comparison) outcome(old *cluster.Cluster, current delivery.Declared) *predict.Outcome {
	predictor := predict.Predictor{Snapshot: c.synced[current.Delivery.Server()]}
	o, err := predictor.PredictFromBase(context.Background(), old, current)
	if err != nil {
		c.setAllGroups(current, reason{cluster.Unknown, err.Error()})
	}
	return o
}

func (c *comparison) planKept(old, current delivery.Declared) {
	if !cluster.HoldsNodes(old.Object) && !cluster.HoldsNodes(current.Object) {
		return
	}
	copies := c.after.copiesOf(current)
	if old.Rival != "" && current.Rival != "" && fingerprint(c.before.copiesOf(old)...) != fingerprint(copies...) {
		c.bearOn([]delivery.Declared{current}, reason{cluster.Unknown, "several Applications deliver it, and a copy changes"})
		c.tieTo([]delivery.Declared{current}, copies...)
	}
	bearings := slices.Concat(c.bearings[current.Key()], c.deliveryReasons(old, current))
	isSynced := c.syncs[c.after.nodeOf(current.Delivery)] && destroys(current.Delivery, current.Object, nil) != nil
	isUnchanged := manifest.Equal(old.Content(), current.Content()) && !isSynced && old.Rival == current.Rival
	switch {
	case cluster.IsTKC(current.Object):
		if !manifest.Equal(old.Get(cluster.Spec), current.Get(cluster.Spec)) {
			bearings = append(bearings, reason{cluster.Unknown, tkcChanges})
		}
		if cause := destroys(current.Delivery, current.Object, nil); cause != nil && !isUnchanged {
			bearings = append(bearings, *cause)
		}
		if len(bearings) == 0 {
			return
		}
		c.setAllGroups(current, bearings...)
	case isUnchanged && !c.usesChangedClass(current.Object):
		c.setAllGroups(current, bearings...)
	default:
		if o := c.outcome(&cluster.Cluster{Object: old.Object}, current); o != nil {
			c.planChange(o, bearings...)
		}
	}
	c.addAddons(old, current)
	planned := &c.Clusters[len(c.Clusters)-1]
	planned.Notes = slices.Concat(c.metadataNotes(old, current), c.notes[current.Key()])
	if planned.IsDeleted() {
		c.warnOfDeletion(current, planned.File)
	}
}

func (c *comparison) planArrived(current delivery.Declared) {
	live, _ := c.state.Cluster(current.GetNamespace(), current.GetName())
	if !cluster.IsVKSCluster(current.Object) || c.isOnlyUncovered(current) {
		return
	}
	bearings, loose := c.bearings[current.Key()], c.before.loose[current.Title()]
	switch {
	case loose != nil && current.Delivery.App != nil && !manifest.Equal(loose.Get(cluster.Spec), current.Get(cluster.Spec)):
		c.setAllGroups(current, reason{cluster.Unknown, "it gets an Application and another spec at once; merge one after the other"})
	case c.before.hasNamesake(cluster.KindTKC, current):
		c.setAllGroups(
			current,
			reason{cluster.Unknown, "it takes the place of a TanzuKubernetesCluster; plan against the live Cluster"},
		)
	case c.mendsGap:
		c.setAllGroups(current, reason{cluster.Unknown, "it is not in the part of the base revision that could be read"})
	case live != nil:
		c.setAllGroups(current, reason{cluster.Unknown, "it is new to Argo CD, and exists on the Supervisor; plan without --base"})
	default:
		if o := c.outcome(nil, current); o != nil {
			c.sent = append(c.sent, o)
			c.setAllGroups(current, append([]reason{{cluster.Create, "the Cluster is new in Git"}}, unknownsOf(bearings)...)...)
			c.addPeak(o)
			c.addAddons(delivery.Declared{}, current)
		}
	}
}

func unknownsOf(reasons []reason) []reason {
	return slices.DeleteFunc(slices.Clone(reasons), func(one reason) bool { return one.effect != cluster.Unknown })
}

// isOnlyUncovered reports whether a loose Cluster comes only because the last user of its file or package has gone.
func (c *comparison) isOnlyUncovered(current delivery.Declared) bool {
	return current.Delivery.App == nil && c.Base.Covers(current.Delivery.Path) && !c.before.hasNamesake("Cluster", current)
}

func (c *comparison) planGone(old delivery.Declared) {
	live, _ := c.state.Cluster(old.GetNamespace(), old.GetName())
	runsWithoutTKC := live != nil && !c.state.HasTKC(live)
	isRetired := c.after.hasNamesake("Cluster", old) || runsWithoutTKC
	if cluster.IsTKC(old.Object) && isRetired {
		c.record(Cascade, cluster.None, old.Title(), "leaves Git after its retirement")
		return
	}
	switch f := c.fateOfObject(old); f.outcome {
	case kept:
		c.record(Cascade, cluster.None, old.Title(), f.why)
	case released:
		c.orphaned(old, f.why)
	default:
		c.setAllGroups(old, append([]reason{f.reason()}, c.bearings[old.Key()]...)...)
		c.Clusters[len(c.Clusters)-1].File = old.Delivery.Source
		if f.outcome == deleted {

			c.warnOfDeletion(old, old.Delivery.Source)
		}
	}
}

func (c *comparison) orphaned(old delivery.Declared, why string) {
	c.setAllGroups(old, append([]reason{{cluster.None, "orphaned: " + why}}, c.bearings[old.Key()]...)...)
	c.Findings = append(c.Findings, report.Finding{
		Rule:     report.ClusterOrphaned,
		Severity: report.Warning,
		Object:   old.Title(),
		File:     old.Delivery.Source,
		Message:  "is orphaned: " + why + ", so it runs on and no edit reaches it",
		Fix:      "give it another Application, or delete it by hand",
	})
}

// metadataNotes tell of the labels and annotations that change. They replace no node, and are no "unchanged" either.
func (c *comparison) metadataNotes(old, current delivery.Declared) (notes []string) {
	policy := current.Delivery.Redact
	for _, part := range []string{"label", "annotation"} {
		parent := cluster.Metadata.Field(part + "s")
		keys := slices.Concat(manifest.Keys(old.Get(parent)), manifest.Keys(current.Get(parent)))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			path := parent.Field(key)
			if manifest.Equal(old.Get(path), current.Get(path)) || cluster.Describe(path).Writer == cluster.WrittenByTool {
				continue
			}
			note := part + " " + key + ": " + policy.Show(path, old.Get(path)) + " → " + policy.Show(path, current.Get(path))
			notes = append(notes, note)
			c.record(ClusterFields, cluster.None, current.Title(), note)
		}
	}
	return notes
}
