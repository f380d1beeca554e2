package argocd

import (
	"slices"

	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Ignore is one entry of ignoreDifferences.
type Ignore struct {
	Group     string   `json:"group,omitempty"`
	Kind      string   `json:"kind"`
	Name      string   `json:"name,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Pointers  []string `json:"jsonPointers,omitempty"`
	JQ        []string `json:"jqPathExpressions,omitempty"`
	Managers  []string `json:"managedFieldsManagers,omitempty"`
	// Holder and Place are set for an entry that stands in argocd-cm, or in an object's annotation.
	Holder *manifest.Object `json:"-"`
	Place  manifest.Path    `json:"-"`
}

// AllIgnores are the Application's entries and those of argocd-cm, which add up.
func (a Application) AllIgnores() []Ignore { return append(a.Ignores(), a.Install.ignores...) }

// AnnotationIgnore holds an object's own ignore rules.
const AnnotationIgnore = "argocd.argoproj.io/ignore-differences"

// WithIgnoresOf adds the rules of a rendered object's annotation to AllIgnores. As in Argo CD, one that does not parse has none.
func (a Application) WithIgnoresOf(o *manifest.Object) Application {
	text, isAnnotated := o.Annotation(AnnotationIgnore)
	var parsed Ignore
	if !isAnnotated || !a.Install.Version.MayHave(argoversion.IgnoreAnnotation) || yaml.Unmarshal([]byte(text), &parsed) != nil {
		return a
	}
	entry := Ignore{Group: o.Group(), Kind: o.GetKind(), Name: o.GetName(), Namespace: o.GetNamespace(), Pointers: parsed.Pointers}
	entry.Holder, entry.Place = o, manifest.At("metadata", "annotations", AnnotationIgnore)
	a.Install.ignores = append(slices.Clip(a.Install.ignores), entry)
	return a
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
	index := slices.IndexFunc(a.Ignores(), scope.hasScopeOf)
	if index < 0 {
		var entry manifest.Value
		_ = manifest.Convert(scope, &entry)
		index, entries = len(entries), append(entries, entry)
		a.Set(IgnorePath, entries)
	}
	entry, field := manifest.New(entries[index], a.File), manifest.At("jqPathExpressions")
	for _, expression := range expressions {
		if !slices.Contains(entry.Texts(field), expression) {
			entry.Set(field, append(entry.List(field), expression))
		}
	}
}

// RemoveRule takes a rule out of the entries with this scope, and drops those that it leaves empty.
func (a Application) RemoveRule(scope Ignore, rule Rule) {
	field := manifest.At("jqPathExpressions")
	if rule.Pointer {
		field = manifest.At("jsonPointers")
	}
	var kept []manifest.Value
	for i, typed := range a.Ignores() {
		entry := manifest.New(a.List(IgnorePath)[i], a.File)
		if scope.hasScopeOf(typed) && slices.Contains(typed.Rules(), rule) {
			if len(slices.Compact(typed.Rules())) == 1 && len(typed.Managers) == 0 {
				continue
			}
			entry.Set(field, slices.DeleteFunc(entry.List(field), func(text any) bool { return text == rule.Text }))
			if len(entry.List(field)) == 0 {
				entry.Remove(field)
			}
		}
		kept = append(kept, entry.Object)
	}
	a.Set(IgnorePath, kept)
	if len(kept) == 0 {
		a.Remove(IgnorePath)
	}
}

func (i Ignore) hasScopeOf(other Ignore) bool {
	return i.Group == other.Group && i.Kind == other.Kind && i.Name == other.Name && i.Namespace == other.Namespace
}

// Covers reports whether the entry applies to the object. A placeholder or an
// object's unknown namespace may be anything.
func (i Ignore) Covers(o *manifest.Object) bool {
	matches := func(wanted, actual string) bool {
		return wanted == "" || actual == "" || wanted == actual || manifest.Placeholder.MatchString(wanted)
	}
	matchesGlob := func(pattern, actual string) bool { return pattern == actual || globMatches(pattern, actual) }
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

// globMatches is Argo CD's match of a group or kind, in which an invalid glob matches nothing.
// One that would take too long may match, so its rule counts.
func globMatches(pattern, text string) bool {
	if globs.Check(pattern) != nil {
		return true
	}
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}
