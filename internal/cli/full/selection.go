package full

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// selectionFlags pick Clusters.
type selectionFlags struct {
	names    []string
	selector string
}

func addSelection(cmd *cobra.Command) *selectionFlags {
	f := &selectionFlags{}
	cmd.Flags().StringSliceVar(&f.names, "cluster", nil, "`name` or namespace/name of a Cluster to take (default: all)")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "label `selector` of the Clusters to take")
	return f
}

func (f *selectionFlags) parse() (predict.Selection, error) {
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return predict.Selection{}, fmt.Errorf("-l: %q is not a label selector such as env=prod", f.selector)
	}
	return predict.Selection{Names: f.names, Labels: selector}, nil
}
