package gitrepo

import (
	"regexp"
	"strings"
)

// Commit returns the hash of a revision, or "" if the clone lacks it.
func (c *Clone) Commit(revision string) string {
	return c.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// MergeBase returns "" where the clone does not tell, as a shallow one may not.
func (c *Clone) MergeBase(first, second string) string { return c.ask("merge-base", first, second) }

// Tip prefers the remote's copy of a branch, which Argo CD reads. It returns "" if the clone has neither.
func (c *Clone) Tip(branch string) string {
	if tip := c.Commit("refs/remotes/origin/" + branch); tip != "" {
		return tip
	}
	return c.Commit("refs/heads/" + branch)
}

// CurrentBranch is "" where HEAD is detached.
func (c *Clone) CurrentBranch() string { return c.ask("branch", "--show-current") }

// Trunk is the default branch, or "".
func (c *Clone) Trunk() string {
	if ref := c.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); ref != "" {
		return strings.TrimPrefix(ref, "refs/remotes/origin/")
	}
	for _, branch := range []string{"main", "master"} {
		if c.Tip(branch) != "" {
			return branch
		}
	}
	return ""
}

var branchRef = regexp.MustCompile(`^refs/(?:heads|remotes/[^/]+)/(.+)$`)

// BranchOf is the branch that a revision names, or "" for a commit, a tag or HEAD.
func (c *Clone) BranchOf(revision string) string {
	if revision == "" || revision == "HEAD" || revision == "@" {
		return ""
	}
	ref := c.ask("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
	if match := branchRef.FindStringSubmatch(ref); match != nil {
		return match[1]
	}
	return ""
}

// Tags returns the names of the clone's tags.
func (c *Clone) Tags() []string {
	return strings.Fields(c.ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags"))
}

// LastChange is the last commit up to a given one that has changed a file, or "".
func (c *Clone) LastChange(commit, name string) string {
	return c.ask("rev-list", "-1", commit, "--", ":(top,literal)"+name)
}

// LinesEverAdded are those that any commit up to a given one has added to a file below dir, and that start with a prefix.
// names narrow the files. The prefix is cut off.
func (c *Clone) LinesEverAdded(commit, prefix string, names []string) (lines []string, err error) {
	args := []string{"log", "--stdin", "--format=", "--full-history", "-m", "--patch", "--unified=0", "--text", "--root"}
	args = append(args, "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-follow", "--no-show-signature")
	request := commit + "\n--\n"
	for _, name := range names {
		request += ":(top,literal)" + name + "\n"
	}
	out, err := c.run(call{args: args, stdin: request})
	for line := range strings.Lines(out) {
		if rest, isWanted := strings.CutPrefix(line, "+"+prefix); isWanted {
			lines = append(lines, strings.TrimSpace(rest))
		}
	}
	return lines, err
}

// Author is the name and address that Git would give a commit, or "".
func (c *Clone) Author() string {
	identity := c.ask("var", "GIT_AUTHOR_IDENT")
	return identity[:strings.LastIndex(identity, ">")+1]
}

// DayOf is that of the last commit which gave a file the content with this hash, as YYYY-MM-DD.
// Without a hash it takes the content on disk. It is "" where no recent commit has.
func (c *Clone) DayOf(name, hash string) (day string) {
	if hash == "" {
		hash = c.ask("hash-object", "--no-filters", "--", name)
	}
	history := c.ask("log", "--all", "-5", "--format=%cs", "--raw", "--no-abbrev", "--no-show-signature", "--", ":(top,literal)"+name)
	for line := range strings.Lines(history) {
		// A file's line has its modes and its hashes, each before and after.
		switch words := strings.Fields(line); {
		case len(words) == 1:
			day = words[0]
		case len(words) > 3 && words[3] == hash:
			return day
		}
	}
	return ""
}
