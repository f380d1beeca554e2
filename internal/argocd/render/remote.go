package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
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
	case !staysInside(base.dir):
		return base, errors.New("its path leads out of that repository")
	}
	return base, nil
}

// staysInside reports whether a relative path names a place in the directory from which it starts.
func staysInside(relative string) bool {
	return relative != "" && !path.IsAbs(relative) && !filetree.IsWithin("..", path.Clean(strings.ReplaceAll(relative, `\`, "/")))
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
func (r *kustomizationReader) readRemote(ctx context.Context, from string, dir filetree.Path, reference string, as use) (string, error) {
	address, _, _ := strings.Cut(reference, "?")
	name := cluster.RedactText(address)
	refuse := func(cause error) (string, error) {
		return reference, &manifest.Error{File: from, Message: fmt.Sprintf("the remote base %s: %v", name, cause)}
	}
	asFile := func() (string, error) {
		if r.mustSeeConfigs(as.role) {
			return refuse(errors.New("with these build options, a plugin configuration must be in a repository"))
		}
		if as.role != resources {
			return reference, takeAll(as.dir, map[string]bool{})
		}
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
	// A remote base is held to the same rules, with its clone as the repository.
	target, err := resolve(clone.root, base.dir)
	if err == nil {
		err = r.readDir(ctx, target, as)
	}
	return r.wayBetween(dir, target), err
}

// fetch returns the base's repository at its ref. One run fetches it once, so two revisions of a source get the same.
func (r *kustomizationReader) fetch(ctx context.Context, reference string, base remoteBase) (*mount, error) {
	if clone := r.remotes[reference]; clone != nil {
		return clone, nil
	}
	if len(r.remotes) >= maxClones {
		return nil, fmt.Errorf("the source has more than the limit of %d remote bases", maxClones)
	}
	key := fmt.Sprintln("remote", base.url, base.ref, base.submodules)
	dir, err := r.Cache.dir(key, func(dir string) error { return r.checkOut(ctx, base, dir) })
	if err != nil {
		return nil, err
	}
	r.remotes[reference] = r.addMount(filetree.Labelled(dir, cluster.RedactText(base.url)), fmt.Sprint("remote-", len(r.remotes)))
	r.RemoteBases = append(r.RemoteBases, base.url)
	return r.remotes[reference], nil
}

func (r *kustomizationReader) checkOut(ctx context.Context, base remoteBase, dir string) error {
	git := process.Find("git")
	if git == "" {
		return r.missing("git")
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
		"protocol.ssh.allow=always", "protocol.file.allow=user", noHooks} {
		settings = append(settings, "-c", setting)
	}
	settings = append(settings, gitrepo.Open(ctx, filetree.HomeAt(dir)).WithoutPrograms()...)
	for _, step := range steps {
		call := invocation{title: "git " + step[0], program: git, dir: dir, args: slices.Concat(settings, step)}
		call.environ = []string{"GIT_TERMINAL_PROMPT=0"}
		if _, err := r.run(ctx, call); err != nil {
			return err
		}
	}
	return nil
}
