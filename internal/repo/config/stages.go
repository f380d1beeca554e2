package config

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Stage is one step in the order of an upgrade.
type Stage struct {
	Name string `json:"name"`
	// Selector is on a Cluster's labels. One that is empty selects every Cluster.
	Selector string `json:"selector,omitempty"`
}

// Stages are a project's, the earliest first.
type Stages []Stage

func (s Stages) validate(stage Stage) error {
	namesakes := slices.DeleteFunc(slices.Clone(s), func(other Stage) bool { return other.Name != stage.Name })
	if stage.Name == "" || len(namesakes) > 1 {
		return errors.New("each stage needs a name of its own")
	}
	if _, err := labels.Parse(stage.Selector); err != nil {
		return fmt.Errorf("%q is not a label selector such as env=prod", stage.Selector)
	}
	return nil
}

func (s Stage) selects(clusterLabels map[string]string) bool {
	selector, err := labels.Parse(s.Selector)
	return err == nil && selector.Matches(labels.Set(clusterLabels))
}

// CheckAgainst refuses a stage that takes none of a project's Clusters, which are given by their labels.
// The Clusters that it was meant for would otherwise go with another stage, and perhaps ahead of their turn.
func (s Stages) CheckAgainst(clusters []map[string]string) error {
	for i, stage := range s {
		selected := slices.DeleteFunc(slices.Clone(clusters), func(labels map[string]string) bool { return !stage.selects(labels) })
		isTaken := func(labels map[string]string) bool { return s.Index(labels) == i }
		switch {
		case len(selected) == 0:
			return fmt.Errorf("stage %q selects no Cluster; correct its selector %s in %s, or remove the stage",
				stage.Name, stage.Selector, FileName)
		case !slices.ContainsFunc(selected, isTaken):
			return fmt.Errorf("stage %q has no Cluster, since the earlier stage %q takes what it selects; "+
				"give that stage a narrower selector in %s", stage.Name, s.NameOf(selected[0]), FileName)
		}
	}
	return nil
}

// Index is that of the first stage that selects the labels, or else of the last. It is 0 where there are no stages.
func (s Stages) Index(clusterLabels map[string]string) int {
	if at := slices.IndexFunc(s, func(stage Stage) bool { return stage.selects(clusterLabels) }); at >= 0 {
		return at
	}
	return max(len(s)-1, 0)
}

// NameOf names the stage of a Cluster with these labels, or is "" where there are no stages.
func (s Stages) NameOf(clusterLabels map[string]string) string {
	if len(s) == 0 {
		return ""
	}
	return s[s.Index(clusterLabels)].Name
}
