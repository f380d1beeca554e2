package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// classKeywords are the keys of a class that hold a name, a setting or a constraint, wherever they stand outside a literal.
// The Supervisor repeats a constraint to whoever breaks it, and checks need it whole.
var classKeywords = strings.Fields(`apiVersion apiGroup kind name names namespace class from op path variable version
	*Extension failureDomain* *Timeout timeout status kubernetesVersions conditionType polarity deletePolicy order
	maxUnhealthy unhealthy* maxSurge maxUnavailable maxInFlight
	type format pattern enum required rule message reason fieldPath x-kubernetes-*`)

// literalKeywords start a value that the class's author has typed.
var literalKeywords = []string{"default", "example", "value"}

// isPlainInClass reads a path as keywords and the names of properties, since a property may be called type or default.
func isPlainInClass(class *cluster.Class, path manifest.Path, text string) bool {
	var keyword string
	var variable manifest.Path
	for i := 0; i < len(path); i++ {
		switch step := path[i]; {
		case step.By != "" && keyword == "variables":
			variable = cluster.Variables.Named(step.Is).Field("value")
		case step.By != "":
		case step.Field == "properties" && i+1 < len(path):
			i++
			variable, keyword = append(variable, path[i]), ""
		case slices.Contains(literalKeywords, step.Field):
			// A default is as plain as the same value would be in a Cluster.
			field := slices.Concat(variable, path[i+1:])
			_, _, isVariable := cluster.SplitVariable(field)
			return isVariable && isPlainInCluster(class, field, text)
		case step.Field == "labels":
			return true
		case step.Field == "settings":
			// They go to an external patch as they are.
			return false
		default:
			keyword = step.Field
		}
	}
	return slices.ContainsFunc(classKeywords, func(pattern string) bool { return cluster.MatchesWord(pattern, keyword) })
}

func isClassTemplate(path manifest.Path) bool {
	last := path[len(path)-1].Field
	return path.Within(cluster.Spec.Field("patches")) && slices.Contains([]string{"template", "enabledIf"}, last)
}

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// quotedInAction is a text that an action holds itself, and bareAction an action once those are taken out.
	quotedInAction = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	bareAction     = regexp.MustCompile(`^\{\{[\w\s.$|():=,-]*\}\}$`)
)

// maskTemplate keeps a template's logic, so that a plan can still tell whether an edit changes its output.
// Each text between the actions becomes a numbered marker. If an action holds a text that is not known, all of it is hidden.
func (k Keep) maskTemplate(template string) string {
	actions, texts := templateAction.FindAllString(template, -1), templateAction.Split(template, -1)
	isUnknown := func(quoted string) bool { return !k.knows(strings.Trim(quoted, `"`)) }
	var out strings.Builder
	for i, text := range texts {
		if !k.knows(strings.TrimSpace(text)) {
			text = fmt.Sprintf("%s%d;", cluster.Marker, i)
		}
		out.WriteString(text)
		if i == len(actions) {
			break
		}
		action := actions[i]
		isBare := bareAction.MatchString(quotedInAction.ReplaceAllString(action, ""))
		if !isBare || slices.ContainsFunc(quotedInAction.FindAllString(action, -1), isUnknown) {
			return cluster.Marker
		}
		out.WriteString(action)
	}
	if len(actions) == 0 {
		return cluster.Marker
	}
	return out.String()
}

// redactLiterals hides what is recognised as a secret among a class's defaults and patch values. Its
// schemas and templates only name secrets, and checks need them whole.
func redactLiterals(path manifest.Path, value manifest.Value) {
	switch typed := value.(type) {
	case map[string]any:
		if name, isText := typed["name"].(string); isText {
			path = cluster.Variables.Named(name).Field("value")
		}
		if pointer, isText := typed["path"].(string); isText {
			path = manifest.At(strings.Split(pointer, "/")...)
		}
		for key, inner := range typed {
			switch key {
			case "default", "example", "value":
				if _, isProperty := manifest.At("type").Lookup(inner); !isProperty {
					typed[key] = cluster.Redact(path, inner)
					continue
				}
				redactLiterals(path.Field(key), inner)
			case "schema", "openAPIV3Schema", "properties", "items", "definitions":
				redactLiterals(path, inner)
			default:
				redactLiterals(path.Field(key), inner)
			}
		}
	case []any:
		for _, item := range typed {
			redactLiterals(path, item)
		}
	}
}
