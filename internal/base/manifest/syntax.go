package manifest

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

func (f *File) errorf(line int, format string, args ...any) error {
	return &Error{File: f.Name, Line: line, Message: fmt.Sprintf(format, args...)}
}

// checkText names the line of a byte that the parser would report without one.
func (f *File) checkText() error {
	line, indentEnd := 1, 0
	for i, r := range f.Text {
		continuesIndent := r == ' ' && i == indentEnd
		if r == '\n' || continuesIndent {
			indentEnd = i + 1
		}
		startsLine := i == 0 || f.Text[i-1] == '\n'
		switch {
		case r == '\n':
			line++
		case r == 0, r == utf8.RuneError && !strings.HasPrefix(f.Text[i:], "\uFFFD"):
			return f.errorf(line, "not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte order mark")
		case r == '\uFEFF' && startsLine:
			return f.errorf(line, "a byte order mark inside the file, as joining files leaves one; remove it")
		case r < ' ' && r != '\t' && r != '\r':
			return f.errorf(line, "control character %U is not allowed in YAML", r)
		case r == '\u00A0' && i == indentEnd && indentsKey.MatchString(f.Text[i:]):
			return f.errorf(line, "indented with a no-break space (U+00A0), as text copied from a web page is; use plain spaces")
		}
	}
	return nil
}

var (
	indentsKey  = regexp.MustCompile(`^[\x{A0} ]+(- |[\w./-]+:)`)
	parserError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// quotedInput is text from the file that the parser repeats, and which may be a secret.
	quotedInput = regexp.MustCompile("(?s) `.*`| '[^']{2,}'|: map\\[.*|: \\[\\].*")
	tabIndent   = regexp.MustCompile(`^ *(- *)?\t`)
)

func (f *File) syntaxError(text string, err error) error {
	match := parserError.FindStringSubmatch(err.Error())
	if match == nil {
		return f.errorf(0, "%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	cause := match[2]
	if strings.Contains(cause, "exceeded max depth") {
		return f.errorf(max(line, 1), "%v", errNesting)
	}
	lines := strings.SplitAfter(text, "\n")
	if blamesParent := line == 0 || strings.Contains(cause, "expected key") ||
		strings.Contains(cause, "'-' indicator"); blamesParent &&
		len(text) < 1<<20 {
		// The parser names the start of the enclosing block. The fault is where the text first fails this way.
		line = min(len(lines), 1+sort.Search(len(lines), func(n int) bool {
			_, prefixErr := parseNodes(strings.Join(lines[:n+1], ""))
			return prefixErr != nil && prefixErr.Error() == err.Error()
		}))
	}
	for i, content := range lines {
		if strings.HasPrefix(content, "<<<<<<< ") {
			return f.errorf(i+1, "an unresolved Git merge conflict")
		}
		mayBeTheCause := i <= line || strings.Contains(cause, "tab character")
		near := i+1 >= line && mayBeTheCause
		switch {
		case near && tabIndent.MatchString(content):
			return f.errorf(i+1, "a tab in the indentation; YAML takes only spaces there")
		case strings.HasPrefix(content, "```"):
			return f.errorf(i+1, codeFence)
		case i+2 >= line && i < line && strings.Contains(content, ":\u00A0"):
			return f.errorf(i+1, noBreakAfterColon)
		}
	}
	return f.errorf(line, "not valid YAML: %s", quotedInput.ReplaceAllString(cause, ""))
}

// CheckPastedText names what copying from a web page or a chat leaves behind, also where the result still parses.
// It is for files of a known shape, since a manifest may hold such text inside a value.
func (c Content) CheckPastedText() error {
	number := 0
	for line := range strings.Lines(c.Text) {
		number++
		switch {
		case strings.HasPrefix(line, "```"):
			return &Error{File: c.Name, Line: number, Message: codeFence}
		case noBreakAfterKey.MatchString(line):
			return &Error{File: c.Name, Line: number, Message: noBreakAfterColon}
		}
	}
	return nil
}

var noBreakAfterKey = regexp.MustCompile(`^[ -]*[\w./-]+:\x{A0}`)

const (
	codeFence         = "a Markdown code fence; remove it"
	noBreakAfterColon = "a no-break space (U+00A0) after the colon, as text copied from a web page has; use a plain space"
)

// valueError words a failure to read a document's values.
func (f *File) valueError(node *kyaml.Node, text string, err error) error {
	if strings.Contains(err.Error(), "excessive aliasing") {
		err = errAliases
	}
	line := 0
	if node != nil {
		line = node.Line
	} else if strings.HasPrefix(err.Error(), "yaml: line") || strings.Contains(err.Error(), "cannot start any token") {
		return f.syntaxError(text, err)
	}
	return f.errorf(line, "%s", quotedInput.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), ""))
}

// checkKeys refuses a key given twice: Argo CD would silently keep the last.
func (f *File) checkKeys(node *kyaml.Node) error {
	if node == nil {
		return nil
	}
	if node.Kind == kyaml.MappingNode && len(node.Content) > 2 {
		seen := make(map[string]int, len(node.Content)/2)
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if first, twice := seen[key.Value]; twice && key.Tag != kyaml.MergeTag {
				hint := ""
				if key.Value == "apiVersion" {
					hint = "; is a --- missing between two documents?"
				}
				return f.errorf(key.Line, "duplicate key %q (first on line %d)%s", Unmask(key.Value), first, hint)
			}
			seen[key.Value] = key.Line
		}
	}
	for _, inner := range node.Content {
		if err := f.checkKeys(inner); err != nil {
			return err
		}
	}
	return nil
}

// complexKey finds a key that is a mapping or a list, which is how YAML reads an unquoted {{name}}.
func complexKey(node *kyaml.Node) *kyaml.Node {
	for i, inner := range node.Content {
		if node.Kind == kyaml.MappingNode && i%2 == 0 && unalias(inner).Kind != kyaml.ScalarNode {
			return inner
		}
		if key := complexKey(inner); key != nil {
			return key
		}
	}
	return nil
}
