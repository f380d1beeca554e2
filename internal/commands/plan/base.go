package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// States has the state of each Application's destination that is known, and under "" that of loose files.
type States map[string]*snapshot.Snapshot

// comparison is the planning of the step between two revisions.
type comparison struct {
	*planner
	repo.Comparison
	olds, news []delivery.Declared
	// synced are the states once the head's classes are synced.
	synced States
}

// isPlanned takes not only VKS's Clusters: an edit may take away the evidence.
func isPlanned(o *manifest.Object) bool {
	_, isCluster := cluster.From(o)
	return isCluster || cluster.IsTKC(o)
}

// AgainstBase plans the step from base to head, taking base for synced. A state supplies
// releases, classes, node counts and what the Supervisor has written.
func AgainstBase(both repo.Comparison, states States) Result {
	c := &comparison{planner: newPlanner(nil), Comparison: both, synced: States{}}
	c.olds = delivery.UniqueObjects(both.Base.Deliveries, both.Head.Deliveries, isPlanned)
	c.news = delivery.UniqueObjects(both.Head.Deliveries, both.Base.Deliveries, isPlanned)
	classes := delivery.Select(both.Head.Deliveries, cluster.IsClass)
	for server, state := range states {
		c.synced[server] = state.WithClasses(classes)
	}
	c.account()
	for _, d := range both.Head.Deliveries {
		c.Findings = append(c.Findings, check.ClassesAndMalformedClusters(states[d.Server()], []delivery.Delivery{d})...)
	}
	before, matched := c.match()
	for i, current := range c.news {
		c.state = states[current.Delivery.Server()]
		if at, existed := before[i]; existed {
			c.planKept(c.olds[at], current)
		} else {
			c.planArrived(current)
		}
	}
	for i, old := range c.olds {
		c.state = states[old.Delivery.Server()]
		if !matched[i] && (cluster.IsTKC(old.Object) || cluster.IsVKSCluster(old.Object)) {
			c.planGone(old)
		}
	}
	return c.finish()
}

// match pairs the objects of one Supervisor, namespace and name. Loose overlays for
// several Supervisors can repeat a name, so the same source is matched first.
func (c *comparison) match() (before map[int]int, matched map[int]bool) {
	byTitle := map[string][]int{}
	for i, old := range c.olds {
		byTitle[old.Title()] = append(byTitle[old.Title()], i)
	}
	before, matched = map[int]int{}, map[int]bool{}
	for _, anySource := range []bool{false, true} {
		for i, current := range c.news {
			for _, at := range byTitle[current.Title()] {
				_, isTaken := before[i]
				old := c.olds[at].Delivery
				if !isTaken && !matched[at] && old.Server() == current.Delivery.Server() &&
					(anySource || old.Source == current.Delivery.Source) {
					before[i], matched[at] = at, true
				}
			}
		}
	}
	return before, matched
}

// outcome is nil where the Cluster cannot be told from its namesakes, which it reports.
func (c *comparison) outcome(old *cluster.Cluster, current delivery.Declared) *predict.Outcome {
	predictor := predict.Predictor{Snapshot: c.synced[current.Delivery.Server()]}
	o, err := predictor.PredictFromBase(context.Background(), old, current)
	if err != nil {
		c.setAllGroups(current, cluster.Unknown, err.Error())
	}
	return o
}

func (c *comparison) planKept(old, current delivery.Declared) {
	switch {
	case cluster.IsTKC(current.Object):
		if !manifest.Equal(old.Get(cluster.Spec), current.Get(cluster.Spec)) {
			c.setAllGroups(current, cluster.Unknown, tkcChanges)
		}
	case cluster.IsVKSCluster(old.Object) || cluster.IsVKSCluster(current.Object):
		if o := c.outcome(&cluster.Cluster{Object: old.Object}, current); o != nil {
			c.planChange(o, c.applicationDoubts(old, current)...)
		}
	}
}

// applicationDoubts are what the change of the Application itself may do to a Cluster that it goes on delivering.
func (c *comparison) applicationDoubts(old, current delivery.Declared) (doubts []string) {
	before, after := old.Delivery.App, current.Delivery.App
	if before == nil || after == nil {
		return nil
	}
	doubts = diff.Unaccounted(*before, *after, &cluster.Cluster{Object: current.Object})
	moves := before.QualifiedName() != after.QualifiedName()
	if current.Delivery.ClientSide(current.Object) && (moves || !old.Delivery.ClientSide(old.Object)) {
		doubts = append(doubts, clientSideSync)
	}
	if !moves {
		return doubts
	}
	message := fmt.Sprintf("moves from Application %s to %s", before.GetName(), after.GetName())
	c.Findings.Add(
		report.Warning,
		report.ClusterMoved,
		current.Object,
		nil,
		message,
		"protect it with Prune=false,Delete=false and sync that first",
	)
	stays := c.successor(before)
	if stays == nil && c.deletesWithApplication(old) ||
		stays != nil && stays.AutoPrunes() && stays.Guard(syncoption.Prune, old.Object) == "" {
		doubts = append(doubts, "it "+message+", and the first deletes it unless the second has synced by then")
	}
	return doubts
}

// successor is the head's Application of the same name, or nil.
func (c *comparison) successor(app *argocd.Application) *repo.Application {
	for i, one := range c.Head.Applications {
		if one.QualifiedName() == app.QualifiedName() {
			return &c.Head.Applications[i]
		}
	}
	return nil
}

func (c *comparison) deletesWithApplication(old delivery.Declared) bool {
	return old.Delivery.App.Cascades() && old.Delivery.App.Guard(syncoption.Delete, old.Object) != "false"
}

func holds(side []delivery.Declared, kind string, namesake delivery.Declared) bool {
	return slices.ContainsFunc(side, func(one delivery.Declared) bool {
		return one.GetKind() == kind && one.QualifiedName() == namesake.QualifiedName()
	})
}

func (c *comparison) planArrived(current delivery.Declared) {
	live, _ := c.state.Cluster(current.GetNamespace(), current.GetName())
	switch {
	case !cluster.IsVKSCluster(current.Object):
	case holds(c.olds, cluster.KindTKC, current):
		c.setAllGroups(current, cluster.Unknown, "it takes the place of a TanzuKubernetesCluster; plan against the live Cluster")
	case len(c.Base.Faults)+len(c.Base.Unread) > 0:
		c.setAllGroups(current, cluster.Unknown, "it is not in the part of the base revision that could be read")
	case live != nil:
		c.setAllGroups(current, cluster.Unknown, "it is new to Argo CD, and exists on the Supervisor; plan without --base")
	default:
		if o := c.outcome(nil, current); o != nil {
			c.sent = append(c.sent, o)
			c.setAllGroups(current, cluster.Create, "the Cluster is new in Git")
		}
	}
}

func (c *comparison) planGone(old delivery.Declared) {
	live, _ := c.state.Cluster(old.GetNamespace(), old.GetName())
	app := old.Delivery.App
	var stays *repo.Application
	if app != nil {
		stays = c.successor(app)
	}
	switch {
	case cluster.IsTKC(old.Object) && (holds(c.news, "Cluster", old) || live != nil && !c.state.HasTKC(live)):
	case len(c.Head.Faults) > 0 || stays != nil && c.isUnread(stays):
		c.setAllGroups(old, cluster.Unknown, "it is not in the part of the work tree that could be read")
	case app == nil:
		c.deleted(old, old.Delivery.Source, old.Title()+" leaves Git")
	case stays == nil && c.deletesWithApplication(old):
		c.deleted(old, old.Delivery.Source, "its Application "+app.GetName()+" goes, and takes its objects with it")
	case stays == nil:
		c.orphaned(old, "its Application "+app.GetName()+" goes without a cascade")
	case stays.Server() != app.Server():
		// Two spellings of one Supervisor cannot be told from two Supervisors.
		why := fmt.Sprintf("Application %s moves from the Supervisor %s to %s", app.GetName(), app.Server(), stays.Server())
		c.Findings.Add(
			report.Warning,
			report.ClusterMoved,
			stays.Owner,
			nil,
			why+", and leaves "+old.Title()+" behind",
			"delete the old cluster by hand, if that is meant",
		)
		c.setAllGroups(old, cluster.Unknown, why)
	case stays.Guard(syncoption.Prune, old.Object) == "false":
		c.orphaned(old, "it leaves Application "+app.GetName()+", and Prune=false keeps it")
	default:
		c.deleted(old, old.Delivery.Source, old.Title()+" leaves Application "+app.GetName())
	}
}

func (c *comparison) isUnread(app *repo.Application) bool {
	return app.Unread || app.HasUnresolvedValues ||
		slices.ContainsFunc(c.Head.Foreign, func(source repo.ForeignSource) bool { return source.Application == app.GetName() })
}

func (c *comparison) orphaned(old delivery.Declared, why string) {
	c.setAllGroups(old, cluster.None, "orphaned: "+why)
	c.Findings = append(c.Findings, report.Finding{
		Rule: report.ClusterOrphaned, Severity: report.Warning, Object: old.Title(), File: old.Delivery.Source,
		Message: "is orphaned: " + why + ", so it runs on and no edit reaches it", Fix: "give it another Application, " +
			"or delete it by hand",
	})
}
