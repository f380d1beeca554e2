// Package globs refuses the patterns that would take a matcher too long.
package globs

import "fmt"

// mostAlternatives limits the patterns that a glob's braces stand for. docs/limits.md states it.
const mostAlternatives = 256

// ErrTooCostly is the refusal of such a glob. It completes a sentence that starts with the glob.
var ErrTooCostly = fmt.Errorf("has braces that stand for more than the limit of %d patterns; write several globs", mostAlternatives)

// Check refuses a glob whose braces multiply past the limit. A matcher tries every combination of them on every path.
func Check(pattern string) error {
	// group counts the patterns of one pair of braces: those before its last comma, and those of the alternative at hand.
	type group struct{ earlier, current int }
	open := []group{{current: 1}}
	for i := 0; i < len(pattern); i++ {
		inner := &open[len(open)-1]
		switch {
		case pattern[i] == '\\':
			i++
		case pattern[i] == '{':
			open = append(open, group{current: 1})
		case pattern[i] == ',' && len(open) > 1:
			*inner = group{earlier: inner.earlier + inner.current, current: 1}
		case pattern[i] == '}' && len(open) > 1:
			open = open[:len(open)-1]
			open[len(open)-1].current *= inner.earlier + inner.current
		}
		if last := open[len(open)-1]; last.earlier+last.current > mostAlternatives {
			return ErrTooCostly
		}
	}
	return nil
}
