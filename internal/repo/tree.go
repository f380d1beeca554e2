package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Tree is what a Query's paths stand for. Roots own ApplicationSets and Applications, which own objects, to any depth.
type Tree struct {
	// Nodes are the Applications and ApplicationSets that Argo CD runs.
	Nodes []*Node
	// Deliveries are those of the Nodes, and then the files and packages that no Node renders.
	Deliveries []delivery.Delivery
	// Gaps are all that could not be read, or not as Argo CD reads it. Whatever is said of the Deliveries holds only beside them.
	Gaps Gaps
	// Named are the files that the user named, and that could be read.
	Named []Input

	// read has what went into the tree, and covered what a source or an overlay renders. pinned has the
	// directories of the sources that do not follow the work tree. All hold real paths of the work tree.
	read, covered, pinned pathSet
	// skipsOptedOut is set where an Application was left out because it says that it holds no Cluster.
	skipsOptedOut bool
}

// Node is an Application or an ApplicationSet.
type Node struct {
	// Object is the Application as Argo CD gets it, or the ApplicationSet.
	*manifest.Object
	// App is nil for an ApplicationSet.
	App *argocd.Application
	// Instance tells how App was generated, and Sources are what each of its sources renders.
	Instance appset.Instance
	Sources  []Rendered
	// Written is what stands in Git: the Object itself, or the set that generates it.
	Written *manifest.Object
	// Key is the same for one node in two revisions.
	Key string
	// Owners are the Applications that deliver it, or the set that generates it. A root has none, unless it manages itself.
	Owners, Children []*Node
	Deliveries       []delivery.Delivery
	Gaps             Gaps
	// MayNotExist is set where only a live generator tells whether Argo CD has it.
	MayNotExist bool
	// Interim is set in the base of a Comparison, where the Application changes or goes together with its files. It is what
	// the Application delivers if it syncs those files before its own change arrives.
	Interim *Interim

	repo *Repo
	// writtenIn are the loose files and packages that hold it.
	writtenIn []*candidate
	// footprint has the paths of the work tree that its sources read.
	footprint []string
}

// Interim is what an Application of the base renders from the files of the work tree.
type Interim struct{ Deliveries []delivery.Delivery }

// IsSet reports whether the node is an ApplicationSet.
func (n *Node) IsSet() bool { return n.App == nil }

// Label names the node in a sentence.
func (n *Node) Label() string { return n.GetKind() + " " + n.GetName() }

// IsPartlyRead reports whether it may deliver more than the tree shows.
func (n *Node) IsPartlyRead() bool {
	return slices.ContainsFunc(n.Gaps, func(gap Gap) bool { return gap.Kind != Doubtful })
}

// Subtree returns the node and all that it owns, to any depth.
func (n *Node) Subtree() []*Node { return reachable([]*Node{n}) }

func reachable(roots []*Node) (nodes []*Node) {
	seen := map[*Node]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			nodes = append(nodes, node)
			queue = append(queue, node.Children...)
		}
	}
	return nodes
}

// Objects are those of every delivery, as they are written.
func (t Tree) Objects() (objects []*manifest.Object) {
	for _, d := range t.Deliveries {
		objects = append(objects, d.Written...)
	}
	return objects
}

// Reads reports whether a file of the work tree, or its counterpart in the base, went into the tree.
func (t Tree) Reads(path string) bool { return t.read.holds(RealPath(path)) }

// Covers reports whether a file or a package is rendered as a part of something else.
func (t Tree) Covers(path string) bool { return t.covered[RealPath(path)] }

// IsBehindPin reports whether a file lies in a source that is read at another revision.
func (t Tree) IsBehindPin(path string) bool { return t.pinned.holds(RealPath(path)) }
