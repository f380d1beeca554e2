// Package report is findings, and the formats in which people and CI systems read them.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Severity is how much a Finding matters.
type Severity string

// Unknown is a check that could not run, which is never a pass.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Unknown Severity = "unknown"
)

var severities = []Severity{Error, Warning, Unknown}

// Finding is one thing to tell about one object.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Object   string   `json:"object"`
	File     string   `json:"file"`
	// Line is 0 where the object has no line, as in a chart's output.
	Line    int    `json:"line"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Subject is the Cluster that a finding on another object concerns, or "".
	Subject string `json:"-"`
	// Because is the rule of the same Cluster's finding whose cure ends this one too, or "".
	Because Rule `json:"-"`
	// Binding differs whenever the change that the finding is about does. An approval is bound to it.
	Binding string `json:"-"`
	// Command is the cure where the Fix only describes it, and CommandPath the path that it takes last.
	Command, CommandPath string `json:"-"`
}

// Findings is a report's list.
type Findings []Finding

// Add appends a finding at a field of an object.
func (f *Findings) Add(severity Severity, rule Rule, o *manifest.Object, path manifest.Path, message, fix string) {
	file, line := o.Place(path)
	*f = append(*f, Finding{Rule: rule, Severity: severity, Object: o.Title(), File: file, Line: line, Message: message, Fix: fix})
}

// AddFault appends a finding for each error that err joins.
func (f *Findings) AddFault(severity Severity, rule Rule, err error, fix string) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			f.AddFault(severity, rule, inner, fix)
		}
		return
	}
	placed := &manifest.Error{Message: err.Error()}
	errors.As(err, &placed)
	*f = append(*f, Finding{Rule: rule, Severity: severity, File: placed.File, Line: placed.Line, Message: placed.Message, Fix: fix})
}

// Sorted returns the findings worst first and without repeats, never nil. The order in which they were found leaves no trace.
func (f Findings) Sorted() Findings {
	sorted := append(Findings{}, f...)
	slices.SortStableFunc(sorted, func(a, b Finding) int {
		order := cmp.Or(
			slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			cmp.Compare(a.File, b.File),
			a.Line-b.Line,
			cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Subject, b.Subject),
		)
		if order != 0 || a == b {
			return order
		}
		return cmp.Compare(fmt.Sprintf("%#v", a), fmt.Sprintf("%#v", b))
	})
	return slices.Compact(sorted)
}

// Count is the number of findings of one severity.
func (f Findings) Count(severity Severity) (count int) {
	for _, finding := range f {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Tally words the counts: "1 error, 2 unknown".
func (f Findings) Tally() string {
	var parts []string
	for _, severity := range severities {
		switch count := f.Count(severity); {
		case count == 0:
		case severity == Unknown:
			parts = append(parts, fmt.Sprintf("%d unknown", count))
		default:
			parts = append(parts, Plural(count, string(severity)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

// folded makes one finding of a cause that many objects share: a check that could not run for
// them, a setting of the one ApplicationSet that they all come from, or an error in the base that they are rendered from.
func (f Findings) folded() Findings {
	var folded Findings
	first, others := map[Finding]int{}, map[int][]Finding{}
	hasConsequences, isShown := map[Finding]bool{}, map[Finding]bool{}
	for _, finding := range f {
		hasConsequences[Finding{Rule: finding.Because, Object: cmp.Or(finding.Subject, finding.Object)}] = true
	}
	for _, finding := range f {
		// Findings that differ only in their binding read the same.
		finding.Binding = ""
		if isShown[finding] {
			continue
		}
		isShown[finding] = true
		cause, isShared := finding.sharedCause()
		// Consequences stand under their own Cluster's error.
		if finding.Severity == Error && hasConsequences[Finding{Rule: finding.Rule, Object: cmp.Or(finding.Subject, finding.Object)}] {
			folded = append(folded, finding)
			continue
		}
		if index, seen := first[cause]; isShared && seen {
			others[index] = append(others[index], finding)
			continue
		}
		if isShared {
			first[cause] = len(folded)
		}
		folded = append(folded, finding)
	}
	for index, repeats := range others {
		one := &folded[index]
		switch {
		case one.Object == "":
			one.Message += fmt.Sprintf(" (and so in %s)", Plural(len(repeats), "more place"))
		case one.Severity == Unknown:
			one.Object += fmt.Sprintf(" and %d more", len(repeats))
		case one.Severity == Error:
			one.Object = ListObjects(append(Findings{*one}, repeats...))
		case one.Subject != "":
			one.Message += fmt.Sprintf(" (for %s and %d more)", one.Subject, len(repeats))
		default:
			one.Object += fmt.Sprintf(" and %d more", len(repeats))
		}
		one.Subject = many
	}
	return folded
}

// sharedCause is the finding without the Cluster that it is about. isShared is false where each Cluster needs its own.
func (f Finding) sharedCause() (cause Finding, isShared bool) {
	if f.Severity == Unknown {
		return Finding{Message: f.Message}, true
	}
	cause = Finding{Rule: f.Rule, Severity: f.Severity, Message: f.Message, Fix: f.Fix}
	if f.Subject != "" && f.Subject != f.Object {
		cause.Object, cause.File, cause.Line = f.Object, f.File, f.Line
		cause.Message = strings.ReplaceAll(f.Message, f.Subject, "")
	}
	// An error with a line of its own is mended there. One without comes from a rendering, whose sources the Clusters may share.
	isRenderedError := f.Line == 0 && f.Subject == "" && f.Object != ""
	if f.Severity == Error && !isRenderedError {
		return f, false
	}
	return cause, f.Because == ""
}

// ListObjects names the first few objects of some findings, and counts the others.
func ListObjects(findings Findings) string {
	const mostNames = 5
	var names []string
	for _, finding := range findings[:min(len(findings), mostNames)] {
		names = append(names, finding.Object)
	}
	if more := len(findings) - mostNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// sentence is the object and the message.
func (f Finding) sentence() string {
	if f.Object == "" {
		return f.Message
	}
	return f.Object + ": " + f.Message
}

// sentenceIn leaves out the object where the heading names it.
func (f Finding) sentenceIn(heading string) string {
	if f.Object == heading {
		return f.Message
	}
	return f.sentence()
}

// Last is the finding that was added last.
func (f Findings) Last() *Finding { return &f[len(f)-1] }

// Plural spells a count of a regular noun.
func Plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Of returns the findings of one severity, never nil.
func (f Findings) Of(severity Severity) Findings {
	return slices.DeleteFunc(append(Findings{}, f...), func(finding Finding) bool { return finding.Severity != severity })
}
