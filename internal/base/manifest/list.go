package manifest

import (
	"errors"
	"regexp"
	"strings"
)

var (
	kubectlList = regexp.MustCompile(`^apiVersion: v1\r?\nitems:\r?\n- `)
	// itemEnd is the next line that starts at the margin.
	itemEnd = regexp.MustCompile(`\n[^\s#]`)
)

// isLargeList reports a snapshot that kubectl printed as one document, which would take too much memory to parse at once.
func (f *File) isLargeList() bool {
	return f.sharer != nil && len(f.Text) > 1<<20 && kubectlList.MatchString(f.Text) && !strings.Contains(f.Text, "\n---")
}

// parseItems parses such a List item by item.
func (f *File) parseItems() error {
	const headLines = 2
	start := len(kubectlList.FindString(f.Text)) - len("- ")
	rest, linesAbove := f.Text[start:], headLines
	var items []any
	for strings.HasPrefix(rest, "- ") {
		end := len(rest)
		if at := itemEnd.FindStringIndex(rest); at != nil {
			end = at[0] + 1
		}
		one, err := f.parsePart(rest[:end], linesAbove)
		if err != nil {
			return err
		}
		own, _ := one.([]any)
		items = append(items, own...)
		linesAbove += strings.Count(rest[:end], "\n")
		rest = rest[end:]
	}
	frame, err := f.parsePart(f.Text[:start]+rest, linesAbove-headLines)
	if err != nil {
		return err
	}
	list := New(CopyValue(frame), f.Name)
	list.Set(At("items"), items)
	f.Documents = []Document{{Value: list.Object}}
	return nil
}

func (f *File) parsePart(text string, linesAbove int) (Value, error) {
	part := &File{Content: Content{Name: f.Name, Text: text}, sharer: f.sharer}
	err := part.parseYAML(false)
	if fault := new(Error); errors.As(err, &fault) {
		fault.Line += linesAbove
	}
	if err != nil {
		return nil, err
	}
	return part.Documents[0].Value, nil
}
