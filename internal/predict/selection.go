package predict

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Selection picks Clusters. The zero value takes all.
type Selection struct {
	// Names are each a name, or namespace/name.
	Names []string
	// Labels may be nil.
	Labels labels.Selector
}

// IsCalled takes a name, or namespace/name.
func (o *Outcome) IsCalled(name string) bool {
	return name == o.declared.GetName() || name == o.declared.QualifiedName()
}

// Selects reports whether the Cluster is selected. Its labels are those that it has after a sync.
func (s Selection) Selects(o *Outcome) bool { return s.selects(o.declared.Object, o.applied.Object) }

// SelectsObject is Selects for something that has no outcome, such as a TKC.
func (s Selection) SelectsObject(o *manifest.Object) bool { return s.selects(o, o) }

func (s Selection) selects(named, labelled *manifest.Object) bool {
	hasName := len(s.Names) == 0 || slices.Contains(s.Names, named.GetName()) || slices.Contains(s.Names, named.QualifiedName())
	hasLabels := s.Labels == nil || s.Labels.Matches(labels.Set((&cluster.Cluster{Object: labelled}).AllLabels()))
	return hasName && hasLabels
}

// Check refuses a name that no Cluster has, and a selection of none.
func (s Selection) Check(fleets []Fleet) error {
	var all []*Outcome
	for _, fleet := range fleets {
		all = append(all, fleet.Outcomes...)
	}
	for _, name := range s.Names {
		if !slices.ContainsFunc(all, func(o *Outcome) bool { return o.IsCalled(name) }) {
			return fmt.Errorf("--cluster: the paths hold no VKS Cluster %s", name)
		}
	}
	if !slices.ContainsFunc(all, s.Selects) {
		return errors.New("no VKS Cluster among the paths is selected")
	}
	return nil
}
