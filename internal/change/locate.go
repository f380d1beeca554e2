package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Place is a line of a file, which is named from the repository's root. Line is 0 where none can be told.
type Place struct {
	File string
	Line int
}

// Clue is what is known of the cause of an effect. Any of its fields may be empty.
type Clue struct {
	Difference Difference
	Cluster    *Cluster
	// Edit is the field that has changed.
	Edit manifest.Change
	// File and Line are where a report has placed it so far.
	File string
	Line int
}

// Locator finds the line that a change has touched to cause an effect. It reads each file once.
type Locator struct {
	change *Change
	lines  map[string][]changedLine
}

type changedLine struct {
	number int
	text   string
}

// Locator returns a new one.
func (c *Change) Locator() *Locator { return &Locator{c, map[string][]changedLine{}} }

// Locate prefers a changed line that has the new value, and then one that names the field.
// Where no input of the cause has changed, it keeps the clue's own place.
func (l *Locator) Locate(clue Clue) Place {
	known := Place{l.change.NameOf(clue.File), clue.Line}
	if clue.File == "" && clue.Cluster != nil {
		file, line := clue.Cluster.Latest().Place(clue.Edit.Path)
		known = Place{l.change.NameOf(file), line}
	}
	names := l.change.changedInputs(clue)
	isKnownLine := func(line changedLine) bool { return line.number == known.Line }
	if slices.Contains(names, known.File) && slices.ContainsFunc(l.changedLines(known.File), isKnownLine) {
		return known
	}

	best, bestScore := known, -1
	for _, name := range names {
		for _, line := range l.changedLines(name) {
			if score := line.resemblance(clue.Edit); score > bestScore {
				best, bestScore = Place{name, line.number}, score
			}
		}
	}
	return best
}

// changedInputs are the names of the changed files that may have caused something, the likeliest first.
func (c *Change) changedInputs(clue Clue) (names []string) {
	var inputs []filetree.Path
	if one := clue.Cluster; one != nil {
		inputs = c.inputsOfBoth(one.Before, one.After)()
		if one.After.Object == nil && one.Before.Object != nil {
			inputs = append(inputs, one.Before.Delivery.FileOf(one.Before.Object))
		}
	}
	if clue.Difference != nil && clue.Difference.About().inputs != nil {
		inputs = append(inputs, clue.Difference.About().inputs()...)
	}
	for _, file := range slices.Backward(inputs) {
		if c.changedFiles[file.Name()] && !slices.Contains(names, file.Name()) {
			names = append(names, file.Name())
		}
	}
	return names
}

func (line changedLine) resemblance(edit manifest.Change) (score int) {
	if value, isScalar := manifest.Scalar(edit.New); isScalar && strings.Contains(line.text, value) {
		score += 2
	}
	for _, step := range slices.Backward(edit.Path) {
		if word := cmp.Or(step.Is, step.Field); word != "value" {
			if strings.Contains(line.text, word) {
				score++
			}
			break
		}
	}
	return score
}

// changedLines are those between the first line that differs and the last, less those that the base has there too.
// A file that only loses lines has the one at which that happens, and a file that goes has line 0.
func (l *Locator) changedLines(name string) []changedLine {
	if lines, isKnown := l.lines[name]; isKnown {
		return lines
	}
	before, after := linesOf(l.change.both.Before.Join(name)), linesOf(l.change.both.After.Join(name))
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	unmatched := map[string]int{}
	for _, text := range before[start:] {
		unmatched[text]++
	}

	// A line that is there as often as before counts as kept. One that is there more often has changed where it differs in place.
	surplus := maps.Clone(unmatched)
	for _, text := range after[start:] {
		surplus[text]--
	}
	var lines []changedLine
	for i := start; i < len(after); i++ {
		standsInPlace := i < len(before) && before[i] == after[i]
		if surplus[after[i]] < 0 && !standsInPlace {
			lines = append(lines, changedLine{i + 1, after[i]})
		}
	}
	if len(lines) == 0 {
		lines = []changedLine{{number: min(start+1, len(after))}}
	}
	l.lines[name] = lines
	return lines
}

// linesOf is empty for a file that is missing or no text.
func linesOf(file filetree.Path) []string {
	content, _ := file.ReadText()
	return slices.Collect(strings.Lines(content.Text))
}
