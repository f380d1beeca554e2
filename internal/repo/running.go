package repo

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// running is what a collector knows of the Applications that Argo CD has.
type running struct {
	state     *livestate.State
	spellings map[string]string
	// wanted are those that may have to do with a Cluster, and byKey all, by the keys of their nodes.
	wanted []*livestate.Application
	byKey  map[string]*livestate.Application
	// nodes has those that have been read as they are live.
	nodes map[*livestate.Application]*Node
	// onlyLiveInBase is set for the second side of a change. It has the keys of the nodes that only Argo CD had in the first.
	onlyLiveInBase map[string]bool
}

func keyOfLive(app *livestate.Application) string {
	return keyOf(app.GetKind(), cmp.Or(app.GetNamespace(), "argocd"), app.GetName())
}

// readRunning takes in the project's snapshot of Argo CD, if it has one. root is the project's, in the revision that is read.
func (c *collector) readRunning(root filetree.Path) error {
	state, err := c.Project.Running()
	if state == nil {
		return err
	}
	c.running = &running{state: state, spellings: c.Project.Spellings(state.Destinations)}
	c.running.byKey, c.running.nodes = map[string]*livestate.Application{}, map[*livestate.Application]*Node{}
	c.home = c.repos.holding(root)
	for _, app := range state.Applications {
		c.running.byKey[keyOfLive(app)] = app
		if c.mayConcernClusters(app) {
			c.running.wanted = append(c.running.wanted, app)
		}
	}
	return nil
}

// mayConcernClusters is false for the many Applications that hold no Cluster, and to which no change here can give one.
func (c *collector) mayConcernClusters(live *livestate.Application) bool {
	if argocd.OptsOut(live.Object) && !c.rendersOptedOut {
		return false
	}
	if argocd.IsApplicationSet(live.Object) {
		return c.mentionsOwnRepository(live.Get(cluster.Spec))
	}
	app := argocd.Application{Object: live.Object, Install: argocd.Install{Spellings: c.running.spellings}}
	own := slices.DeleteFunc(app.Sources(), func(source render.Source) bool { return !c.home.holds(source.RepoURL()) })
	if live.HasClustersOrApplications() {
		return true
	}
	if len(own) > 0 && c.Project.RulesOut(app.Server()) && !argocd.IsInCluster(app.Server()) {
		// Its files are known to be a workload's.
		for _, source := range own {
			if dir := c.home.root.Join(source.Path()); dir.Name() != "." {
				c.tree.read.addNames(dir)
				c.tree.covered.addKeys(dir)
			}
		}
		return false
	}
	return len(own) > 0
}

// mentionsOwnRepository reports whether a repoURL anywhere in a value may be that of the work tree or of a checkout.
func (c *collector) mentionsOwnRepository(value manifest.Value) bool {
	switch typed := value.(type) {
	case []any:
		return slices.ContainsFunc(typed, c.mentionsOwnRepository)
	case map[string]any:
		if url, isSource := typed["repoURL"].(string); isSource && c.home.holds(url) {
			return true
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(typed)), c.mentionsOwnRepository)
	}
	return false
}

// addRunningRoots reads the live roots of which no file has been met so far. What they render is then not rendered by itself too.
func (c *collector) addRunningRoots() {
	if c.running == nil {
		return
	}
	isInGit := map[string]bool{}
	for _, node := range c.nodes {
		isInGit[node.Key] = true
	}
	for _, app := range c.running.wanted {
		if app.Owner == "" && !isInGit[keyOfLive(app)] && c.running.mayCount(app) {
			c.nodeOfLive(app)
		}
	}
	c.renderWaiting()
}

// mayCount is false, after a change, for one that Git has given before it. The change then decides what becomes of it.
func (r *running) mayCount(app *livestate.Application) bool {
	return r.onlyLiveInBase == nil || r.onlyLiveInBase[keyOfLive(app)]
}

// nodeOfLive makes a node of an Application or a set as Argo CD has it.
func (c *collector) nodeOfLive(app *livestate.Application) *Node {
	if c.running.nodes[app] == nil {
		// No edit of a file reaches it.
		holder := delivery.Delivery{Source: c.running.state.File, Path: c.Project.File(c.Project.ArgoCD.SnapshotPath())}
		holder.Render = func(context.Context, delivery.Edits) ([]*manifest.Object, error) {
			return []*manifest.Object{app.Object}, nil
		}
		node := c.newNode(app.Object, holder, nil)
		node.IsOnlyLive = true
		c.running.nodes[app] = node
	}
	return c.running.nodes[app]
}

// isApplied reports whether a root in Git counts beside the live one of its name. Nothing known delivers it,
// so it counts only if something shows that it is applied: the live one is just like it, or has come from a file.
func (r *running) isApplied(root *Node) bool {
	live := r.byKey[root.Key]
	switch {
	case live == nil || len(root.Owners) > 0:
		return true
	case r.onlyLiveInBase != nil:
		return !r.onlyLiveInBase[root.Key]
	}
	return live.IsApplied || manifest.Equal(live.Get(cluster.Spec), root.Get(cluster.Spec))
}

// withRunning takes the function that gives the roots in Git. It returns those that count, and a root for each live
// Application and set that none of them leads to.
func (c *collector) withRunning(rootsInGit func() []*Node) []*Node {
	if c.running == nil {
		return rootsInGit()
	}
	var added []*Node
	for {
		roots := slices.DeleteFunc(rootsInGit(), func(root *Node) bool { return !c.running.isApplied(root) })
		roots = append(roots, withoutDelivered(added, slices.Concat(roots, added))...)
		isMet := map[string]bool{}
		for _, node := range reachable(roots) {
			isMet[node.Key] = true
		}
		missing := slices.DeleteFunc(slices.Clone(c.running.wanted), func(app *livestate.Application) bool {
			return isMet[keyOfLive(app)] || !c.running.mayCount(app) || slices.Contains(added, c.running.nodes[app])
		})
		if len(missing) == 0 {
			return roots
		}
		for _, app := range ownersFirst(missing) {
			added = append(added, c.nodeOfLive(app))
		}
		c.renderWaiting()
	}
}

// ownersFirst returns those whose owner is not among them, or all if there is none such.
func ownersFirst(apps []*livestate.Application) []*livestate.Application {
	isAmong := map[string]bool{}
	for _, app := range apps {
		isAmong[app.GetKind()+" "+app.GetName()] = true
	}
	first := slices.DeleteFunc(slices.Clone(apps), func(app *livestate.Application) bool { return isAmong[app.Owner] })
	if len(first) == 0 {
		return apps
	}
	return first
}

// withoutDelivered leaves out each live root that Git gives too. One that manages itself gives way to its copy in Git.
func withoutDelivered(live, all []*Node) (roots []*Node) {
	inGit := map[string]*Node{}
	for _, node := range reachable(all) {
		if !node.IsOnlyLive {
			inGit[node.Key] = node
		}
	}
	for _, root := range live {
		switch twin := inGit[root.Key]; {
		case twin == nil:
			roots = append(roots, root)
		case slices.Contains(root.Subtree(), twin) && !slices.Contains(all, twin):
			roots = append(roots, twin)
		}
	}
	return roots
}

// madeBy returns the Applications that a set has made. isKnown is false where the snapshot shows neither the set nor any of those.
func (r *running) madeBy(set *Node) (instances []appset.Instance, isKnown bool) {
	if r == nil {
		return nil, false
	}
	for _, app := range r.state.Applications {
		if app.Owner == set.Label() && cmp.Or(app.GetNamespace(), "argocd") == set.Home {
			instances = append(instances, appset.AsInstance(app.Object))
		}
	}
	return instances, len(instances) > 0 || r.byKey[set.Key] != nil
}

// twinOf is the live Application or set with a node's name, or nil.
func (r *running) twinOf(node *Node) *livestate.Application {
	if r == nil {
		return nil
	}
	return r.byKey[node.Key]
}

// onlyLiveKeys tell the second side of a change which nodes the first has taken from Argo CD.
func (t Tree) onlyLiveKeys() map[string]bool {
	keys := map[string]bool{}
	for _, node := range t.Nodes {
		keys[node.Key] = node.IsOnlyLive
	}
	return keys
}
