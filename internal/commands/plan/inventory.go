package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// inventory indexes the objects of one tree.
type inventory struct {
	// clusters are the Clusters and TKCs. objects are the rest, apart from Applications and ApplicationSets.
	clusters, objects []delivery.Declared
	// holders has, by an object's key, each Application that delivers it, with that Application's copy.
	holders map[string][]holding
	nodes   map[*argocd.Application]*repo.Node
	// clustersOf has each Application's own.
	clustersOf map[*repo.Node][]delivery.Declared
	// servers has the destinations of the Clusters and TKCs with one title.
	servers map[string][]string
	// loose has, by title, the Clusters that no Application of this tree delivers.
	loose map[string]*manifest.Object
	// holdsNodes has the titles of those that are VKS's in either tree, since a change can opt a Cluster out.
	holdsNodes map[string]bool
}

type holding struct {
	node   *repo.Node
	object *manifest.Object
}

// isPlanned accepts every Cluster with a topology, because the change may remove the fields by which we recognise VKS.
func isPlanned(o *manifest.Object) bool {
	_, isCluster := cluster.From(o)
	return isCluster || cluster.IsTKC(o)
}

func newInventory(tree, other repo.Tree) *inventory {
	in := &inventory{
		holders:    map[string][]holding{},
		nodes:      map[*argocd.Application]*repo.Node{},
		clustersOf: map[*repo.Node][]delivery.Declared{},
		servers:    map[string][]string{},
		loose:      map[string]*manifest.Object{},
		holdsNodes: map[string]bool{},
	}
	for _, o := range delivery.Select(slices.Concat(tree.Deliveries, other.Deliveries), cluster.HoldsNodes) {
		in.holdsNodes[o.Title()] = true
	}
	for _, one := range delivery.UniqueObjects(tree.Deliveries, nil, isPlanned) {
		if one.Delivery.App == nil {
			in.loose[one.Title()] = one.Object
		}
	}
	isOther := func(o *manifest.Object) bool { return !isPlanned(o) && !argocd.MakesApplications(o) }
	in.clusters = delivery.UniqueObjects(tree.Deliveries, other.Deliveries, isPlanned)
	in.objects = delivery.UniqueObjects(tree.Deliveries, other.Deliveries, isOther)
	for _, one := range in.clusters {
		in.servers[one.Title()] = append(in.servers[one.Title()], one.Delivery.Server())
	}
	for _, node := range tree.Nodes {
		in.nodes[node.App] = node
		for _, one := range delivery.UniqueObjects(node.Deliveries, nil,
			func(o *manifest.Object) bool { return !argocd.MakesApplications(o) }) {
			in.holders[one.Key()] = append(in.holders[one.Key()], holding{node, one.Object})
			if isPlanned(one.Object) && in.holdsNodes[one.Title()] {
				in.clustersOf[node] = append(in.clustersOf[node], one)
			}
		}
	}
	return in
}

// nodeOf is nil for a loose file or package.
func (in *inventory) nodeOf(d delivery.Delivery) *repo.Node {
	if d.App == nil {
		return nil
	}
	return in.nodes[d.App]
}

func (in *inventory) holdersOf(o delivery.Declared) (nodes []*repo.Node) {
	for _, one := range in.holders[o.Key()] {
		nodes = append(nodes, one.node)
	}
	return nodes
}

func (in *inventory) clustersBelow(node *repo.Node) (clusters []delivery.Declared) {
	for _, below := range node.Subtree() {
		clusters = append(clusters, in.clustersOf[below]...)
	}
	return clusters
}

// clustersIn returns those of a namespace, or of any for "", that may be on this destination.
func (in *inventory) clustersIn(server, namespace string) []delivery.Declared {
	var found []delivery.Declared
	for _, one := range in.clusters {
		if cmp.Or(namespace, one.GetNamespace()) == one.GetNamespace() && mayBeSameServer(server, one.Delivery.Server()) {
			found = append(found, one)
		}
	}
	return slices.DeleteFunc(found, func(one delivery.Declared) bool { return !in.holdsNodes[one.Title()] })
}

// mayBeSameServer errs towards yes: a name and an address may stand for one Supervisor, and a loose file may go to any.
func mayBeSameServer(a, b string) bool {
	isOpen := func(server string) bool { return server == "" || manifest.Placeholder.MatchString(server) }
	return a == b || isOpen(a) || isOpen(b) || isAddress(a) != isAddress(b)
}

func isAddress(server string) bool { return strings.Contains(server, "://") }

// hasNamesake looks for a Cluster or a TKC of the same name that may be on the same Supervisor.
func (in *inventory) hasNamesake(kind string, of delivery.Declared) bool {
	return slices.ContainsFunc(in.servers[kind+" "+of.QualifiedName()], func(server string) bool {
		return mayBeSameServer(server, of.Delivery.Server())
	})
}

// copiesOf returns each Application's copy of an object.
func (in *inventory) copiesOf(o delivery.Declared) (copies []*manifest.Object) {
	for _, one := range in.holders[o.Key()] {
		copies = append(copies, one.object)
	}
	return copies
}
