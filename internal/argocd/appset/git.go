package appset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

var (
	directoriesPath = manifest.At("directories")
	filesPath       = manifest.At("files")
)

// generateGit runs a Git generator on the files of its own revision.
func (e *expansion) generateGit(git *manifest.Object) ([]parameters, error) {
	files, isHeld := e.repository.At(git.Text(manifest.At("repoURL")), git.Spelling(manifest.At("revision")))
	if !isHeld {
		return e.liveResult(git.Get(manifest.At("values")))
	}
	var matches []gitMatch
	var err error
	switch {
	// Argo CD runs only the directories of a generator that has both.
	case len(git.List(directoriesPath)) > 0:
		matches, err = matchDirectories(files, git.List(directoriesPath))
	case len(git.List(filesPath)) > 0:
		matches, err = e.matchFiles(files, git.List(filesPath))
	default:
		err = errors.New("a Git generator has neither directories nor files")
	}
	if err != nil {
		return nil, err
	}

	patterns := manifest.Compact([]any{git.Get(directoriesPath), git.Get(filesPath)})
	results := make([]parameters, len(matches))
	for i, match := range matches {
		results[i] = parameters{}
		maps.Copy(results[i], match.content)
		if manifest.Placeholder.MatchString(patterns) {
			results[i][liveKey] = true
		}
		e.addPath(results[i], git.Text(manifest.At("pathParamPrefix")), match.dir, match.file)
		if err := e.addValues(results[i], git.Get(manifest.At("values"))); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// gitMatch is a directory, or one entry of a file in it.
type gitMatch struct {
	dir, file string
	content   map[string]any
}

// matchDirectories takes each pattern as it is typed, so one with a final slash or a leading ./ matches nothing.
func matchDirectories(files Files, entries []manifest.Value) (matches []gitMatch, err error) {
	listing, err := files.List()
	if err := cmp.Or(err, listing.checkKnown(entries, true)); err != nil {
		return nil, err
	}
	selects, err := selection(entries, true, func(pattern string) (func(string) bool, error) {
		return func(dir string) bool {
			matched, _ := path.Match(pattern, dir)
			return matched
		}, nil
	})
	for _, dir := range listing.Dirs {
		if !isHidden(dir) && selects(dir) {
			matches = append(matches, gitMatch{dir: dir})
		}
	}
	return matches, err
}

// checkKnown refuses patterns that may match below a directory whose content is not known.
func (l Listing) checkKnown(entries []manifest.Value, areDirectories bool) error {
	for _, dir := range slices.Sorted(maps.Keys(l.Unavailable)) {
		for _, entry := range entries {
			pattern := manifest.New(entry, "").Text(manifest.At("path"))
			start := pattern[:strings.IndexAny(pattern+"*", "*?[{")]
			mayEnter := strings.HasPrefix(dir+"/", start) || strings.HasPrefix(start, dir+"/")
			// In a pattern of directories, no wildcard crosses a slash.
			isDeepEnough := !areDirectories || strings.Count(pattern, "/") > strings.Count(dir, "/")
			if mayEnter && isDeepEnough {
				return l.Unavailable[dir]
			}
		}
	}
	return nil
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

func (e *expansion) matchFiles(files Files, entries []manifest.Value) (matches []gitMatch, err error) {
	listing, err := files.List()
	if err := cmp.Or(err, listing.checkKnown(entries, false)); err != nil {
		return nil, err
	}
	compile := compilePathspec
	if e.repository.Parameter("applicationsetcontroller.enable.new.git.file.globbing") == "true" {
		compile = compileGlob
	}
	selects, err := selection(entries, e.version.Has(argoversion.FileExclusions), compile)
	if err != nil {
		return nil, err
	}
	for _, name := range listing.Files {
		if !selects(name) {
			continue
		}
		file, err := files.Load(name)
		if err != nil {
			return nil, err
		}
		for _, entry := range e.entriesOf(file) {
			content, isMapping := entry.(map[string]any)
			if !isMapping && entry != nil {
				return nil, fmt.Errorf("a Git generator matches %s, which is neither a mapping nor a list of mappings", name)
			}
			matches = append(matches, gitMatch{path.Dir(name), path.Base(name), content})
		}
	}
	return matches, nil
}

// entriesOf gives one entry for each Application that a generator's file makes. An empty file makes one.
func (e *expansion) entriesOf(file *manifest.File) []manifest.Value {
	if len(file.Documents) == 0 {
		return []manifest.Value{nil}
	}
	entries, isList := file.Documents[0].Value.([]any)
	switch {
	case !isList:
		return []manifest.Value{file.Documents[0].Value}
	case len(entries) == 0 && !e.version.Has(argoversion.EmptyListFiles):
		return []manifest.Value{nil}
	}
	return entries
}

type matcher = func(name string) bool

// selection compiles a generator's entries into one test. A placeholder that a live generator fills stands for a *.
func selection(entries []manifest.Value, heedsExclude bool, compile func(pattern string) (matcher, error)) (matcher, error) {
	var include, exclude []matcher
	for _, value := range entries {
		entry := manifest.New(value, "")
		matches, err := compile(manifest.Placeholder.ReplaceAllString(entry.Text(manifest.At("path")), "*"))
		if err != nil {
			return nil, err
		}
		if heedsExclude && entry.Get(manifest.At("exclude")) == true {
			exclude = append(exclude, matches)
		} else {
			include = append(include, matches)
		}
	}
	return func(name string) bool {
		takes := func(matches matcher) bool { return matches(name) }
		return slices.ContainsFunc(include, takes) && !slices.ContainsFunc(exclude, takes)
	}, nil
}

// compileGlob follows the controller's newer globbing, in which only ** crosses a slash.
func compileGlob(pattern string) (matcher, error) {
	if err := globs.Check(pattern); err != nil {
		return nil, fmt.Errorf("the pattern %q %w", pattern, err)
	}
	return func(name string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), name) }, nil
}

var pathspecToken = regexp.MustCompile(`\\.|\[[!^]?\]?[^\]]*\]|.`)

// compilePathspec follows `git ls-files`: a directory stands for each file below it, and a wildcard crosses slashes.
func compilePathspec(pathspec string) (matcher, error) {
	cleaned := path.Clean(pathspec)
	switch {
	case strings.HasPrefix(pathspec, ":"):
		return nil, fmt.Errorf("the pattern %q has Git's pathspec magic, which vks-cmp does not read", pathspec)
	case path.IsAbs(cleaned) || strings.HasPrefix(cleaned+"/", "../"):
		return nil, fmt.Errorf("the pattern %q leads out of the repository", pathspec)
	case cleaned == ".":
		return func(string) bool { return true }, nil
	}
	wildcards, err := regexp.Compile("^" + pathspecToken.ReplaceAllStringFunc(cleaned, wildcardToRegexp) + "$")
	if err != nil {
		return nil, fmt.Errorf("the pattern %q has a range that is not valid", pathspec)
	}
	namesDirectory := strings.HasSuffix(pathspec, "/")
	return func(name string) bool {
		if strings.HasPrefix(name, cleaned+"/") {
			return true
		}
		matchesFile := name == cleaned || wildcards.MatchString(name)
		return matchesFile && !namesDirectory
	}, nil
}

func wildcardToRegexp(token string) string {
	switch {
	case token == "*":
		return ".*"
	case token == "?":
		return "."
	case strings.HasPrefix(token, "[!"):
		return "[^" + token[len("[!"):]
	case len(token) > 1 && token[0] == '[':
		return token
	}
	return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalizedName(name string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

func (e *expansion) addPath(result parameters, prefix, dir, file string) {
	fields := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalizedName(path.Base(dir))}
	if file != "" {
		fields["filename"], fields["filenameNormalized"] = file, normalizedName(file)
	}
	segments := strings.Split(dir, "/")
	if e.goTemplate {
		fields["path"], fields["segments"] = dir, segments
		if prefix == "" {
			result["path"] = fields
		} else {
			result[prefix] = map[string]any{"path": fields}
		}
		return
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	result[name] = dir
	for key, value := range fields {
		result[name+"."+key] = value
	}
	for i, segment := range segments {
		result[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}

// fileOf reads back the file that addPath has written, under whatever prefix. Of several, it returns the one without a prefix.
func (e *expansion) fileOf(result parameters) string {
	prefixes := []string{""}
	for _, key := range slices.Sorted(maps.Keys(result)) {
		prefixes = append(prefixes, strings.TrimSuffix(key, ".path.filename")+".")
	}
	dirName := "path"
	if e.goTemplate {
		dirName = "path.path"
	}
	for _, prefix := range prefixes {
		if file, isFromFile := lookUp(map[string]any(result), prefix+"path.filename"); isFromFile {
			dir, _ := lookUp(map[string]any(result), prefix+dirName)
			return path.Join(dir, file)
		}
	}
	return ""
}
