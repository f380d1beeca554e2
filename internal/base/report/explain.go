package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/docs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Explanation is a rule's section of the manual.
type Explanation struct {
	// Summary says in one line what the rule finds.
	Summary string
	// Text gives its meaning, source and cure, in Markdown without links.
	Text string
}

var (
	heading = regexp.MustCompile(`(?m)^##+ `)
	section = regexp.MustCompile(`(?s)^([a-z-]+)\n\n\*(.*?)\.\*\n\n(.*)`)
	link    = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)
)

var explanations = sync.OnceValue(func() map[Rule]Explanation {
	all := map[Rule]Explanation{}
	for _, text := range heading.Split(docs.Rules, -1) {
		if parts := section.FindStringSubmatch(text); parts != nil {
			all[Rule(parts[1])] = Explanation{parts[2], link.ReplaceAllString(strings.TrimSpace(parts[3]), "$1")}
		}
	}
	return all
})

// Explain is the zero value for a rule that does not exist.
func (r Rule) Explain() Explanation { return explanations()[r] }

// IsKnown reports whether there is such a rule.
func (r Rule) IsKnown() bool { return r.Explain().Summary != "" }

// UnknownError is for a rule that does not exist. It names the nearest that does.
func (r Rule) UnknownError() error {
	if nearest := manifest.Nearest(string(r), RuleNames()); nearest != "" {
		return fmt.Errorf("there is no rule %q; did you mean %s?", r, nearest)
	}
	return fmt.Errorf("there is no rule %q; `vks-cmp explain` lists them", r)
}

// RuleNames lists the rules by the alphabet.
func RuleNames() (names []string) {
	for _, rule := range slices.Sorted(maps.Keys(explanations())) {
		names = append(names, string(rule))
	}
	return names
}
