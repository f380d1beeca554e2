package sourceedit

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// candidate is an edit that may make a change: to a YAML file's values, or to a template's lines.
type candidate struct {
	file string
	// what tells candidates apart, since one can make several changes.
	what string
	// kind is the same for the like edit of another source with the same layout. It is "" for one that has no like.
	kind     string
	onValues func(documents []manifest.Value)
	// onLines keeps the number of elements, so that other candidates' indexes hold.
	onLines func(lines []string)
	// rank is lower for a likelier one.
	rank int
	// renames is set where it changes an API version.
	renames bool
	// before is another edit without which this one does nothing, or nil.
	before *candidate
}

// The ranks. A key goes into the object's full definition before it goes into a patch.
const (
	holdsValue = iota
	definesObject
	patchesObject
	// hasAnotherName is added to either of the last two.
	hasAnotherName
	// inAnothersElement is added to any.
	inAnothersElement = 10
)

// reach says whether to look into the elements of a generator that seem to be other Applications'.
type reach bool

const (
	onlyOwnElements reach = false
	allElements     reach = true
)

func (e *Editor) content(accepted contentByName, name string) (manifest.Content, error) {
	if content, isAccepted := accepted[name]; isAccepted {
		return content, nil
	}
	return e.read(name)
}

// candidates returns the likeliest for each change, and all of them with the likeliest first.
func (e *Editor) candidates(t *target, accepted contentByName, changes []FieldChange, where reach) (best, all []candidate) {
	var finders []func(FieldChange) []candidate
	for _, read := range slices.Backward(t.Reads) {
		name := read.String()
		content, err := e.content(accepted, name)
		if err != nil {
			continue
		}
		if !repo.ChartOf(read).IsZero() && !strings.HasSuffix(name, "values.yaml") {
			finders = append(finders, template{name, linesOf(content)}.candidates)
		} else {
			file := document{name, e.documentsOf(accepted, name)}
			finders = append(finders, func(change FieldChange) []candidate { return file.candidates(t, change, where) })
		}
	}
	seen := map[string]bool{}
	for _, change := range changes {
		if len(change.Path) == 0 || change.Reordered {
			continue
		}
		var own []candidate
		for _, find := range finders {
			own = append(own, find(change)...)
		}
		slices.SortStableFunc(own, func(a, b candidate) int { return a.rank - b.rank })
		for i, c := range own {
			if seen[c.file+c.what] {
				continue
			}
			seen[c.file+c.what] = true
			c.renames = change.Path[0].Field == "apiVersion"
			all = append(all, c)
			if i == 0 {
				best = append(best, c)
			}
		}
	}
	return best, all
}

// build returns the accepted contents with the candidates' edits.
func (e *Editor) build(accepted contentByName, candidates []candidate) (contentByName, error) {
	byFile := map[string][]candidate{}
	isMade := map[[2]string]bool{}
	add := func(c candidate) {
		if key := [2]string{c.file, c.what}; !isMade[key] {
			isMade[key], byFile[c.file] = true, append(byFile[c.file], c)
		}
	}
	for _, c := range candidates {
		if c.before != nil {
			add(*c.before)
		}
		add(c)
	}
	contents := maps.Clone(accepted)
	if contents == nil {
		contents = contentByName{}
	}
	names := slices.Sorted(maps.Keys(byFile))
	edited, err := parallel.TryMap(names, func(name string) (manifest.Content, error) {
		content, err := e.content(accepted, name)
		switch {
		case err != nil:
			return content, err
		case byFile[name][0].onLines != nil:
			return editLines(content, byFile[name])
		}
		return editValues(content, byFile[name])
	})
	for i := range edited {
		contents[names[i]] = edited[i]
	}
	return contents, err
}

// respell replaces the change's old value in text, where it is not part of a longer name.
func (change FieldChange) respell(text string) (string, bool) {
	old, wasScalar := manifest.Scalar(change.Old)
	wanted, isScalar := manifest.Scalar(change.New)
	old = strings.TrimSpace(old)
	if change.Path.Within(cluster.VersionPath) {
		old, wanted = asSpelledIn(text, old, wanted)
	}
	if !wasScalar || !isScalar || old == "" || !strings.Contains(text, old) {
		return text, false
	}
	pattern := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(old) + `($|[^\w.+-])`)
	replaced := pattern.ReplaceAllString(text, "${1}"+strings.ReplaceAll(wanted, "$", "$$")+"${2}")
	return replaced, replaced != text
}

// asSpelledIn respells two versions as text has the first, since a template may add the v or swap + and ---.
func asSpelledIn(text, old, wanted string) (string, string) {
	for _, swap := range [][2]string{{"", ""}, {"+", "---"}, {"---", "+"}} {
		for _, prefix := range []string{"", "v"} {
			respell := func(version string) string {
				return strings.TrimPrefix(strings.ReplaceAll(version, swap[0], swap[1]), prefix)
			}
			if strings.Contains(text, respell(old)) {
				return respell(old), respell(wanted)
			}
		}
	}
	return old, wanted
}
