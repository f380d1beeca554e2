package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
)

// Limits on values, since a parser takes hundreds of bytes for each, and a file only two.
const (
	maxValuesInDocument = 400_000
	maxValuesInFile     = 2_000_000
	maxValuesInSnapshot = 20_000_000
)

// limits are higher for a snapshot, which is parsed without positions. As JSON it is one document, and takes less memory still.
func (f *File) limits() (inDocument, inFile int) {
	switch {
	case f.sharer == nil:
		return maxValuesInDocument, maxValuesInFile
	case strings.HasPrefix(f.Text, "{") && json.Valid([]byte(f.Text)):
		return maxValuesInSnapshot, maxValuesInSnapshot
	}
	return maxValuesInFile, maxValuesInSnapshot
}

// startsValue reports a sign that can start a value. It cannot tell one that stands inside a text.
func startsValue(text string, i int) bool {
	switch text[i] {
	case ',', '[', '{':
		return true
	case ':', '-', '?':
		return i+1 == len(text) || text[i+1] <= ' '
	}
	return false
}

// checkCount refuses too many values before any is parsed.
func (f *File) checkCount() error {
	mostInDocument, most := f.limits()
	isList := f.isLargeList()
	total, inDocument, line, start := 0, 0, 1, 1
	for i := range len(f.Text) {
		if f.Text[i] == '\n' {
			line++
			rest := f.Text[i+1:]
			startsItem := isList && strings.HasPrefix(rest, "- ")
			if startsDocument(rest) || startsItem {
				inDocument, start = 0, line
			}
		}
		if !startsValue(f.Text, i) {
			continue
		}
		total++
		inDocument++
		if inDocument > mostInDocument {
			return f.errorf(start, "this document has more than the limit of %d values; split it", mostInDocument)
		} else if total > most {
			return f.errorf(line, "more than the limit of %d values; split the file", most)
		}
	}
	return nil
}

func startsDocument(text string) bool {
	return strings.HasPrefix(text, "---\n") || strings.HasPrefix(text, "---\r\n") || strings.HasPrefix(text, "--- ")
}

// Tally holds the files of one source, together, to the limit of one file. It may be used side by side.
type Tally struct{ values atomic.Int64 }

// Add counts a file's values, and reports whether there is still room. A nil Tally always has.
func (t *Tally) Add(text string) bool {
	if t == nil {
		return true
	}
	var values int64
	for i := range len(text) {
		if startsValue(text, i) {
			values++
		}
	}
	return t.values.Add(values) <= maxValuesInFile
}

// Err is the error for a source that is past the limit, or nil.
func (t *Tally) Err(source string) error {
	if t.values.Load() <= maxValuesInFile {
		return nil
	}
	return &Error{
		File:    source,
		Message: fmt.Sprintf("its files have more than the limit of %d values; split the source", maxValuesInFile),
	}
}
