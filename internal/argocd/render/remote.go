package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// maxClones limits the remote bases of one source, since each may name more.
const maxClones = 100

var (
	// remoteHost is the start of a reference that Kustomize takes for a repository.
	remoteHost = regexp.MustCompile(
		`(?i)^(?:git::)?(?:([a-z]+://)([^/]*/?)|([a-z][a-z0-9-]*@)?github\.com[/:]|([a-z][a-z0-9-]*@[\w.-]+:))`,
	)
	webScheme = regexp.MustCompile(`(?i)^https?:`)
	// plainRef is a branch, tag or commit, and nothing that git would take for an option or a refspec.
	plainRef = regexp.MustCompile(`^\w[\w./@+-]*$`)
)

func isRemote(reference string) bool { return remoteHost.MatchString(reference) }

// isURL reports whether Kustomize downloads the reference when it wants a file.
func isURL(reference string) bool {
	_, err := url.Parse(reference)
	return err == nil && webScheme.MatchString(reference)
}

// remoteBase is a directory in another Git repository.
type remoteBase struct {
	url, dir, ref string
	submodules    bool
}

// parseRemoteBase reads a reference for which isRemote holds, as Kustomize does.
func parseRemoteBase(reference string) (remoteBase, error) {
	address, query, _ := strings.Cut(reference, "?")
	parameters, _ := url.ParseQuery(query)
	base := remoteBase{ref: cmp.Or(parameters.Get("ref"), parameters.Get("version"), "HEAD"), submodules: true}
	if wanted, err := strconv.ParseBool(parameters.Get("submodules")); err == nil {
		base.submodules = wanted
	}
	match := remoteHost.FindStringSubmatch(address)
	if match == nil {
		return base, errors.New("it names no repository")
	}
	scheme, gitHubUser, scpHost := strings.ToLower(match[1]), match[3], match[4]
	host := cmp.Or(scheme+match[2], scpHost, "https://github.com/")
	if gitHubUser != "" {
		host = gitHubUser + "github.com:"
	}
	repository, dir := splitRepositoryPath(address[len(match[0]):])
	base.url, base.dir = host+repository, path.Clean(strings.TrimPrefix(dir, "/"))
	switch {
	case !slices.Contains([]string{"", "https://", "http://", "ssh://"}, scheme):
		return base, fmt.Errorf("a %s address leads out of the repository; use a relative path, https or ssh", scheme)
	case !plainRef.MatchString(base.ref):
		return base, errors.New("its ref is not the name of a branch, a tag or a commit")
	case !filepath.IsLocal(base.dir):
		return base, errors.New("its path leads out of that repository")
	}
	return base, nil
}

// splitRepositoryPath cuts what follows the host into the repository, and the directory in it.
func splitRepositoryPath(text string) (repository, dir string) {
	if before, after, found := strings.Cut(text, "_git/"); found {
		name, dir, _ := strings.Cut(after, "/")
		return before + "_git/" + name, dir
	}
	if repository, dir, found := strings.Cut(text, "//"); found {
		return repository, dir
	}
	if repository, dir, found := strings.Cut(text, ".git"); found {
		return repository + ".git", dir
	}
	segments := strings.Split(text, "/")
	cut := min(len(segments), 2)
	return strings.Join(segments[:cut], "/"), strings.Join(segments[cut:], "/")
}

// readRemote fetches and reads a remote base, and returns the relative path that takes its place.
// A URL of a file stays as it is, for Kustomize to download.
func (r *kustomizationReader) readRemote(ctx context.Context, from, dir, reference string, as use) (string, error) {
	address, _, _ := strings.Cut(reference, "?")
	name := cluster.RedactText(address)
	refuse := func(cause error) (string, error) {
		return reference, &manifest.Error{File: from, Message: fmt.Sprintf("the remote base %s: %v", name, cause)}
	}
	asFile := func() (string, error) {
		if r.mustSeeConfigs(as.role) {
			return refuse(errors.New("with these build options, a plugin configuration must be in a repository"))
		}
		r.needsCopy = r.needsCopy || as.role != resources
		return reference, nil
	}
	base, err := parseRemoteBase(reference)
	switch {
	case err != nil:
		return refuse(err)
	case isURL(reference) && isManifestName(address):
		return asFile()
	case r.tracksOrigins:
		return refuse(errors.New("buildMetadata would name our copy as its objects' origin; remove that, or vendor the base"))
	}
	clone, err := r.fetch(ctx, reference, base)
	if failed := new(failure); errors.As(err, &failed) && isURL(reference) && !strings.ContainsAny(reference, "?") &&
		!strings.Contains(address, ".git") {
		// Nothing marks it as a repository, so it may be a file with no extension.
		return asFile()
	}
	if err != nil {
		return refuse(err)
	}
	target, err := r.readClone(ctx, clone, base, name, as)
	if err != nil {
		return reference, err
	}
	if !r.repo.isClone {
		dir = r.scratch.mirror(dir)
	}
	return filepath.Rel(dir, target)
}

// fetch returns a scratch directory with the base's repository at its ref.
func (r *kustomizationReader) fetch(ctx context.Context, reference string, base remoteBase) (string, error) {
	if clone, fetched := r.clones[reference]; fetched {
		return clone, nil
	}
	if len(r.clones) >= maxClones {
		return "", fmt.Errorf("the source has more than the limit of %d remote bases", maxClones)
	}
	git := lookPath("git")
	if git == "" {
		return "", r.missing("git")
	}
	parent, err := r.scratch.dir("remote")
	if err != nil {
		return "", err
	}
	clone, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	steps := [][]string{
		{"init", "--template="},
		{"remote", "add", "--", "origin", base.url},
		{"fetch", "--depth=1", "--", "origin", base.ref},
		{"checkout", "FETCH_HEAD"},
	}
	if base.submodules {
		steps = append(steps, []string{"submodule", "update", "--init", "--recursive"})
	}
	// "user" lets the operator's own insteadOf name a mirror on this machine, and no submodule.
	var settings []string
	for _, setting := range []string{"protocol.allow=never", "protocol.https.allow=always", "protocol.http.allow=always",
		"protocol.ssh.allow=always", "protocol.file.allow=user", "core.hooksPath=" + os.DevNull} {
		settings = append(settings, "-c", setting)
	}
	settings = append(settings, WithoutFilters(ctx, parent)...)
	for _, step := range steps {
		call := invocation{
			title:   "git " + step[0],
			program: git,
			dir:     clone,
			args:    slices.Concat(settings, step),
			environ: []string{"GIT_TERMINAL_PROMPT=0"},
		}
		if _, err := r.run(ctx, call); err != nil {
			return "", err
		}
	}
	r.clones[reference] = clone
	r.RemoteBases = append(r.RemoteBases, base.url)
	return clone, os.RemoveAll(filepath.Join(clone, ".git"))
}

// readClone holds a remote base to the same rules, with its clone as the repository. It returns the base's real directory.
func (r *kustomizationReader) readClone(ctx context.Context, clone string, base remoteBase, name string, as use) (string, error) {
	defer r.enter(
		&repository{root: clone, dir: filepath.Join(clone, base.dir), name: name, isClone: true, rewrites: map[string][]byte{}},
	)()
	dir, err := r.repo.resolve(clone, base.dir)
	if err != nil {
		return "", err
	}
	if err := r.readDir(ctx, dir, as); err != nil {
		return "", err
	}
	for path, data := range r.repo.rewrites {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// enter makes repo the one that is read, until leave is called.
func (r *kustomizationReader) enter(repo *repository) (leave func()) {
	outer := r.repo
	r.repo = repo
	return func() { r.repo = outer }
}
