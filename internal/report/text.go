package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Colors is whether text may hold a terminal's colours.
type Colors bool

// Paint colours text for a severity.
func (c Colors) Paint(severity Severity, text string) string {
	if !c {
		return text
	}
	code := map[Severity]string{Error: "1;31", Warning: "33", Unknown: "35"}[severity]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Line makes users' text one line that cannot steer a terminal or a CI log.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Text lists the findings for people.
func (f Findings) Text(colors Colors) string {
	var out strings.Builder
	for _, finding := range f.folded() {
		if finding.File != "" {
			out.WriteString(Line(manifest.Place(finding.File, finding.Line)) + ": ")
		}
		fmt.Fprintf(&out, "%s: %s [%s]\n", colors.Paint(finding.Severity, string(finding.Severity)), Line(finding.sentence()), finding.Rule)
		if finding.Fix != "" {
			out.WriteString("  fix: " + Line(finding.Fix) + "\n")
		}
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
	return out.String()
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

// CommandOn is a vks-cmp command on one live Cluster.
func CommandOn(verb string, o *manifest.Object, flags ...string) string {
	words := []string{"vks-cmp", verb, o.GetName()}
	if o.GetNamespace() != "" {
		words = append(words, "-n", o.GetNamespace())
	}
	return Command(append(words, flags...)...)
}
