package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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

var backquotes = regexp.MustCompile("`+")

// Code makes text one span of code.
func Code(text string) string {
	const longest = 1000
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	fence := fenceAround(text, "`")
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + Line(text) + fence
}

// CodeBlock makes text of several lines a fenced block of code.
func CodeBlock(text string) string {
	fence := fenceAround(text, "```")
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(Line(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return fence + "\n" + out.String() + fence + "\n"
}

// fenceAround is longer than any run of backquotes in the text.
func fenceAround(text, shortest string) string {
	fence := shortest
	for _, run := range backquotes.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence
}

// CodeInTable is Code for a cell.
func CodeInTable(text string) string { return strings.ReplaceAll(Code(text), "|", `\|`) }

// Prose is Escape for a message, in which commands stand between backquotes.
func Prose(text string) string {
	pieces := strings.Split(text, "`")
	if len(pieces)%2 == 0 || slices.Contains(pieces[1:max(len(pieces)-1, 1)], "") {
		return Escape(text)
	}
	for i, piece := range pieces {
		pieces[i] = Escape(piece)
		if i%2 == 1 {
			pieces[i] = Code(piece)
		}
	}
	return strings.Join(pieces, "")
}

// Markdown has a block for each cause, under the heading of its Cluster.
func (f Findings) Markdown() (blocks []string) {
	for _, group := range f.grouped() {
		block := "\n#### " + Escape(cmp.Or(group.title, "The repository")) + "\n\n"
		for _, item := range group.items {
			block += fmt.Sprintf("- **%s** `%s`", item.Severity, item.Rule)
			if item.File != "" {
				block += " at " + Code(manifest.Place(item.File, item.Line))
			}
			block += ": " + Prose(item.sentenceIn(group.title)) + "\n"
			for _, consequence := range item.consequences {
				block += fmt.Sprintf("  - So: %s (`%s`)\n", Prose(consequence.Message), consequence.Rule)
			}
			if item.Fix != "" && !item.sharesFix {
				block += "  - Fix: " + Prose(item.Fix) + "\n"
			}
			blocks, block = append(blocks, block), ""
		}
	}
	return blocks
}

// CuresMarkdown is CuresText as one block, or "".
func (f Findings) CuresMarkdown() string {
	items := ""
	for _, one := range f.cures() {
		items += fmt.Sprintf("- %s (%s)\n", Code(one.command()), Plural(one.count, "finding"))
	}
	if items == "" {
		return ""
	}
	return "\n#### These cure the most\n\n" + items
}

// Comment joins a head and as many blocks as fit a pull-request comment, and says how many did not. The foot always fits.
func Comment(head string, blocks []string, foot string) string {
	roomForNote := 200 + len(foot)
	var out strings.Builder
	out.WriteString(head)
	for i, block := range blocks {
		if out.Len()+len(block) > CommentLimit-roomForNote {
			fmt.Fprintf(&out, "\n%d more are left out to fit a comment; the worst come first. `-o text` lists all.\n", len(blocks)-i)
			break
		}
		out.WriteString(block)
	}
	return out.String() + foot
}

// CodeList spells names as code, with commas. Of many it spells only the first, so that a comment has room for all its blocks.
func CodeList(names []string) string {
	const mostNames = 30
	var spelled []string
	for _, name := range names[:min(len(names), mostNames)] {
		spelled = append(spelled, Code(name))
	}
	if more := len(names) - mostNames; more > 0 {
		spelled = append(spelled, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(spelled, ", ")
}
