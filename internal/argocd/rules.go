package argocd

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"
	"github.com/argoproj/argo-cd/v2/util/glob"
	"github.com/argoproj/gitops-engine/pkg/diff"
	"github.com/itchyny/gojq"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// ruleTimeout is Argo CD's default limit on one jq expression.
const ruleTimeout = time.Second

// Ignore is one entry of ignoreDifferences.
type Ignore struct {
	Group     string   `json:"group,omitempty"`
	Kind      string   `json:"kind"`
	Name      string   `json:"name,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Pointers  []string `json:"jsonPointers,omitempty"`
	JQ        []string `json:"jqPathExpressions,omitempty"`
	Managers  []string `json:"managedFieldsManagers,omitempty"`
}

// Ignores returns the Application's entries. Validate reports those that cannot be read.
func (a Application) Ignores() []Ignore {
	var entries []Ignore
	_ = manifest.Convert(a.Get(IgnorePath), &entries)
	return entries
}

// AddRules puts jq expressions into the entry with this scope, or into a new one at the end.
func (a Application) AddRules(scope Ignore, expressions ...string) {
	if len(expressions) == 0 {
		return
	}
	entries := a.List(IgnorePath)
	index := slices.IndexFunc(a.Ignores(), func(entry Ignore) bool {
		return entry.Group == scope.Group && entry.Kind == scope.Kind && entry.Name == scope.Name && entry.Namespace == scope.Namespace
	})
	if index < 0 {
		var entry manifest.Value
		_ = manifest.Convert(scope, &entry)
		index, entries = len(entries), append(entries, entry)
		a.Set(IgnorePath, entries)
	}
	entry, field := manifest.New(entries[index], a.File), manifest.At("jqPathExpressions")
	for _, expression := range expressions {
		if !slices.Contains(texts(entry.List(field)), expression) {
			entry.Set(field, append(entry.List(field), expression))
		}
	}
}

// RemoveRule takes a rule out of the entry at index. An entry left with none is set to
// nil, so that indexes hold until DropEmptyEntries.
func (a Application) RemoveRule(index int, rule Rule) {
	entries := a.List(IgnorePath)
	entry, field := manifest.New(entries[index], a.File), manifest.At("jqPathExpressions")
	if rule.Pointer {
		field = manifest.At("jsonPointers")
	}
	entry.Set(field, slices.DeleteFunc(entry.List(field), func(text any) bool { return text == rule.Text }))
	if len(entry.List(field)) == 0 {
		entry.Remove(field)
	}
	if left := a.Ignores()[index]; len(left.Rules())+len(left.Managers) == 0 {
		entries[index] = nil
	}
}

// DropEmptyEntries ends a series of RemoveRule.
func (a Application) DropEmptyEntries() {
	entries := a.List(IgnorePath)
	if !slices.Contains(entries, nil) {
		return
	}
	if a.Set(IgnorePath, slices.DeleteFunc(entries, func(entry any) bool { return entry == nil })); len(a.List(IgnorePath)) == 0 {
		a.Remove(IgnorePath)
	}
}

// Covers reports whether the entry applies to the object. A placeholder or an
// object's unknown namespace may be anything.
func (i Ignore) Covers(o *manifest.Object) bool {
	matches := func(wanted, actual string) bool {
		return wanted == "" || actual == "" || wanted == actual || manifest.Placeholder.MatchString(wanted)
	}
	matchesGlob := func(pattern, actual string) bool { return pattern == actual || glob.Match(pattern, actual) }
	return matches(i.Name, o.GetName()) && matches(i.Namespace, o.GetNamespace()) &&
		matchesGlob(i.Kind, o.GetKind()) && matchesGlob(i.Group, o.Group())
}

// Rule is one JSON pointer or jq expression of an entry.
type Rule struct {
	Text    string
	Pointer bool
}

// Rules returns the entry's pointers, then its expressions.
func (i Ignore) Rules() []Rule {
	var rules []Rule
	for _, pointer := range i.Pointers {
		rules = append(rules, Rule{Text: pointer, Pointer: true})
	}
	for _, expression := range i.JQ {
		rules = append(rules, Rule{Text: expression})
	}
	return rules
}

// compiled holds a diff.Normalizer or an error for each Rule, since a fleet repeats a few rules.
var compiled sync.Map

func (r Rule) normalizer() (diff.Normalizer, error) {
	cached, known := compiled.Load(r)
	if !known {
		entry := v1alpha1.ResourceIgnoreDifferences{Group: "*", Kind: "*"}
		var err error
		if r.Pointer {
			entry.JSONPointers = []string{r.Text}
		} else {
			entry.JQPathExpressions = []string{r.Text}
			_, err = gojq.Parse(r.Text)
		}
		if err == nil {
			options := normalizers.IgnoreNormalizerOpts{JQExecutionTimeout: ruleTimeout}
			cached, err = normalizers.NewIgnoreNormalizer([]v1alpha1.ResourceIgnoreDifferences{entry}, nil, options)
		}
		if err != nil {
			cached = fmt.Errorf("the ignore rule %q is not valid jq, which fails Argo CD's whole comparison: %w", r.Text, err)
		}
		compiled.Store(r, cached)
	}
	if err, failed := cached.(error); failed {
		return nil, err
	}
	normalizer, _ := cached.(diff.Normalizer)
	return normalizer, nil
}

// Apply returns the object as Argo CD's normalizer leaves it under this rule.
func (r Rule) Apply(o *manifest.Object) (*manifest.Object, error) {
	normalizer, err := r.normalizer()
	if err != nil {
		return nil, err
	}
	out, started := o.Copy(), time.Now()
	err = normalizer.Normalize(&out.Unstructured)
	// The normalizer hides a timeout, and skips the rule.
	if time.Since(started) >= ruleTimeout && manifest.Equal(out.Object, o.Object) {
		err = fmt.Errorf("the ignore rule %q timed out after %s, where Argo CD gives up on it; correct or remove it", r.Text, ruleTimeout)
		compiled.Store(r, err)
		return nil, err
	}
	if err != nil {
		// It cannot read back an object whose kind the rule deleted.
		out.Object = map[string]any{}
	}
	return out, nil
}

// Hides returns the fields of the object that the rule keeps out of the diff.
func (r Rule) Hides(o *manifest.Object) ([]manifest.Path, error) {
	normalized, err := r.Apply(o)
	if err != nil {
		return nil, err
	}
	var paths []manifest.Path
	for _, change := range manifest.Diff(o.Object, normalized.Object) {
		paths = append(paths, change.Path)
	}
	return paths, nil
}

// Normalize returns the object as Argo CD compares it under the Application's pointers and expressions.
func (a Application) Normalize(o *manifest.Object) (_ *manifest.Object, err error) {
	normalized := o
	for _, entry := range a.Ignores() {
		if !entry.Covers(o) {
			continue
		}
		for _, rule := range entry.Rules() {
			if normalized, err = rule.Apply(normalized); err != nil {
				return nil, a.Errorf(IgnorePath, "%v", err)
			}
		}
	}
	return normalized, nil
}
