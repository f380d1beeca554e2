package full

import (
	"os"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
)

const (
	cacheVariable = "VKS_CMP_CACHE_DIR"
	// cacheLimit is stated in docs/rendering.md.
	cacheLimit = 256 << 20
)

// openCache returns nil where there is to be none. root is that of the repository, or "".
func (a *app) openCache(root string) *diskcache.Store {
	dir := a.getenv(cacheVariable)
	if home, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(home, "vks-cmp")
	}
	if a.hasNoCache || dir == "" {
		return nil
	}
	// A pull request could bring entries of its own there.
	if root != "" && filetree.IsWithin(filetree.KeyOf(root), filetree.KeyOf(dir)) {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	return diskcache.Open(filepath.Join(dir, "renderings"), sidecar.ToolVersion(), cacheLimit)
}
