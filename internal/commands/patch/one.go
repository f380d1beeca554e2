package patch

import (
	"context"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// One patches a single file, whose Applications have their sources in the repository at root.
func (o Options) One(ctx context.Context, root string, file manifest.Content) (manifest.Content, error) {
	o.Repo = root
	patcher, err := New(ctx, o)
	if err != nil {
		return manifest.Content{}, err
	}
	result, err := patcher.File(ctx, file)
	return result.Content, err
}
