package globs_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestAGlobIsRefusedByThePatternsThatItStandsFor(t *testing.T) {
	type example struct {
		pattern   string
		isRefused bool
	}
	Table(t, map[string]example{
		"no braces":              {"docs/**/*.yaml", false},
		"a long list":            {"{" + strings.Repeat("a,", 200) + "b}", false},
		"eight pairs":            {strings.Repeat("{a,b}", 8), false},
		"nine pairs":             {strings.Repeat("{a,b}", 9), true},
		"nested pairs":           {"{x," + strings.Repeat("{a,b}", 8) + "}", true},
		"braces that are quoted": {strings.Repeat(`\{a,b\}`, 30), false},
		"pairs past any integer": {strings.Repeat("{*,*}", 100), true},
	}, func(t *testing.T, test example) {
		Equal(t, globs.Check(test.pattern) != nil, test.isRefused)
	})
}
