package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Acceptance is a finding that stands on purpose.
type Acceptance struct {
	Rule Rule `json:"rule"`
	// Cluster is NAME or NAMESPACE/NAME, or "" for every object.
	Cluster string `json:"cluster,omitempty"`
	Reason  string `json:"reason"`
	// Until is the last day on which it holds, or "".
	Until string `json:"until,omitempty"`
}

// Validate says what is wrong with an entry of the project file.
func (a Acceptance) Validate() error {
	if _, err := time.Parse(time.DateOnly, a.Until); err != nil && a.Until != "" {
		return fmt.Errorf("until is %q; write a day, such as 2027-06-30", a.Until)
	}
	switch {
	case !a.Rule.IsKnown():
		return a.Rule.UnknownError()
	case a.Rule == Unreadable:
		return errors.New("a file that cannot be read cannot be accepted; correct it, or exclude it")
	case strings.TrimSpace(a.Reason) == "":
		return fmt.Errorf("the entry for %s needs a reason", a.Rule)
	}
	return nil
}

// Title names the entry.
func (a Acceptance) Title() string {
	return strings.TrimSpace("accept " + string(a.Rule) + " " + a.Cluster)
}

func (a Acceptance) hasExpired() bool {
	return a.Until != "" && a.Until < time.Now().Format(time.DateOnly)
}

func (a Acceptance) matches(finding Finding) bool {
	isIt := func(title string) bool {
		kind, name, _ := strings.Cut(title, " ")
		hasItsName := name == a.Cluster || strings.HasSuffix(name, "/"+a.Cluster)
		return strings.HasSuffix(kind, "Cluster") && hasItsName
	}
	if finding.Rule != a.Rule {
		return false
	}
	return a.Cluster == "" || isIt(finding.Object) || isIt(finding.Subject)
}

// Acceptances are a project's.
type Acceptances []Acceptance

// Accepts reports whether an entry that has not expired matches the finding.
func (all Acceptances) Accepts(finding Finding) bool {
	return slices.ContainsFunc(all, func(a Acceptance) bool { return a.matches(finding) && !a.hasExpired() })
}

// Filter returns the findings that are not accepted, never nil.
func (all Acceptances) Filter(findings Findings) Findings {
	return slices.DeleteFunc(append(Findings{}, findings...), all.Accepts)
}

// Stale warns of each entry in the file that has expired. Where the findings are those of the whole
// repository, it also warns of each that matches none of them.
func (all Acceptances) Stale(file string, findings Findings, areAll bool) (stale Findings) {
	for _, a := range all {
		warning := Finding{Rule: AcceptStale, Severity: Warning, Object: a.Title(), File: file}
		switch {
		case a.hasExpired():
			warning.Message, warning.Fix = "expired after "+a.Until, "cure the finding and remove the entry, or give it a later day"
		case areAll && !slices.ContainsFunc(findings, a.matches):
			warning.Message, warning.Fix = "matches no finding", "remove the entry"
		default:
			continue
		}
		stale = append(stale, warning)
	}
	return stale
}
