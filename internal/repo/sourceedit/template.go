package sourceedit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

// template is a Helm template. It is not YAML, so it is edited as lines, and only a rendering shows whether that was right.
type template struct {
	name  string
	lines []string
}

func linesOf(content manifest.Content) []string {
	return strings.SplitAfter(content.Text, "\n")
}

func editLines(content manifest.Content, edits []candidate) (manifest.Content, error) {
	lines := linesOf(content)
	for _, edit := range edits {
		edit.onLines(lines)
	}
	data, err := yamlsplice.Reencode(content.Data, strings.Join(lines, ""))
	return manifest.NewContent(content.Name, data), err
}

var keyLine = regexp.MustCompile(`^( *)(- +)?["']?([\w./-]+)["']?:(?:\s+["']?(.*?)["']?)?(?:\s+#.*)?\s*$`)

// entry is a line with a key, and the entries below it.
type entry struct {
	line, column int
	key, value   string
	startsItem   bool
	below        []entry
}

// entries nests the lines that have a key by their indentation.
func entries(flat []entry) (nested []entry) {
	for len(flat) > 0 {
		end := 1
		for end < len(flat) && flat[end].column > flat[0].column {
			end++
		}
		flat[0].below = entries(flat[1:end])
		nested, flat = append(nested, flat[0]), flat[end:]
	}
	return nested
}

func (e entry) lastLine() int {
	if len(e.below) == 0 {
		return e.line
	}
	return e.below[len(e.below)-1].lastLine()
}

func (t template) candidates(change FieldChange) (found []candidate) {
	// A value is text, and Helm would run an action in it.
	if strings.Contains(manifest.Compact(change.New), "{{") {
		return nil
	}
	documents := [][]entry{nil}
	for i, line := range t.lines {
		if replaced, holds := change.respell(line); holds && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			found = append(
				found,
				candidate{file: t.name, what: fmt.Sprint(i, replaced), onLines: func(lines []string) { lines[i] = replaced }},
			)
		}
		if match := keyLine.FindStringSubmatch(line); match != nil {
			last := len(documents) - 1
			documents[last] = append(
				documents[last],
				entry{line: i, column: len(match[1] + match[2]), key: match[3], value: match[4], startsItem: match[2] != ""},
			)
		} else if strings.HasPrefix(line, "---") {
			documents = append(documents, nil)
		}
	}
	for _, flat := range documents {
		top := entries(flat)
		if slices.ContainsFunc(top, func(e entry) bool { return e.key == "kind" && e.value == change.Object.GetKind() }) {
			found = append(found, t.descend(change, top, top[0].lastLine(), change.Path)...)
		}
	}
	return found
}

var holdsActionOrComment = regexp.MustCompile(`\{\{|\s#`)

// descend follows path into the entries of a mapping or a list. A new key goes after the line at index after, and a new item last.
func (t template) descend(change FieldChange, siblings []entry, after int, path manifest.Path) (found []candidate) {
	step, column := path[0], siblings[0].column
	for _, group := range selectEntries(siblings, step) {
		first, last := group[0], group[len(group)-1].lastLine()
		switch {
		case len(path) == 1 && holdsActionOrComment.MatchString(strings.Join(t.lines[first.line:last+1], "")):
			// Removing those lines would cut a value off from the chart's values, or lose a comment.
		case len(path) == 1 && change.New == nil:
			found = append(
				found,
				candidate{
					file:    t.name,
					what:    fmt.Sprint(first.line),
					rank:    definesObject,
					onLines: func(lines []string) { clear(lines[first.line : last+1]) },
				},
			)
		case len(path) == 1:
		case step.By != "":
			found = append(found, t.descend(change, group, first.lastLine(), path[1:])...)
		case len(first.below) > 0:
			found = append(found, t.descend(change, first.below, first.line, path[1:])...)
		case change.Old == nil:
			found = append(found, t.insertion(change, first.line, column+2, path[1:]))
		}
	}
	if step.By != "" {
		after = siblings[len(siblings)-1].lastLine()
	}
	hasRoom := step.By != "" || len(selectEntries(siblings, step)) == 0
	if change.Old == nil && !change.Object.Has(change.Path[:len(change.Path)-len(path)+1]) && hasRoom {
		found = append(found, t.insertion(change, after, column, path))
	}
	return found
}

// selectEntries returns the entry of a field, or the entries of each list item that may have the step's name.
func selectEntries(siblings []entry, step manifest.Step) (groups [][]entry) {
	for i, e := range siblings {
		if step.By == "" || e.startsItem || i == 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], e)
	}
	return slices.DeleteFunc(groups, func(group []entry) bool {
		return !slices.ContainsFunc(group, func(e entry) bool {
			mayHaveName := step.By == "" || e.value == step.Is || strings.Contains(e.value, "{{")
			return e.key == step.Field+step.By && mayHaveName
		})
	})
}

// insertion writes the change's value at path, with its keys at a column, after a line.
func (t template) insertion(change FieldChange, after, column int, path manifest.Path) candidate {
	holder := manifest.New(nil, "")
	holder.Set(slices.Concat(manifest.At("holder"), path), change.New)
	// A dash stands to the left of its item's keys.
	indent := column
	if path[0].By != "" {
		indent = max(column-2, 0)
	}
	lineEnd := cmp.Or(t.lines[after][len(strings.TrimRight(t.lines[after], "\r\n")):], "\n")
	text := ""
	for _, line := range strings.Split(strings.TrimSpace(yamlsplice.Snippet(holder.Object)), "\n")[1:] {
		text += strings.Repeat(" ", indent) + strings.TrimPrefix(line, "  ") + lineEnd
	}
	return candidate{file: t.name, what: fmt.Sprint(after, text), rank: definesObject, onLines: func(lines []string) {
		lines[after] = strings.TrimSuffix(lines[after], lineEnd) + lineEnd + text
	}}
}
