package report

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
)

// Section is a part of a report, from which both its text and its Markdown are made. All its texts are plain.
type Section struct {
	Title string
	// Severity colours the title in a terminal. It may be "".
	Severity Severity
	// Origins stand behind the title, and Names under it.
	Origins []Origin
	Names   []string
	// Columns head the Rows in Markdown.
	Columns []string
	Rows    [][]Cell
	Notes   []string
}

// Origin is a file or an address, with the word that leads to it or "".
type Origin struct{ Word, Name string }

// Cell has several Lines only in a row's last column.
type Cell struct {
	Lines    []string
	IsStrong bool
}

// Plain is a Cell of one line.
func Plain(text string) Cell { return Cell{Lines: []string{text}} }

func (s Section) origins(spell func(string) string) string {
	var parts []string
	for _, origin := range s.Origins {
		parts = append(parts, strings.TrimLeft(origin.Word+" "+spell(origin.Name), " "))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// Text is for a terminal or a log.
func (s Section) Text(style Style) string {
	title := Line(s.Title)
	if s.Severity != "" {
		title = style.Paint(s.Severity, title)
	}
	if len(s.Names) > 0 {
		title += ": " + style.Names(s.Names)
	}
	var out, rows strings.Builder
	out.WriteString(title + s.origins(Line) + "\n")

	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	for _, row := range s.Rows {
		var cells []string
		for i, cell := range row {
			cells = append(cells, joinSpelled(cell.Lines, Line, "\n"+strings.Repeat("\t", i)))
		}
		_, _ = fmt.Fprintln(table, "  "+strings.Join(cells, "\t"))
	}
	_ = table.Flush()
	for row := range strings.Lines(rows.String()) {
		out.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	for _, note := range s.Notes {
		out.WriteString("  also: " + Line(note) + "\n")
	}
	return out.String()
}

// Markdown is one block of a comment.
func (s Section) Markdown() string {
	var out strings.Builder
	out.WriteString("\n### " + Escape(s.Title) + s.origins(Code) + "\n\n")
	if len(s.Names) > 0 {
		out.WriteString(CodeList(s.Names) + "\n\n")
	}
	if len(s.Rows) > 0 {
		out.WriteString("| " + strings.Join(s.Columns, " | ") + " |\n" + strings.Repeat("|---", len(s.Columns)) + "|\n")
		for _, row := range s.Rows {
			for _, cell := range row {
				out.WriteString("| " + cell.markdown() + " ")
			}
			out.WriteString("|\n")
		}
		out.WriteString("\n")
	}
	for _, note := range s.Notes {
		out.WriteString("- " + withValuesAsCode(note) + "\n")
	}
	return out.String() + "\n"
}

func (c Cell) markdown() string {
	const mostLines = 5
	text := joinSpelled(c.Lines[:min(len(c.Lines), mostLines)], withValuesAsCode, "<br>")
	if more := len(c.Lines) - mostLines; more > 0 {
		text += fmt.Sprintf("<br>and %d more", more)
	}
	if c.IsStrong {
		return "**" + text + "**"
	}
	return text
}

func joinSpelled(texts []string, spell func(string) string, separator string) string {
	spelled := make([]string, len(texts))
	for i, text := range texts {
		spelled[i] = spell(text)
	}
	return strings.Join(spelled, separator)
}

// valueStep is a field's old and new value.
var valueStep = regexp.MustCompile(`^(.*?: )(.+?) → (.+?)(|; .*|, with .*| \(effect unverified\))$`)

func withValuesAsCode(text string) string {
	if parts := valueStep.FindStringSubmatch(text); parts != nil {
		return Escape(parts[1]) + CodeInTable(parts[2]) + " → " + CodeInTable(parts[3]) + Escape(parts[4])
	}
	return Escape(text)
}

// Names spells the first few of many, or all of them for --verbose.
func (s Style) Names(names []string) string {
	const mostNames = 5
	if s.Verbose || len(names) <= mostNames+1 {
		return Line(strings.Join(names, ", "))
	}
	return fmt.Sprintf("%s and %d more, which --verbose lists", Line(strings.Join(names[:mostNames], ", ")), len(names)-mostNames)
}
