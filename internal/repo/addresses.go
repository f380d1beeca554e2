package repo

import (
	"context"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// AddressesInArgoCD are those by which live Applications name the clone at root:
// its remotes, and any at which Argo CD has found a commit that the clone has.
func AddressesInArgoCD(ctx context.Context, root string, running *livestate.State) (addresses []string) {
	shared := newWorkspace(ctx, Scope{})
	defer shared.close()
	clone := shared.cloneAt(filetree.HomeAt(root))
	isAsked := map[string]bool{}
	for _, app := range running.Applications {
		for i, source := range (argocd.Application{Object: app.Object}).Sources() {
			isOwn := clone.isOwn(source.RepoURL())
			if i < len(app.Revisions) && commitHash.MatchString(app.Revisions[i]) && !isAsked[source.RepoURL()+app.Revisions[i]] {
				isAsked[source.RepoURL()+app.Revisions[i]] = true
				isOwn = isOwn || clone.Commit(app.Revisions[i]) != ""
			}
			if isOwn {
				addresses = withAddress(addresses, source.RepoURL())
			}
		}
	}
	return addresses
}

// OwnAddresses adds to those that are known the ones by which the tree's Applications have read the work tree.
func (t Tree) OwnAddresses(known []string) []string {
	for _, node := range t.Nodes {
		if node.IsSet() || node.IsPartlyRead() {
			continue
		}
		for _, source := range node.App.Sources() {
			if node.repo.all.checkoutOf(source.RepoURL()) == nil {
				known = withAddress(known, source.RepoURL())
			}
		}
	}
	return known
}

// withAddress leaves out a login, which the user of an SSH address is not.
func withAddress(addresses []string, address string) []string {
	if strings.HasPrefix(address, "http") {
		address = cluster.WithoutLogin(address)
	}
	if address == "" || manifest.Placeholder.MatchString(address) || slices.Contains(addresses, address) {
		return addresses
	}
	return append(addresses, address)
}
