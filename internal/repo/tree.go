package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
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
	// Running is Argo CD's snapshot, or nil.
	Running *livestate.State
	// UnappliedFiles are the names of those with an Application or a set that nothing applies, while Argo CD has another of its name.
	UnappliedFiles []string
	// LoosePackages are the charts and kustomizations among them that can give a Cluster.
	LoosePackages []LoosePackage
	// Named are the files that the user named, and that could be read.
	Named []Input

	// read has the names of the files that went into the tree, and pinned of those that were read at another revision.
	read, pinned pathSet
	// covered has the keys of what a source or an overlay renders.
	covered pathSet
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
	// Live is the node as Argo CD's snapshot has it, or nil. IsOnlyLive is set for a root that is taken from there.
	Live       *livestate.Application
	IsOnlyLive bool
	// ReadsDestinations is set for a set with a clusters generator.
	ReadsDestinations bool
	// Home is the namespace in which it stands.
	Home string
	// IgnoresPolicy is set for an ApplicationSet whose applicationsSync the controller overrides.
	IgnoresPolicy bool
	// Interims are set in the base of a Comparison. Each is this node as it runs for a while, if it or one of its owners
	// sees the new files before its own change arrives.
	Interims []*Node
	// IfLeftRunning is set there for an Application with manual sync that leaves Git. It is the same one, on the new files.
	IfLeftRunning *Node

	repo *Repo
	// writtenIn are the loose files and packages that hold it.
	writtenIn []*candidate
	// holder is the delivery in which Written stands.
	holder delivery.Delivery
	// follows is set where its sources or generators read the work tree, and not only other revisions.
	follows bool
}

// IsSet reports whether the node is an ApplicationSet.
func (n *Node) IsSet() bool { return n.App == nil }

// Origin is the file in which the node is written, or else the source that renders it.
func (n *Node) Origin() filetree.Path { return n.holder.FileOf(n.Written) }

// Cascades reports whether deleting an Application deletes its objects. The live one may have a finalizer that Git lacks.
func (n *Node) Cascades() bool {
	hasLiveFinalizer := n.Live != nil && argocd.Application{Object: n.Live.Object}.Cascades()
	return hasLiveFinalizer || n.App.Cascades()
}

// Holder is the delivery in which the node is written.
func (n *Node) Holder() delivery.Delivery { return n.holder }

// Label names the node in a sentence.
func (n *Node) Label() string { return n.GetKind() + " " + n.GetName() }

// IsPartlyRead reports whether it may deliver more than the tree shows.
func (n *Node) IsPartlyRead() bool {
	return slices.ContainsFunc(n.Gaps, func(gap Gap) bool { return gap.Kind != Doubtful && !gap.IsSettled })
}

// Inputs are the files on which its sources depend, whether they render or not.
func (n *Node) Inputs() (files []filetree.Path) {
	for _, source := range n.Sources {
		files = append(files, source.inputs.Files()...)
	}
	return append(files, n.ownFiles()...)
}

// WrittenWith are the files that went into the node's own manifest.
func (n *Node) WrittenWith() []filetree.Path { return append(slices.Clone(n.holder.Reads), n.Origin()) }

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

// Reads reports whether the file of this name went into the tree.
func (t Tree) Reads(name string) bool { return t.read.holds(name) }

// Covers reports whether a file or a package, of whatever revision, is rendered as a part of something else.
func (t Tree) Covers(found filetree.Path) bool { return t.covered[found.Key()] }

// IsBehindPin reports whether a source reads the file of this name at another revision.
func (t Tree) IsBehindPin(name string) bool { return t.pinned.holds(name) }
