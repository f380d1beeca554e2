package schema

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Kind sorts faults.
type Kind int

// The kinds of fault.
const (
	Invalid Kind = iota
	UnknownKey
	Missing
	// Undecided is a CEL rule that this version of Kubernetes' code cannot run.
	Undecided
	// Hidden is a constraint that rests on a value that a snapshot hides.
	Hidden
	// Overflow is a number that does not fit its format, int32. Validation lets it pass, but decoding it into that type fails.
	Overflow
)

// Fault is one thing wrong with a value. It never repeats the value.
type Fault struct {
	Kind Kind
	// Path leads from the value to the field, or as near as a path can.
	Path manifest.Path
	// Field spells the whole way, such as ".taints[0].key".
	Field string
	// Cause completes a sentence that starts with the field.
	Cause string
	// Hint is a cure, or "".
	Hint string
}

// place is a field, found from Kubernetes' spelling of its path.
type place struct {
	Fault
	value, parent manifest.Value
	schema, outer *structural.Structural
	key           string
	// pastPath is set below a list item that has no name.
	pastPath bool
}

func (s *Schema) locate(value manifest.Value, spelled string) place {
	p := place{value: value, schema: ofKey(s.structure, wrapper)}
	for rest := strings.TrimPrefix(spelled, wrapper); rest != ""; {
		p.parent, p.outer = p.value, p.schema
		if items, isList := p.value.([]any); isList {
			rest = p.enterItem(items, rest)
		} else {
			rest = p.enterKey(rest)
		}
	}
	return p
}

func (p *place) enterItem(items []any, spelled string) (rest string) {
	number, rest, _ := strings.Cut(spelled[1:], "]")
	i, err := strconv.Atoi(number)
	if err != nil || i >= len(items) {
		return ""
	}
	p.value = items[i]
	if p.schema != nil {
		p.schema = p.schema.Items
	}
	name := manifest.New(p.value, "").Text(manifest.At("name"))
	p.pastPath = p.pastPath || name == ""
	p.Field += "[" + cmp.Or(name, number) + "]"
	if !p.pastPath {
		p.Path = p.Path.Named(name)
	}
	return rest
}

// enterKey takes the longest key that fits, since a key may hold dots.
func (p *place) enterKey(spelled string) (rest string) {
	p.key = spelled[1:]
	for _, key := range manifest.Keys(p.value) {
		for _, step := range []string{"." + key, "[" + key + "]"} {
			after, fits := strings.CutPrefix(spelled, step)
			endsStep := after == "" || strings.ContainsAny(after[:1], ".[")
			if fits && endsStep {
				p.key, rest = key, after
			}
		}
	}
	p.value, _ = manifest.At(p.key).Lookup(p.value)
	p.schema = ofKey(p.schema, p.key)
	p.Field += strings.TrimPrefix(manifest.At("_", p.key).String(), "_")
	if !p.pastPath {
		p.Path = p.Path.Field(p.key)
	}
	return rest
}

func (s *Schema) unknownKey(value manifest.Value, spelled string) Fault {
	p := s.locate(value, spelled)
	p.Kind, p.Cause = UnknownKey, "is not a known field"
	if p.outer == nil {
		return p.Fault
	}
	keys := slices.Sorted(maps.Keys(p.outer.Properties))
	nearest := manifest.Nearest(p.key, keys)
	homes := cmp.Or(
		homeOf(p.outer, p.key, p.Field[:max(strings.LastIndexByte(p.Field, '.'), 0)]),
		homeOf(ofKey(s.structure, wrapper), p.key, ""),
	)
	switch {
	case nearest != "":
		p.Hint = "did you mean " + nearest + "?"
	case homes != "":
		p.Hint = "check the indentation: " + p.key + " is a field of " + strings.TrimPrefix(homes, ".")
	case len(keys) > 0:
		p.Hint = "the fields there are " + strings.Join(keys, ", ")
	}
	return p.Fault
}

// homeOf spells the shallowest mapping at or below s that has the key, or is "". at spells s.
func homeOf(s *structural.Structural, key, at string) (home string) {
	if s.Items != nil {
		return homeOf(s.Items, key, at+"[]")
	}
	if _, has := s.Properties[key]; has {
		return cmp.Or(at, "the top level")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		deeper := homeOf(ofKey(s, name), key, at+"."+name)
		isShallowest := home == "" || strings.Count(deeper, ".") < strings.Count(home, ".")
		if deeper != "" && isShallowest {
			home = deeper
		}
	}
	return home
}

// combinationFault is of oneOf, anyOf or not. Kubernetes gives its field only in its text.
var combinationFault = regexp.MustCompile(
	`^"(` + wrapper + `.*?)" (must (?:validate (?:one and only one|at least one) schema|not validate the schema) \(\w+\))`,
)

// faultsOf words errors. It leaves out those that only sum up others, and those of a hidden value itself.
func (s *Schema) faultsOf(value manifest.Value, errs field.ErrorList) (faults []Fault) {
	for _, err := range errs {
		spelled := err.Field
		if parts := combinationFault.FindStringSubmatch(err.Detail); parts != nil {
			spelled = parts[1]
		}
		if !strings.HasPrefix(spelled, wrapper) {
			continue
		}
		if p := s.locate(value, spelled); !isHidden(p.value) {
			faults = append(faults, p.faultOf(err))
		}
	}
	return faults
}

func (p *place) faultOf(err *field.Error) Fault {
	combination := combinationFault.FindStringSubmatch(err.Detail)
	_, detail, isOpenAPI := strings.Cut(err.Detail, " in body ")
	switch {
	case restsOnHidden(p.value, err):
		p.Kind, p.Cause = Hidden, "has a constraint on a value that the snapshot hides"
	case combination != nil:
		p.Cause = combination[2]
	case isOpenAPI:
		// What follows a colon and a quote may be the value.
		p.Cause, _, _ = strings.Cut(detail, `: "`)
		if p.value == nil {
			p.Hint = "it is empty; give it a value, or remove it"
		}
	case err.Type == field.ErrorTypeRequired && err.Detail == "":
		p.Kind, p.Cause = Missing, "is required"
	case err.Type == field.ErrorTypeDuplicate && err.Detail == "":
		p.Cause = "repeats an earlier item"
	case err.Type == field.ErrorTypeNotSupported:
		p.Cause = "must be one of " + strings.TrimPrefix(err.Detail, "supported values: ")
	case strings.Contains(err.Detail, "rule compile error"),
		strings.Contains(err.Detail, "cost budget"),
		strings.Contains(err.Detail, "cost limit"):
		p.Kind, p.Cause = Undecided, "has a CEL rule that vks-cmp cannot run"
	case strings.Contains(err.Detail, "evaluating rule: "):
		_, rule, _ := strings.Cut(err.Detail, "evaluating rule: ")
		p.Cause = "breaks a rule: " + rule
	default:
		p.Cause = "breaks a rule: " + strings.TrimPrefix(err.Detail, "failed rule: ")
	}
	return p.Fault
}
