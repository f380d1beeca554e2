package repo

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// revision is what a targetRevision stands for in a clone.
type revision struct {
	// follows is set where the work tree is what it will hold.
	follows bool
	// files returns its root, or says what is missing. It is nil where the revision follows.
	files func() (filetree.Path, error)
	// commit is its hash, or "" if the clone lacks it.
	commit string
}

// resolve takes a source's or a generator's revision. tagPrefix may be "".
func (c *clone) resolve(name, tagPrefix string) revision {
	// A parent may hand the hash of its own commit to its children.
	isOwnCommit := name == commitBefore || name == commitAfter
	if name == "" || name == "HEAD" || isOwnCommit || manifest.Placeholder.MatchString(name) {
		return revision{follows: true}
	}
	find := sync.OnceValue(func() revision { return c.findRevision(name, tagPrefix) })
	once, _ := c.revisions.LoadOrStore([2]string{name, tagPrefix}, find)
	return once.(func() revision)()
}

func (c *clone) findRevision(name, tagPrefix string) revision {
	// Without a commit there is only the work tree.
	if c.Commit("HEAD") == "" {
		return revision{follows: true}
	}
	resolved, isRange := argocd.ResolveTag(name, tagPrefix, c.tags)
	branch := strings.TrimPrefix(resolved, "refs/heads/")
	commit := c.Tip(branch)
	if c.mayBeTarget(branch, commit) {
		return revision{follows: true}
	}
	commit = cmp.Or(commit, c.Commit(resolved))
	return revision{commit: commit, files: sync.OnceValues(func() (filetree.Path, error) {
		if commit != "" {
			return c.Tree(commit, resolved)
		}
		if isRange {
			return filetree.Path{}, fmt.Errorf("the clone has no tag for %s%s; run `git fetch --tags`", tagPrefix, name)
		}
		return filetree.Path{}, fmt.Errorf("the clone lacks %s; run `%s`", resolved, fetchCommand(resolved))
	})}
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// fetchCommand also works in a clone of a single branch, in which a plain fetch gets no other.
func fetchCommand(revision string) string {
	if commitHash.MatchString(revision) {
		return "git fetch origin " + revision
	}
	return "git fetch --tags origin '+refs/heads/*:refs/remotes/origin/*'"
}

// mayBeTarget reports whether the work tree may be merged into a branch. It errs towards yes, since an edit
// that is taken not to reach an Application is not judged.
func (c *clone) mayBeTarget(branch, tip string) bool {
	current := c.CurrentBranch()
	trunk := c.Trunk()
	hasTrunkName := branch == "main" || branch == "master"
	isUnseenTrunk := tip == "" && hasTrunkName
	if target := c.BranchOf(c.shared.baseRef); target != "" {
		return branch == target || isUnseenTrunk
	}
	if branch == current || branch == trunk || isUnseenTrunk {
		return true
	}
	isOnTrunk := current == trunk && trunk != ""
	if tip == "" || isOnTrunk {
		return false
	}
	// The work tree is a topic branch, or detached. It may have been forked from any branch that is as near as the trunk.
	fork, trunkFork := c.MergeBase("HEAD", tip), c.MergeBase("HEAD", c.Tip(trunk))
	return fork == "" || trunkFork == "" || c.MergeBase(fork, trunkFork) == trunkFork
}

// location is where the files of a targetRevision are read.
type location struct {
	root filetree.Path
	// commit stands for the hash that Argo CD would put into a renderer's environment. It is "" where nothing can.
	commit string
	// isPinned is set where the revision does not follow the work tree.
	isPinned bool
	// isCheckout is set where the root is that of another repository.
	isCheckout bool
	// doubt is set where the clone has to stand in for the repository, or the work tree for the revision.
	doubt error
}

// locateAt takes an address that the Repo holds.
func (r *Repo) locateAt(url, revision, tagPrefix string) location {
	if other := r.all.checkoutOf(url); other != nil && other.clone != r.clone {
		found := other.locateRevision(revision, tagPrefix)
		found.isCheckout = true
		return found
	}
	found := r.locateRevision(revision, tagPrefix)
	if found.doubt == nil && !r.isSurely(url) {
		const text = "this clone was read in the place of %s, which is none of its addresses; list them under repositories in %s"
		found.doubt = fmt.Errorf(text, cluster.RedactText(url), config.FileName)
	}
	return found
}

// The merge has no hash yet, so each side of a change gets a stand-in. A source that reads the hash then differs as it will
// with each commit.
const (
	commitBefore = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	commitAfter  = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
)

func (r *Repo) locateRevision(name, tagPrefix string) location {
	if !r.Version.Has(argoversion.TagPrefix) {
		tagPrefix = ""
	}
	found := r.clone.resolve(name, tagPrefix)
	switch {
	case found.follows:
		return location{root: r.root, commit: r.commit}
	case !r.all.shared.readsRevisions:
		return location{root: r.root, isPinned: true}
	}
	root, err := found.files()
	if err != nil {
		return location{root: r.root, doubt: fmt.Errorf("the work tree was read in the place of its revision: %w", err)}
	}
	return location{root: root, isPinned: true, commit: found.commit}
}
