package change

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// objectDifferences leaves out a loose copy of what an Application delivers on either side.
func (c *Change) objectDifferences() (differences []Difference) {
	before := slices.Concat(c.Before.Objects, c.otherProviders(c.Before))
	after := slices.Concat(c.After.Objects, c.otherProviders(c.After))
	isDelivered := map[string]bool{}
	for _, one := range slices.Concat(before, after) {
		if one.Delivery.App != nil {
			isDelivered[one.Title()] = true
		}
	}
	isLooseCopy := func(one delivery.Declared) bool { return one.Delivery.App == nil && isDelivered[one.Title()] }

	for _, pair := range pairObjects(slices.DeleteFunc(before, isLooseCopy), slices.DeleteFunc(after, isLooseCopy)) {
		old, current := pair[0], pair[1]
		stays := old.Object != nil && current.Object != nil
		if stays && isSameContent(old.Object, current.Object) && c.haveSameCopies(old, current) {
			continue
		}
		object := &Object{Before: old, After: current, Fields: manifest.Diff(contentOf(old), contentOf(current))}
		latest := object.Latest()
		object.Facts = Facts{
			Subject: SubjectOf(latest.Object, latest.Delivery),
			Text:    verbOf(old.Object != nil, current.Object != nil),
			Hashes:  [2]string{lastingHash(old), lastingHash(current)},
			inputs:  c.inputsOfBoth(old, current),
		}
		object.File, object.Line = latest.Place(nil)
		object.Clusters = c.neighboursOf(latest)
		differences = append(differences, object)
	}
	return differences
}

// lastingHash is the same for each rendering of an object. A chart can give another password every time, so there it names the inputs.
func lastingHash(o delivery.Declared) string {
	if o.Object == nil || !o.Delivery.ReadsChart() {
		return hashOfObject(o.Object)
	}
	var inputs []any
	for _, file := range o.Delivery.Reads {
		inputs = append(inputs, file.Name(), file.Hash())
	}
	if app := o.Delivery.App; app != nil {
		for _, source := range app.Sources() {
			inputs = append(inputs, source.Content())
		}
	}
	return Hash(inputs)
}

// otherProviders are a side's Clusters that nothing shows to be VKS's.
func (c *Change) otherProviders(side *Side) []delivery.Declared {
	isOurs := map[*manifest.Object]bool{}
	for _, one := range c.Clusters {
		isOurs[one.Before.Object], isOurs[one.After.Object] = true, true
	}
	return slices.DeleteFunc(slices.Clone(side.clusters), func(one delivery.Declared) bool { return isOurs[one.Object] })
}

func contentOf(o delivery.Declared) manifest.Value {
	if o.Object == nil {
		return nil
	}
	return o.Content()
}

// pairObjects gives each object with its counterpart, whose Object is nil if the other side lacks it.
// Loose overlays for several Supervisors can repeat a name, so objects of the same source are paired first.
func pairObjects(before, after []delivery.Declared) (pairs [][2]delivery.Declared) {
	byKey := map[string][]int{}
	for i, old := range before {
		byKey[old.Key()] = append(byKey[old.Key()], i)
	}
	pairs = make([][2]delivery.Declared, len(after))
	isPaired := make([]bool, len(before))
	for _, needsSameSource := range []bool{true, false} {
		for i, current := range after {
			pairs[i][1] = current
			for _, at := range byKey[current.Key()] {
				fits := !needsSameSource || before[at].Delivery.Source == current.Delivery.Source
				if pairs[i][0].Object == nil && !isPaired[at] && fits {
					pairs[i][0], isPaired[at] = before[at], true
				}
			}
		}
	}
	for i, old := range before {
		if !isPaired[i] {
			pairs = append(pairs, [2]delivery.Declared{old, {}})
		}
	}
	return pairs
}

// haveSameCopies reports whether every Application that delivers an object beside its first has it as before.
func (c *Change) haveSameCopies(old, current delivery.Declared) bool {
	before, after := c.Before.Holders(old), c.After.Holders(current)
	hasOneHolder := len(before) <= 1 && len(after) <= 1
	return hasOneHolder || slices.EqualFunc(before, after, func(a, b Holder) bool { return isSameContent(a.Object, b.Object) })
}

func (c *Change) inputsOfBoth(old, current delivery.Declared) func() []filetree.Path {
	return func() []filetree.Path {
		return slices.Concat(c.Before.inputsOf(old.Delivery), c.After.inputsOf(current.Delivery))
	}
}

// neighboursOf returns the Clusters that exist already and stand beside an object: in its namespace, or else in its Application.
func (c *Change) neighboursOf(o delivery.Declared) []*Cluster {
	var neighbours []*Cluster
	switch server := o.Delivery.Server(); {
	case o.Is("", "Namespace"):
		neighbours = c.ClustersIn(server, o.GetName())
	case o.GetKind() == "SupervisorNamespace":
		// It stands on another server than its Clusters.
		neighbours = c.ClustersIn("", o.GetName())
	case o.GetNamespace() != "":
		neighbours = c.ClustersIn(server, o.GetNamespace())
	default:
		neighbours = c.DeliveredWith(o)
	}
	return slices.DeleteFunc(slices.Clone(neighbours), (*Cluster).IsNew)
}

// DeliveredWith returns the Clusters of the Application that delivers an object of either side.
func (c *Change) DeliveredWith(o delivery.Declared) []*Cluster {
	return c.clustersOf[cmp.Or(c.After.NodeOf(o.Delivery), c.Before.NodeOf(o.Delivery))]
}

// ClustersIn returns those of a namespace that may be at a destination. A Cluster that names no namespace may be in any.
func (c *Change) ClustersIn(destination, namespace string) (clusters []*Cluster) {
	for _, one := range c.Clusters {
		isInIt := cmp.Or(one.Subject.Namespace, namespace) == namespace
		if isInIt && c.mayStandAt(one, destination) {
			clusters = append(clusters, one)
		}
	}
	return clusters
}

func (c *Change) mayStandAt(one *Cluster, destination string) bool {
	return c.MayBeSupervisor(destination) && c.Policy.MayBeSame(destination, one.Subject.Supervisor)
}
