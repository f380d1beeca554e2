package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

const (
	longestMessage = 600
	omitted        = "…"
)

var (
	// errorStart passes over the warnings that come before an error.
	errorStart = regexp.MustCompile(`(?m)^(Error|error|fatal): `)
	// dumpStart is where a program starts to print an object, a patch or a value: as JSON, YAML or Go's own notation.
	dumpStart = regexp.MustCompile(
		"`$|" + `literal sources? |\{|map\[|\[\]\w|\[[\s"\[]|\[\w+:|\[\d+ \d+|\\n|\b(apiVersion|kind|metadata|spec|data|value|op)\\*"?: `,
	)
	// quotedValue is a value that a parser or a validator repeats.
	quotedValue = regexp.MustCompile("(!!\\w+ )`[^`]*`|(: )'.*'( does not match| is not valid)")
	// ownLine starts a further line that is the program's words, and none of its input.
	ownLine = regexp.MustCompile(
		`^\s*(- at '|- [\w.()]+: (Invalid type|Must |Does not|Additional|\S+ (is required|must be))|executing "|line \d+: |[\w./-]+:\d+:\d+$)`,
	)
)

// summarize makes a renderer's message fit for a log. Such messages quote whole objects and
// patches, secrets included, so only the words before the first sign of one are kept.
func (j *job) summarize(message string) string {
	if at := errorStart.FindStringIndex(message); at != nil {
		message = message[at[1]:]
	}
	var kept []string
	for line := range strings.Lines(message) {
		if j.Redact.ShowValues {
			kept = append(kept, strings.TrimSpace(line))
			continue
		}
		if len(kept) > 0 && !ownLine.MatchString(line) {
			continue
		}
		line = quotedValue.ReplaceAllString(strings.TrimSpace(line), "$1$2"+omitted+"$3")
		if at := dumpStart.FindStringIndex(line); at != nil {
			kept = append(kept, line[:at[0]]+omitted+lastCause(message))
			break
		}
		kept = append(kept, line)
	}
	summary := j.withoutCopies(strings.Join(kept, " "))
	known := slices.Concat(j.written, j.values, j.givenValues())
	known = append(known, redact.DataFiles(j.dataFiles), redact.Addresses(j.chartRepositories))
	summary = j.Redact.Text(summary, known...)
	if letters := []rune(summary); len(letters) > longestMessage && !j.Redact.ShowValues {
		return string(letters[:longestMessage]) + omitted
	}
	return summary
}

// knownCause is a cause in a parser's own words, which tend to follow the text that it quotes.
var knownCause = regexp.MustCompile(
	`yaml: line \d+: [a-z ',\]}:-]{1,60}|mapping key "[\w./-]+" already defined|missing (metadata\.name|kind)` +
		`|unable to parse SM or JSON patch|must specify a target for JSON patch|invalid literal source|illegally repeats the key`,
)

func lastCause(message string) string {
	causes := knownCause.FindAllString(message, -1)
	if len(causes) == 0 {
		return ""
	}
	return ": " + causes[len(causes)-1]
}

// givenValues are the source's own: its Helm parameters, Jsonnet variables and inline patches.
func (j *job) givenValues() []*manifest.Object {
	var values []any
	for _, list := range []string{"helm parameters", "directory jsonnet extVars", "directory jsonnet tlas"} {
		for _, item := range j.Source.List(manifest.At(strings.Fields(list)...)) {
			given := manifest.New(item, "")
			values = append(values, map[string]any{given.Text(manifest.At("name")): j.expand(given.Text(manifest.At("value")))})
		}
	}
	values = append(
		values,
		j.Source.Get(manifest.At("kustomize", "patches")),
		j.Source.Get(manifest.At("kustomize", "commonAnnotations")),
	)
	return []*manifest.Object{manifest.New(map[string]any{"values": values}, "")}
}
