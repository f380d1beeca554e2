package report

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// CommentLimit is the most that GitHub takes in a pull-request comment. It counts
// characters; counting bytes errs on the safe side.
const CommentLimit = 65536

var markup = func() *strings.Replacer {
	// A zero-width space keeps a name from notifying someone, and an address from becoming a link.
	pairs := []string{"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8203;", "://", ":&#8203;//"}
	for _, r := range "\\`*_[]|~#$!" {
		pairs = append(pairs, string(r), `\`+string(r))
	}
	return strings.NewReplacer(pairs...)
}()

// Escape makes text one line of Markdown that shows as that text, also in a table.
func Escape(text string) string {
	const longest = 1000
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return markup.Replace(Line(text))
}

// Markdown spells each finding as a list item.
func (f Findings) Markdown() []string {
	var items []string
	for _, finding := range f.folded() {
		item := fmt.Sprintf("- **%s** `%s`", finding.Severity, finding.Rule)
		if finding.File != "" {
			item += " at " + Escape(manifest.Place(finding.File, finding.Line))
		}
		if item += ": " + Escape(finding.sentence()) + "\n"; finding.Fix != "" {
			item += "  - Fix: " + Escape(finding.Fix) + "\n"
		}
		items = append(items, item)
	}
	return items
}

// Comment joins a head and as many blocks as fit a pull-request comment, and says how many did not.
func Comment(head string, blocks []string) string {
	const roomForNote = 200
	var out strings.Builder
	out.WriteString(head)
	for i, block := range blocks {
		if out.Len()+len(block) > CommentLimit-roomForNote {
			fmt.Fprintf(&out, "\n%d more are left out to fit a comment, none worse than the last above. `-o text` lists all.\n", len(blocks)-i)
			break
		}
		out.WriteString(block)
	}
	return out.String()
}
