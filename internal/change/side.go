package change

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Side is what Argo CD runs from one side of a change.
type Side struct {
	repo.Tree
	// Objects are all but the Clusters, Applications and ApplicationSets, each once.
	Objects []delivery.Declared

	clusters []delivery.Declared
	classes  []*manifest.Object
	// looseClusters has by their titles those that stand in a loose file, also where the other side delivers them.
	looseClusters map[string]*manifest.Object
	// outranked has the names of the loose files whose Cluster does not count, since an Application delivers a namesake.
	outranked map[string]bool
	// projects has the AppProjects by their names, with their namespaces and without.
	projects map[string]delivery.Declared
	// holders has, by an object's key, each Application that delivers it.
	holders map[string][]Holder
	nodes   map[*argocd.Application]*repo.Node

	hasClustersOn, hasApplicationsOn map[string]bool
}

// Holder is an Application with its own copy of an object.
type Holder struct {
	Node   *repo.Node
	Object *manifest.Object
}

// HasTopologyOrIsTKC accepts every Cluster with a topology, because a change may remove the fields by which we recognise VKS.
func HasTopologyOrIsTKC(o *manifest.Object) bool {
	_, hasTopology := cluster.From(o)
	return hasTopology || cluster.IsTKC(o)
}

func newSides(both repo.Comparison) (before, after *Side) {
	pairs := [][2]repo.Tree{{both.Base, both.Head}, {both.Head, both.Base}}
	sides := parallel.Map(pairs, func(pair [2]repo.Tree) *Side { return newSide(pair[0], pair[1]) })
	return sides[0], sides[1]
}

func newSide(tree, other repo.Tree) *Side {
	s := &Side{
		Tree:              tree,
		clusters:          delivery.UniqueObjects(tree.Deliveries, other.Deliveries, HasTopologyOrIsTKC),
		classes:           delivery.Select(tree.Deliveries, cluster.IsClass),
		looseClusters:     map[string]*manifest.Object{},
		outranked:         map[string]bool{},
		projects:          map[string]delivery.Declared{},
		holders:           map[string][]Holder{},
		nodes:             map[*argocd.Application]*repo.Node{},
		hasClustersOn:     map[string]bool{},
		hasApplicationsOn: map[string]bool{},
	}
	isOther := func(o *manifest.Object) bool { return !HasTopologyOrIsTKC(o) && !argocd.MakesApplications(o) }
	s.Objects = delivery.UniqueObjects(tree.Deliveries, other.Deliveries, isOther)
	if tree.Running != nil {
		for _, live := range tree.Running.Projects {
			s.projects[live.GetName()], s.projects[live.QualifiedName()] = delivery.Declared{Object: live}, delivery.Declared{Object: live}
		}
	}
	for _, one := range s.Objects {
		if !argocd.IsProject(one.Object) {
			continue
		}
		for _, name := range []string{one.GetName(), one.QualifiedName()} {
			// A live one counts only where Git has none, and a loose one only where none is delivered.
			if one.Delivery.App != nil || s.projects[name].Delivery.App == nil {
				s.projects[name] = one
			}
		}
	}
	counts := map[filetree.Path]bool{}
	for _, one := range s.clusters {
		counts[one.Delivery.Path] = true
		if cluster.HoldsNodes(one.Object) {
			s.hasClustersOn[one.Delivery.Server()] = true
		}
	}
	for _, d := range tree.Deliveries {
		if d.App == nil {
			for _, o := range d.Select(HasTopologyOrIsTKC) {
				s.looseClusters[o.Title()] = o
				s.outranked[d.Path.Name()] = !counts[d.Path]
			}
		}
	}
	for _, node := range tree.Nodes {
		s.addNode(node)
	}
	return s
}

func (s *Side) addNode(node *repo.Node) {
	if node.IsSet() {
		return
	}
	s.nodes[node.App] = node
	if len(node.Children) > 0 {
		s.hasApplicationsOn[node.App.Server()] = true
	}
	for _, one := range delivery.UniqueObjects(node.Deliveries, nil, func(o *manifest.Object) bool { return !argocd.MakesApplications(o) }) {
		s.holders[one.Key()] = append(s.holders[one.Key()], Holder{node, one.Object})
	}
}

// projectOf is an Application's AppProject. Its Object is nil where this side lacks it, and for a node that is nil or a set.
func (s *Side) projectOf(node *repo.Node) delivery.Declared {
	if node == nil || node.IsSet() {
		return delivery.Declared{}
	}
	if beside := s.projects[manifest.JoinName(node.Home, node.App.ProjectName())]; beside.Object != nil {
		return beside
	}
	return s.projects[node.App.ProjectName()]
}

// UsesProject reports whether an AppProject is that of one of this side's Applications.
func (s *Side) UsesProject(project *manifest.Object) bool {
	return slices.ContainsFunc(s.Nodes, func(node *repo.Node) bool { return s.projectOf(node).Object == project })
}

// speaksFor reports whether what this side renders, or fails to, shows all that a file means.
func (s *Side) speaksFor(name string) bool { return s.Reads(name) && !s.outranked[name] }

// NodeOf is the Application of a delivery. It is nil for a loose file or package.
func (s *Side) NodeOf(d delivery.Delivery) *repo.Node { return s.nodes[d.App] }

// Holders are the Applications of this side that deliver an object. The object may be the other side's.
func (s *Side) Holders(o delivery.Declared) []Holder {
	if o.Object == nil {
		return nil
	}
	return s.holders[o.Key()]
}

// LooseCopy is a Cluster of the same title in a file that no Application of this side reads, or nil.
func (s *Side) LooseCopy(of *manifest.Object) *manifest.Object { return s.looseClusters[of.Title()] }

// inputsOf are the files that may have made a delivery, the nearest to its objects last.
func (s *Side) inputsOf(d delivery.Delivery) []filetree.Path {
	node := s.NodeOf(d)
	if node == nil {
		return d.Reads
	}
	return slices.Concat(s.projectOf(node).Delivery.Reads, inputsOfOwners(node), node.Inputs())
}

// inputsOfOwners are the files that make a node and all that stands above it, the nearest last.
func inputsOfOwners(node *repo.Node) (files []filetree.Path) {
	for _, above := range slices.Backward(Ancestry(node)) {
		files = append(files, above.WrittenWith()...)
	}
	return files
}

// Ancestry returns a node and all that owns it, to any height, the nearest first. The node may be nil.
func Ancestry(node *repo.Node) (nodes []*repo.Node) {
	if node != nil {
		nodes = []*repo.Node{node}
	}
	for i := 0; i < len(nodes); i++ {
		for _, owner := range nodes[i].Owners {
			if !slices.Contains(nodes, owner) {
				nodes = append(nodes, owner)
			}
		}
	}
	return nodes
}
