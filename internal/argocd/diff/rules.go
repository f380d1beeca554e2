package diff

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"
	enginediff "github.com/argoproj/gitops-engine/pkg/diff"
	"github.com/itchyny/gojq"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// ruleTimeout is Argo CD's default limit on one jq expression.
const ruleTimeout = time.Second

// compiled holds a diff.Normalizer or an error for each Rule, since a fleet repeats a few rules.
var compiled sync.Map

func normalizerOf(r argocd.Rule) (enginediff.Normalizer, error) {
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
	normalizer, _ := cached.(enginediff.Normalizer)
	return normalizer, nil
}

// Apply returns the object as Argo CD's normalizer leaves it under this rule.
func Apply(r argocd.Rule, o *manifest.Object) (*manifest.Object, error) {
	normalizer, err := normalizerOf(r)
	if err != nil {
		return nil, err
	}
	out, started := o.Copy(), time.Now()
	err = normalizer.Normalize(&out.Unstructured)
	// The normalizer hides a timeout, and skips the rule.
	if time.Since(started) >= ruleTimeout && manifest.Equal(out.Object, o.Object) {
		return nil, fmt.Errorf(
			"the ignore rule %q timed out after %s, where Argo CD gives up on it; correct or remove it",
			r.Text,
			ruleTimeout,
		)
	}
	if err != nil {
		// It cannot read back an object whose kind the rule deleted.
		out.Object = map[string]any{}
	}
	return out, nil
}

// Hides returns the fields of the object that the rule keeps out of the diff.
func Hides(r argocd.Rule, o *manifest.Object) ([]manifest.Path, error) {
	if selectsAbsentVariable(r, o) {
		return nil, nil
	}
	normalized, err := Apply(r, o)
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
func Normalize(a argocd.Application, o *manifest.Object) (_ *manifest.Object, err error) {
	normalized := o
	for _, entry := range a.AllIgnores() {
		if !entry.Covers(o) {
			continue
		}
		for _, rule := range entry.Rules() {
			if normalized, err = Apply(rule, normalized); err != nil {
				return nil, a.Errorf(argocd.IgnorePath, "%v", err)
			}
		}
	}
	return normalized, nil
}

// HiddenField is a field that an ignore rule keeps out of the diff.
type HiddenField struct {
	Path manifest.Path
	// Rule spells the rule, and where it stands.
	Rule string
}

// HiddenFields are in the order of the rules.
type HiddenFields []HiddenField

// By names the first rule that hides the field or a part of it, or is "".
func (h HiddenFields) By(path manifest.Path) string {
	if at := slices.IndexFunc(h, func(field HiddenField) bool { return path.Overlaps(field.Path) }); at >= 0 {
		return h[at].Rule
	}
	return ""
}

// Hidden lists what the rules hide of any of the objects, of which the first is the rendered one.
// A rule that fails counts as hiding everything.
func Hidden(a argocd.Application, objects ...*manifest.Object) (hidden HiddenFields, _ error) {
	for _, entry := range a.WithIgnoresOf(objects[0]).AllIgnores() {
		for _, rule := range entry.Rules() {
			for _, o := range objects {
				if !entry.Covers(o) {
					continue
				}
				paths, err := Hides(rule, o)
				if err != nil {
					return append(hidden, HiddenField{Rule: rule.Text + entry.Origin()}), err
				}
				for _, path := range paths {
					hidden = append(hidden, HiddenField{path, rule.Text + entry.Origin()})
				}
			}
		}
	}
	return hidden, nil
}

var variableRule = regexp.MustCompile(`^\.spec\.topology\.variables\[\]\? \| select\(\.name == "(\w+)"\)$`)

// selectsAbsentVariable spares running jq for nearly all rules of a fleet: those of `patch`, on a manifest without that variable.
func selectsAbsentVariable(r argocd.Rule, o *manifest.Object) bool {
	match := variableRule.FindStringSubmatch(r.Text)
	return match != nil && len(o.List(cluster.Variables)) > 0 && !o.Has(cluster.Variables.Named(match[1]))
}
