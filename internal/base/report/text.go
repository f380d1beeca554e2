package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Style is how text for people is printed. The zero value is plain and short.
type Style struct {
	// Colors allows a terminal's colours, and Verbose adds the routine lines.
	Colors, Verbose bool
}

// Paint colours text for a severity.
func (s Style) Paint(severity Severity, text string) string {
	if !s.Colors {
		return text
	}
	code := map[Severity]string{Error: "1;31", Warning: "33", Unknown: "35"}[severity]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

var (
	// commandAtStart is a command to GitHub's runner, which looks past the indentation.
	commandAtStart = regexp.MustCompile(`^([\s\p{Z}]*)::`)
	// commandAnywhere is one to GitHub's runner in its older form, to Azure Pipelines or to TeamCity.
	commandAnywhere = regexp.MustCompile(`##(\w*\[)`)
)

// Disarm keeps a CI runner from taking a line of its log for a command.
func Disarm(line string) string {
	if !strings.Contains(line, "::") && !strings.Contains(line, "##") {
		return line
	}
	return commandAnywhere.ReplaceAllString(commandAtStart.ReplaceAllString(line, `$1\::`), `#\#$1`)
}

// Line makes users' text one line that cannot steer a terminal or a CI log.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return Disarm(out.String())
}

// Block spells text of several lines. They are indented, and none can pass for a command to a CI system.
func Block(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = Line(strings.TrimSuffix(line, "\n"))
		out.WriteString(strings.TrimRight("  "+line, " ") + "\n")
	}
	return out.String()
}

// Fault spells an error: a line for each error that it joins, and then any block that it has.
func Fault(err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var out strings.Builder
		for _, inner := range joined.Unwrap() {
			out.WriteString(Fault(inner))
		}
		return out.String()
	}
	text, placed := strings.TrimRight(err.Error(), "\n"), new(manifest.Error)
	if !errors.As(err, &placed) || placed.Block == "" {
		return Line(text) + "\n"
	}
	return Line(strings.TrimSuffix(text, "\n\n"+strings.TrimRight(placed.Block, "\n"))) + "\n\n" + Block(placed.Block)
}

// Text lists the findings for people, by Cluster.
func (f Findings) Text(style Style) string {
	var out strings.Builder
	for _, group := range f.grouped() {
		if group.title != "" {
			out.WriteString(Line(group.title) + "\n")
		}
		out.WriteString(group.text(style))
	}
	return out.String()
}

// Items is Text for findings of one object, whose title the caller prints.
func (f Findings) Items(title string, colors bool) string {
	return newGroup(title, f).text(Style{Colors: colors})
}

func (g group) text(style Style) string {
	const longLine = 170
	var out strings.Builder
	indent := ""
	if g.title != "" {
		indent = "  "
	}
	for _, item := range g.items {
		start := indent
		if item.File != "" {
			start += Line(manifest.Place(item.File, item.Line)) + ": "
		}
		sentence := Line(item.sentenceIn(g.title))
		// The names of many Clusters may fill a line by themselves.
		if item.Subject == many && item.Object != "" && len(start)+len(sentence) > longLine {
			sentence = Line(item.Object) + ":\n" + indent + "  " + Line(item.Message)
		}
		fmt.Fprintf(&out, "%s%s: %s [%s]\n", start, style.Paint(item.Severity, string(item.Severity)), sentence, item.Rule)
		for _, consequence := range item.consequences {
			fmt.Fprintf(&out, "%s  so: %s [%s]\n", indent, Line(consequence.Message), consequence.Rule)
		}
		if item.Fix != "" && !item.sharesFix {
			out.WriteString(indent + "  fix: " + Line(item.Fix) + "\n")
		}
	}
	return out.String()
}

// CuresText ends a report with the commands that cure the most.
func (f Findings) CuresText() string {
	var out strings.Builder
	for i, one := range f.cures() {
		if i == 0 {
			out.WriteString("These commands cure the most. Run them in this order:\n")
		}
		fmt.Fprintf(&out, "  %s  # %s\n", Line(one.command()), Plural(one.count, "finding"))
	}
	return out.String()
}

// JSON spells a report's value.
func JSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// Reports are plain structs, which always encode.
	_ = encoder.Encode(value)
	// A log may hold JSON too. This spelling is the same text to a reader of JSON.
	return commandAnywhere.ReplaceAllString(out.String(), `#\u0023$1`)
}

var plainWord = regexp.MustCompile(`^[\w./=:+@,-]+$`)

// Command spells a command line that a POSIX shell reads back as these words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// PathArgument spells a path so that no command takes it for a flag.
func PathArgument(path string) string {
	if strings.HasPrefix(path, "-") && path != "-" {
		return "./" + path
	}
	return path
}

// CommandOn spells a command that takes a name, and then flags. A name that looks like a flag goes last, behind --.
func CommandOn(start []string, name string, flags ...string) string {
	if strings.HasPrefix(name, "-") {
		return Command(slices.Concat(start, flags, []string{"--", name})...)
	}
	return Command(slices.Concat(start, []string{name}, flags)...)
}
