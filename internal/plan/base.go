package plan

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Side is what one Git revision delivers.
type Side struct {
	Deliveries []delivery.Delivery
	// Broken is set where a file or source could not be read, and may hold more.
	Broken bool
}

// sourced is a Cluster or a TKC, and the file or directory that delivers it.
type sourced struct {
	*manifest.Object
	source string
}

func (s Side) objects() (all []sourced, byTitle map[string][]sourced) {
	byTitle = map[string][]sourced{}
	for _, d := range s.Deliveries {
		for _, o := range d.Objects {
			// Not only VKS's: an edit may take away the evidence.
			if _, isCluster := cluster.From(o); isCluster || cluster.IsTKC(o) {
				one := sourced{d.Placed(o), d.Source}
				all, byTitle[one.Title()] = append(all, one), append(byTitle[one.Title()], one)
			}
		}
	}
	return all, byTitle
}

// AgainstBase plans the step from base to head, taking base for synced. state may be
// nil; it supplies releases, classes and node counts.
func AgainstBase(base, head Side, state *snapshot.Snapshot) Result {
	p := newPlanner(state)
	oldParts := classParts(base.Deliveries)
	p.noteClasses(classParts(head.Deliveries), func(o *manifest.Object) bool {
		namesakes := slices.DeleteFunc(slices.Clone(oldParts), func(old *manifest.Object) bool { return old.Identity() != o.Identity() })
		return len(namesakes) > 0 && !slices.ContainsFunc(namesakes, func(old *manifest.Object) bool { return manifest.Equal(old.Get(specPath), o.Get(specPath)) })
	})
	olds, oldByTitle := base.objects()
	news, newByTitle := head.objects()
	// Overlays for several Supervisors can repeat a name, so the same source is matched first.
	before, matched := map[sourced]sourced{}, map[sourced]bool{}
	for _, anySource := range []bool{false, true} {
		for _, current := range news {
			candidates := oldByTitle[current.Title()]
			i := slices.IndexFunc(candidates, func(old sourced) bool { return !matched[old] && (anySource || old.source == current.source) })
			if before[current].Object == nil && i >= 0 {
				before[current], matched[candidates[i]] = candidates[i], true
			}
		}
	}
	for _, current := range news {
		c, isCluster := cluster.From(current.Object)
		switch old := before[current]; {
		case !isCluster:
			if old.Object != nil && !manifest.Equal(old.Get(specPath), current.Get(specPath)) {
				p.whole(current.Object, nil, cluster.Unknown, tkcChanges)
			}
		case old.Object != nil:
			if was := (&cluster.Cluster{Object: old.Object}); c.IsVKS() || was.IsVKS() {
				p.planEdit(was, c)
			}
		case !c.IsVKS():
		case len(oldByTitle[cluster.KindTKC+" "+c.Name()]) > 0:
			p.whole(c.Object, c, cluster.Unknown, "it takes the place of a TanzuKubernetesCluster; plan against the live Cluster")
		case base.Broken:
			p.whole(c.Object, c, cluster.Unknown, "it is not in the part of the base revision that could be read")
		default:
			p.planNew(c)
		}
	}
	for _, old := range olds {
		c, isCluster := cluster.From(old.Object)
		live, _ := state.Cluster(old.GetNamespace(), old.GetName())
		switch {
		case matched[old] || isCluster && !c.IsVKS():
		case !isCluster && (len(newByTitle["Cluster "+old.Name()]) > 0 || live != nil && !state.HasTKC(live)):
		case head.Broken:
			p.whole(old.Object, c, cluster.Unknown, "it is not in the part of the work tree that could be read")
		default:
			p.deleted(old.Object, c, old.source, old.Title()+" leaves Git")
		}
	}
	return p.finish()
}

func (p *planner) planNew(c *cluster.Cluster) {
	if live, _ := p.state.Cluster(c.GetNamespace(), c.GetName()); live != nil {
		p.whole(c.Object, c, cluster.Unknown, "it is new in Git, and exists on the Supervisor; plan without --base")
	} else {
		p.whole(c.Object, c, cluster.Create, "the Cluster is new in Git")
	}
}

func (p *planner) planEdit(old, current *cluster.Cluster) {
	live, _ := p.state.Cluster(current.GetNamespace(), current.GetName())
	change := &change{planner: p, declared: current, live: live, fromGit: true, before: apply.Align(old, current), requested: current, after: current}
	p.Clusters = append(p.Clusters, change.plan())
}
