package schema

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// ruleSet runs CEL rules on a value and the one that it replaces, which may be nil.
type ruleSet func(value, old manifest.Value) field.ErrorList

// rulesOf takes some of a schema's rules. They are compiled on first use, which takes longer than a whole check.
func rulesOf(structure *structural.Structural, takes func(rule string) bool) ruleSet {
	compiled := sync.OnceValue(func() *cel.Validator {
		taken := structure.DeepCopy()
		visitor := structural.Visitor{Structural: func(s *structural.Structural) (isChanged bool) {
			s.XValidations = slices.DeleteFunc(s.XValidations, func(rule v1.ValidationRule) bool { return !takes(rule.Rule) })
			return true
		}}
		visitor.Visit(taken)
		return cel.NewValidator(taken, false, celconfig.PerCallLimit)
	})
	return func(value, old manifest.Value) field.ErrorList {
		errs, _ := compiled().Validate(context.Background(), nil, structure, value, old, celconfig.RuntimeCELCostBudget)
		return errs
	}
}

var presenceTest = regexp.MustCompile(`\bhas\([\w.]+\)`)

// asksOnlyForPresence reports a rule such as has(self.a) != has(self.b).
func asksOnlyForPresence(rule string) bool {
	rest := presenceTest.ReplaceAllString(rule, "")
	return !strings.Contains(rest, "self") && !strings.Contains(rest, "oldSelf")
}

// brokenRules runs all rules. Even has() fails on an unreadable value, so rules of presence see the marker instead.
func (s *Schema) brokenRules(value, old manifest.Value) field.ErrorList {
	if !cluster.HasMarker(value) && !cluster.HasMarker(old) {
		return s.allRules(value, old)
	}
	return append(s.presenceRules(value, old), s.readingRules(withUnreadable(value), withUnreadable(old))...)
}
