package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
)

// clone is one of the user's Git repositories, or the disk outside any. It learns each fact on first use.
type clone struct {
	*gitrepo.Clone
	shared *workspace
	// disk has all that is on disk, and workTree what Git does not ignore.
	disk     filetree.Path
	workTree func() filetree.Path
	// remotes are its addresses, as repositoryName spells them.
	remotes func() []string
	tags    func() []string
	// revisions maps a targetRevision to the function that resolves it once.
	revisions sync.Map
	// listings maps the root of a revision to the function that lists it once.
	listings sync.Map
	// parameters maps it to the function that finds its argocd-cmd-params-cm once.
	parameters sync.Map
}

func newClone(shared *workspace, home filetree.Home) *clone {
	c := &clone{Clone: gitrepo.Open(shared.ctx, home), shared: shared, disk: filetree.OnDisk(home, nil).Root()}
	c.remotes = sync.OnceValue(c.readRemotes)
	c.tags = sync.OnceValue(c.Tags)
	c.workTree = sync.OnceValue(func() filetree.Path {
		if !home.IsRepository() {
			return c.disk
		}
		return c.WorkTree(c.isDownloadedChart)
	})
	return c
}

// isDownloadedChart tells a chart's dependencies. They count even if Git ignores them, as Argo CD would fetch the same.
func (c *clone) isDownloadedChart(name string) bool {
	isTheirDirectory := path.Base(name) == "charts" && isChart(c.disk.Join(name).Dir())
	return isTheirDirectory || strings.HasSuffix(name, ".tgz")
}

func (c *clone) readRemotes() (names []string) {
	addresses := c.shared.scope.Project.Repositories
	if len(addresses) == 0 && c.Home.IsRepository() {
		addresses = c.Remotes()
	}
	for _, address := range addresses {
		names = append(names, repositoryName(address))
	}
	return names
}

func (c *clone) isOwn(url string) bool { return slices.Contains(c.remotes(), repositoryName(url)) }

// mayBeCopyOf reports whether a remote has the same last name as an address, as that of a fork or a mirror does.
// Where the project file lists the clone's addresses, nothing is left to guess.
func (c *clone) mayBeCopyOf(url string) bool {
	isNamesake := func(remote string) bool { return path.Base(remote) == path.Base(repositoryName(url)) }
	return len(c.shared.scope.Project.Repositories) == 0 && slices.ContainsFunc(c.remotes(), isNamesake)
}

var (
	urlDecoration = regexp.MustCompile(`^(\w+://)?([^@/]*@)?|(\.git)?/*$`)
	urlPort       = regexp.MustCompile(`^(\w+://[^/]*):\d+/`)
)

// repositoryName is the same for a repository's SSH and HTTPS addresses.
func repositoryName(url string) string {
	return strings.ToLower(strings.Replace(urlDecoration.ReplaceAllString(urlPort.ReplaceAllString(url, "$1/"), ""), ":", "/", 1))
}
