package yamlsplice

import (
	"slices"
	"strings"
	"unicode"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// source finds where nodes start and end. The parser gives only starts, in characters.
type source struct {
	text       []rune
	lineStarts []int
}

func newSource(text string) source {
	s := source{text: []rune(text), lineStarts: []int{0}}
	for i, r := range s.text {
		startsCRLF := r == '\r' && s.at(i+1) == '\n'
		if isBreak(r) && !startsCRLF {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || isBreak(r) }

// at is 0 outside the text.
func (s *source) at(offset int) rune {
	if offset < 0 || offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

func (s *source) start(node *kyaml.Node) int {
	if node.Line > len(s.lineStarts) {
		return len(s.text)
	}
	return min(s.lineStarts[node.Line-1]+node.Column-1, len(s.text))
}

func (s *source) lineStart(offset int) int {
	for offset > 0 && !isBreak(s.at(offset-1)) {
		offset--
	}
	return offset
}

func (s *source) lineEnd(offset int) int {
	for offset < len(s.text) && !isBreak(s.text[offset]) {
		offset++
	}
	return offset
}

func (s *source) nextLine(offset int) int {
	offset = s.lineEnd(offset)
	if s.at(offset) == '\r' && s.at(offset+1) == '\n' {
		offset++
	}
	return min(offset+1, len(s.text))
}

func (s *source) column(offset int) int { return offset - s.lineStart(offset) }

// indentation is the white space that starts the offset's line.
func (s *source) indentation(offset int) string {
	from := s.lineStart(offset)
	to := from
	for s.at(to) == ' ' || s.at(to) == '\t' {
		to++
	}
	return string(s.text[from:to])
}

func (s *source) startsLine(offset int) bool { return len(s.indentation(offset)) == s.column(offset) }

// lineEndAt is the line end in use at offset, so a file with mixed ones keeps each part's.
func (s *source) lineEndAt(offset int) string {
	end := s.lineEnd(offset)
	if end == len(s.text) {
		if end = s.lineStart(end) - 1; s.at(end-1) == '\r' && s.at(end) == '\n' {
			end--
		}
	}
	switch {
	case s.at(end) != '\r':
		return "\n"
	case s.at(end+1) == '\n':
		return "\r\n"
	}
	return "\r"
}

// nextToken skips white space, comments and template control lines.
func (s *source) nextToken(offset int) int {
	for {
		switch r := s.at(offset); {
		case isBlank(r):
			offset++
		case r == '#', r == '{' && manifest.ControlLine.MatchString(string(s.text[s.lineStart(offset):s.lineEnd(offset)])):
			offset = s.lineEnd(offset)
		default:
			return offset
		}
	}
}

// content is where the node's own text starts, past its anchor and tag.
func (s *source) content(node *kyaml.Node) int {
	offset := s.start(node)
	for _, present := range []bool{node.Anchor != "", node.Style&kyaml.TaggedStyle != 0} {
		for present && s.at(offset) != 0 && !isBlank(s.at(offset)) {
			offset++
		}
		if present && !isVoid(node) {
			offset = s.nextToken(offset)
		}
	}
	return offset
}

// isVoid reports a null that is spelled as nothing.
func isVoid(node *kyaml.Node) bool {
	return node.Kind == kyaml.ScalarNode && node.Value == "" && node.Style&^kyaml.TaggedStyle == 0
}

func isFlow(node *kyaml.Node) bool { return node.Style&kyaml.FlowStyle != 0 }

func isBlockScalar(node *kyaml.Node) bool {
	return node.Style&(kyaml.LiteralStyle|kyaml.FoldedStyle) != 0
}

// end is the offset just past the node's last character.
func (s *source) end(node *kyaml.Node) int {
	offset := s.content(node)
	switch {
	case node.Kind == kyaml.AliasNode:
		return min(offset+1+len([]rune(node.Value)), len(s.text))
	case node.Kind != kyaml.ScalarNode:
		return s.collectionEnd(node, offset)
	case node.Style&kyaml.DoubleQuotedStyle != 0:
		for offset++; offset < len(s.text) && s.at(offset) != '"'; offset++ {
			if s.at(offset) == '\\' {
				offset++
			}
		}
		return min(offset+1, len(s.text))
	case node.Style&kyaml.SingleQuotedStyle != 0:
		// Two quotes stand for one inside the text.
		isClosing := func(i int) bool { return s.at(i) == '\'' && s.at(i+1) != '\'' }
		for offset++; offset < len(s.text) && !isClosing(offset); offset++ {
			if s.at(offset) == '\'' {
				offset++
			}
		}
		return min(offset+1, len(s.text))
	case isBlockScalar(node):
		return s.lineEnd(s.skipPrinted(s.lineEnd(offset), node.Value))
	}
	return s.skipPrinted(offset, node.Value)
}

// skipPrinted passes as many visible characters as value has: folding changes only white space.
func (s *source) skipPrinted(offset int, value string) int {
	for _, r := range value {
		if unicode.IsSpace(r) {
			continue
		}
		for unicode.IsSpace(s.at(offset)) {
			offset++
		}
		offset++
	}
	return min(offset, len(s.text))
}

func (s *source) collectionEnd(node *kyaml.Node, opening int) int {
	offset := opening + 1
	if count := len(node.Content); count > 0 {
		offset = s.end(node.Content[count-1])
	}
	if !isFlow(node) || !strings.ContainsRune("[{", s.at(opening)) {
		return offset
	}
	if offset = s.nextToken(offset); s.at(offset) == ',' {
		offset = s.nextToken(offset + 1)
	}
	return min(offset+1, len(s.text))
}

// lineAbove is the start of the line before the one that starts at the offset, or 0.
func (s *source) lineAbove(start int) int {
	index, _ := slices.BinarySearch(s.lineStarts, start)
	return s.lineStarts[max(index-1, 0)]
}
