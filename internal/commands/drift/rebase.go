package drift

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// rebaseChange spells what `migrate --class live` would write into Git, or is "" for a Cluster that is not rebased.
func (c *comparer) rebaseChange() (string, error) {
	o := c.outcome
	if o == nil || o.Live() == nil || !cluster.IsRebased(o.Live(), o.Declared()) {
		return "", nil
	}
	rebased, err := o.FollowRebase(o.Before())
	if err != nil {
		return "", err
	}
	additions := manifest.New(map[string]any{}, "")
	var removals strings.Builder
	for _, change := range manifest.Diff(o.Declared().Content(), rebased.Manifest.Content()) {
		if change.New == nil {
			fmt.Fprintf(&removals, "# and remove %s\n", change.Path)
		} else {
			additions.Set(change.Path, c.Redact.Value(change.Path, change.New))
		}
	}
	return yamlsplice.Snippet(additions.Object) + removals.String(), nil
}
