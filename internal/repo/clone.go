package repo

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// clone is one of the user's Git repositories. It learns each fact on first use.
type clone struct {
	shared *workspace
	// root is "" where the files are in no repository.
	root, realRoot string
	// remotes are its addresses, as repositoryName spells them.
	remotes func() []string
	// isNamed reports whether an Application names one of the remotes.
	isNamed func() bool
	ignored func() pathSet
	// revisions maps a targetRevision to the function that resolves it once.
	revisions sync.Map
}

func newClone(shared *workspace, root, realRoot string) *clone {
	c := &clone{shared: shared, root: root, realRoot: realRoot}
	c.remotes = sync.OnceValue(c.readRemotes)
	c.isNamed = sync.OnceValue(c.findOwnAddress)
	c.ignored = sync.OnceValue(func() pathSet {
		if root == "" {
			return nil
		}
		return ignoredIn(root)
	})
	return c
}

func (c *clone) readRemotes() (names []string) {
	addresses := c.shared.scope.Project.Repositories
	if len(addresses) == 0 && c.root != "" {
		addresses = Remotes(context.Background(), c.root)
	}
	for _, address := range addresses {
		names = append(names, repositoryName(address))
	}
	return names
}

// Remotes returns the addresses of a clone's remotes.
func Remotes(ctx context.Context, root string) (addresses []string) {
	listing, _ := git(ctx, root, nil, "config", "--local", "--get-regexp", `^remote\..*\.url$`)
	for line := range strings.Lines(listing) {
		_, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		addresses = append(addresses, address)
	}
	return addresses
}

func (c *clone) isOwn(url string) bool { return slices.Contains(c.remotes(), repositoryName(url)) }

var repoURLField = regexp.MustCompile(`repoURL["']?:\s*["']?([^\s"',}]+)`)

// findOwnAddress looks in the base too: a change that takes the last mention away does not make the clone a fork.
func (c *clone) findOwnAddress() bool {
	if len(c.shared.scope.Project.Repositories) > 0 {
		return true
	}
	roots := []string{c.root}
	if c.shared.base != "" {
		roots = append(roots, c.shared.base)
	}
	for input := range c.shared.scope.Files(roots, nil, "repoURL") {
		for _, match := range repoURLField.FindAllStringSubmatch(input.Text, -1) {
			if c.isOwn(match[1]) {
				return true
			}
		}
	}
	return false
}

var urlDecoration = regexp.MustCompile(`^(\w+://)?([^@/]*@)?|(\.git)?/*$`)

// repositoryName is the same for a repository's SSH and HTTPS addresses.
func repositoryName(url string) string {
	return strings.ToLower(strings.Replace(urlDecoration.ReplaceAllString(url, ""), ":", "/", 1))
}

// revision is what a targetRevision stands for in a clone.
type revision struct {
	// follows is set where the work tree is what it will hold.
	follows bool
	// commit is "" where it follows, and where the clone lacks it.
	commit string
}

func (c *clone) resolve(ctx context.Context, name string) revision {
	if name == "" || name == "HEAD" || c.root == "" || manifest.Placeholder.MatchString(name) {
		return revision{follows: true}
	}
	once, _ := c.revisions.LoadOrStore(name, sync.OnceValue(func() revision { return c.findRevision(ctx, name) }))
	return once.(func() revision)()
}

func (c *clone) findRevision(ctx context.Context, name string) revision {
	// Without a commit there is only the work tree.
	if commitOf(ctx, c.root, "HEAD") == "" {
		return revision{follows: true}
	}
	branch := strings.TrimPrefix(name, "refs/heads/")
	tip := c.tipOf(ctx, branch)
	switch {
	case c.mayBeTarget(ctx, branch, tip):
		return revision{follows: true}
	case tip != "":
		return revision{commit: tip}
	}
	return revision{commit: commitOf(ctx, c.root, name)}
}

// tipOf prefers the remote's copy of a branch, which Argo CD reads. It returns "" if the clone has neither.
func (c *clone) tipOf(ctx context.Context, branch string) string {
	if tip := commitOf(ctx, c.root, "refs/remotes/origin/"+branch); tip != "" {
		return tip
	}
	return commitOf(ctx, c.root, "refs/heads/"+branch)
}

// mayBeTarget reports whether the work tree may be merged into a branch. It errs towards yes, since an edit
// that is taken not to reach an Application is not judged.
func (c *clone) mayBeTarget(ctx context.Context, branch, tip string) bool {
	current, _ := git(ctx, c.root, nil, "branch", "--show-current")
	if branch == current {
		return true
	}
	trunk := c.trunk(ctx)
	hasTrunkName := branch == "main" || branch == "master"
	isUnseenTrunk := tip == "" && hasTrunkName
	if target := c.branchOfBase(ctx); target != "" {
		return branch == target || isUnseenTrunk
	}
	if branch == trunk || isUnseenTrunk {
		return true
	}
	isOnTrunk := current == trunk && trunk != ""
	if tip == "" || isOnTrunk {
		return false
	}
	// The work tree is a topic branch, or detached. It may have been forked from any branch that is as near as the trunk.
	fork, trunkFork := mergeBase(ctx, c.root, "HEAD", tip), mergeBase(ctx, c.root, "HEAD", c.tipOf(ctx, trunk))
	return fork == "" || trunkFork == "" || mergeBase(ctx, c.root, fork, trunkFork) == trunkFork
}

// trunk is the default branch, or "".
func (c *clone) trunk(ctx context.Context) string {
	if ref, err := git(ctx, c.root, nil, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/remotes/origin/")
	}
	for _, branch := range []string{"main", "master"} {
		if c.tipOf(ctx, branch) != "" {
			return branch
		}
	}
	return ""
}

var branchRef = regexp.MustCompile(`^refs/(?:heads|remotes/[^/]+)/(.+)$`)

// branchOfBase is the branch that --base names, or "" for a commit, a tag or HEAD.
func (c *clone) branchOfBase(ctx context.Context) string {
	if c.shared.baseRef == "" || c.shared.baseRef == "HEAD" || c.shared.baseRef == "@" {
		return ""
	}
	ref, _ := git(ctx, c.root, nil, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", c.shared.baseRef)
	if match := branchRef.FindStringSubmatch(ref); match != nil {
		return match[1]
	}
	return ""
}
