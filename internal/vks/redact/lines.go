package redact

import (
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

var (
	// lineStart is a line's indentation, dashes and key.
	lineStart = regexp.MustCompile(`^(\s*(?:- +)*)(?:(["']?([\w./+-]+)["']?:)(\s+|$))?`)
	// flowPiece is what stands between the brackets and commas of a line.
	flowPiece = regexp.MustCompile(`\{\{.*?\}\}|(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^{}\[\],])+`)
	comment   = regexp.MustCompile(`(^|\s)#.*`)
	structure = regexp.MustCompile(`^(|-|---|\.\.\.|~|[|>][+-]?\d?|[{}\[\], ]+)$`)
	action    = regexp.MustCompile(`(?m)^[ \t]*\{\{.*\}\}[ \t\r]*$`)
)

// Lines returns a function that masks a line of a YAML file, for a diff. contents are the file's versions.
// A line shows its keys and its plain values, and no comment.
func (v Policy) Lines(name string, contents ...string) func(line string) string {
	var documents []*manifest.Object
	isRead := true
	for _, content := range contents {
		// Without the lines that are only actions, most templates are YAML.
		own := documentsOf(name, []byte(action.ReplaceAllString(content, "")))
		documents, isRead = append(documents, own...), isRead && own != nil
	}
	m := lineMasker{v.learn(documents), isRead}
	if v.ShowValues {
		return m.replace
	}
	return func(line string) string { return m.mask(line, true) }
}

type lineMasker struct {
	knownTexts
	// isRead is set where all keys are known. Otherwise whatever looks like a key is one.
	isRead bool
}

func (m lineMasker) mask(line string, splits bool) string {
	text := strings.TrimRight(line, " \t\r\n")
	end := line[len(text):]
	if m.isShown(strings.TrimLeft(text, " -")) {
		return line
	}
	parts := lineStart.FindStringSubmatch(text)
	head := parts[0]
	if m.isRead && !m.keys[parts[3]] {
		head = parts[1]
	}
	value := text[len(head):]
	bare := strings.TrimRight(comment.ReplaceAllString(value, ""), " \t")
	switch {
	case m.isShown(value):
		return line
	case bare != value && m.isShown(bare):
		return head + strings.TrimLeft(bare+" # …", " ") + end
	case splits && looksLikeFlow(bare):
		return head + flowPiece.ReplaceAllStringFunc(bare, func(piece string) string { return m.mask(piece, false) }) + end
	}
	return head + Hidden + end
}

// looksLikeFlow reports whether a value is a flow mapping or list, or a part of one.
func looksLikeFlow(value string) bool {
	return strings.ContainsAny(value[:1], "{[") || strings.HasSuffix(value, ",") || strings.HasSuffix(value, "}")
}

func (m lineMasker) isShown(value string) bool {
	if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `"'`) {
		value = strings.NewReplacer(`''`, `'`, `\"`, `"`).Replace(value[1 : len(value)-1])
	}
	isPlain := m.plain[value] || structure.MatchString(value) || isSelfEvident(value)
	return !m.secret[value] && isPlain
}
