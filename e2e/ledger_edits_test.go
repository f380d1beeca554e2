package e2e

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"
)

// generateEdit changes the files one to three times, and says how.
func (g *generator) generateEdit() string {
	var said []string
	if g.lift != nil && g.sometimes(60) {
		g.lift()
		said = append(said, "lift the hold")
	}
	for count := oneOf(g, 1, 1, 1, 1, 1, 2, 2, 3); len(said) < count; {
		said = append(said, g.editOnce())
	}
	return strings.Join(said, "; ")
}

func (g *generator) editOnce() string {
	for {
		before := maps.Clone(g.files)
		said := oneOf(g, g.editFile, g.editFile, g.editDirectory, g.editField, g.editField, g.editField, g.editCluster, g.editCluster)()
		if !maps.Equal(before, g.files) {
			return said
		}
	}
}

// fileWith returns "" if no file has the text.
func (g *generator) fileWith(text string) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(g.files)), func(name string) bool { return !strings.Contains(g.files[name], text) })
	if len(names) == 0 {
		return ""
	}
	return oneOf(g, names...)
}

func (g *generator) editFile() string {
	name := cmp.Or(g.fileWith(oneOf(g, "", "kind: Application", "kind: Cluster")), g.fileWith(""))
	content := g.files[name]
	target := ""
	switch g.IntN(5) {
	case 0:
		g.files[name] = ""
		return "empty " + name
	case 1:
		target = path.Join(path.Dir(name), "renamed-"+path.Base(name))
	case 2, 3:
		dir := oneOf(g, path.Dir(g.fileWith("")), path.Dir(g.fileWith("")), path.Join(path.Dir(name), "old"), "archive")
		target = path.Join(dir, "moved-"+path.Base(name))
	}
	delete(g.files, name)
	// The root is applied by hand from one place.
	if target == "" || name == rootFile {
		return "delete " + name
	}
	g.files[target] = content
	return "move " + name + " to " + target
}

func (g *generator) editDirectory() string {
	dir, isRenamed := path.Dir(g.fileWith("kind: Cluster")), g.sometimes(50)
	for _, name := range slices.Sorted(maps.Keys(g.files)) {
		if path.Dir(name) != dir {
			continue
		}
		if isRenamed {
			g.files[path.Join(dir+"x", path.Base(name))] = g.files[name]
		}
		delete(g.files, name)
	}
	if isRenamed {
		return "rename " + dir
	}
	return "delete " + dir
}

// editCluster changes a manifest, a chart's template or values, or a patch.
func (g *generator) editCluster() string {
	edit := oneOf(g,
		[2]string{"value: small", "value: large"},
		[2]string{"value: small", "value: large"},
		[2]string{"replicas: 4", "replicas: 6"},
		[2]string{"replicas: 4", "replicas: 2"},
		[2]string{"kind: Cluster\nmetadata:\n", "kind: Cluster\nmetadata:\n  labels: {team: a}\n"},
		[2]string{"kind: Cluster\nmetadata:\n  name: ", "kind: Cluster\nmetadata:\n  name: new-"})
	name := g.fileWith(edit[0])
	if name != "" {
		g.files[name] = strings.Replace(g.files[name], edit[0], edit[1], 1)
	}
	return name + ": " + strings.Join(strings.Fields(edit[1]), " ")
}

// schemaField is a field of Argo CD's types, with the mapping that has it or could have it.
type schemaField struct {
	parent    fields
	key, path string
	kind      reflect.Type
}

// untouchedFields would take a trial to another server, are required, or need a program that the stack lacks.
var untouchedFields = []string{
	"repoURL", "server", "project", "namespace", "chart", "plugin", "helm", "kustomize", "jsonnet", "sourceHydrator", "ref", "retry",
	"clusters", "clusterDecisionResource", "pullRequest", "scmProvider", "strategy", "elementsYaml", "destination", "template",
}

// fieldsOf walks a value along its type, and lists each field of the schema that is there, or could be put there.
func fieldsOf(value any, kind reflect.Type, at string) (found []schemaField) {
	for kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if items, isList := value.([]any); isList && kind.Kind() == reflect.Slice {
		for _, item := range items {
			found = append(found, fieldsOf(item, kind.Elem(), at+"[]")...)
		}
	}
	mapping, isMapping := value.(fields)
	if !isMapping || kind.Kind() != reflect.Struct {
		return found
	}
	for i := range kind.NumField() {
		key, _, _ := strings.Cut(kind.Field(i).Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		if !slices.Contains(untouchedFields, key) && key != "spec" && key != "metadata" {
			found = append(found, schemaField{mapping, key, at + "." + key, kind.Field(i).Type})
		}
		if key != "destination" && key != "retry" {
			found = append(found, fieldsOf(mapping[key], kind.Field(i).Type, at+"."+key)...)
		}
	}
	return found
}

// editField sets or removes a field of an Application or an ApplicationSet.
func (g *generator) editField() string {
	name := g.fileWith("kind: Application")
	var object fields
	if name == "" || yaml.Unmarshal([]byte(g.files[name]), &object) != nil {
		return ""
	}
	kind := reflect.TypeFor[v1alpha1.ApplicationSpec]()
	if object["kind"] == "ApplicationSet" {
		kind = reflect.TypeFor[v1alpha1.ApplicationSetSpec]()
	}
	candidates := fieldsOf(object["spec"], kind, "spec")
	// Most of a schema is unused, and most edits are to what is there.
	if g.sometimes(65) {
		candidates = slices.DeleteFunc(candidates, func(f schemaField) bool { return f.parent[f.key] == nil })
	}
	if g.sometimes(25) {
		candidates = fieldsOf(object["metadata"], reflect.TypeFor[v1alpha1.ApplicationSetTemplateMeta](), "metadata")
	}
	field := oneOf(g, candidates...)
	if field.parent[field.key] != nil && field.key != "name" && g.sometimes(35) {
		delete(field.parent, field.key)
	} else if value := g.valueFor(field); value != nil {
		field.parent[field.key] = value
	}
	g.put(name, object)
	return name + ": " + field.path
}

// valueFor is nil where nothing plausible is known.
func (g *generator) valueFor(field schemaField) any {
	old := field.parent[field.key]
	text, _ := old.(string)
	items, _ := old.([]any)
	annotated := func(key, value string) fields {
		annotations := fields{key: value}
		if existing, areSome := old.(fields); areSome {
			maps.Copy(annotations, existing)
		}
		annotations[key] = value
		return annotations
	}
	plausible := map[string][]any{
		"name":             {text + "x"},
		"path":             {text + "/", "./" + text, path.Dir(text), path.Dir(g.fileWith("kind: Cluster"))},
		"targetRevision":   {"v1", "main", "HEAD"},
		"revision":         {"v1", "HEAD"},
		"applicationsSync": {"create-only", "create-update", "sync"},
		"directory":        {fields{"recurse": true}, fields{"exclude": "{cluster,b,set}.yaml"}, fields{"include": "*.yaml"}},
		"selector":         {fields{"matchLabels": fields{"tier": "a"}}, fields{"matchLabels": fields{"name": "e1"}}},
		"finalizers":       {[]any{"resources-finalizer.argocd.argoproj.io"}},
		"labels":           {fields{"team": "a"}},
		"annotations":      {annotated("argocd.argoproj.io/sync-options", "Force=true,Replace=true"), annotated("owner", "a")},
		"automated":        {fields{"prune": true}},
		"syncOptions":      {append(slices.Clone(items), "Prune=false"), append(slices.Clone(items), "PruneLast=true")},
		"info":             {[]any{fields{"name": "owner", "value": "a"}}},
	}
	kind := field.kind
	for kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	switch {
	case field.key == "name" && text == "":
		return nil
	case plausible[field.key] != nil:
		return oneOf(g, plausible[field.key]...)
	case kind.Kind() == reflect.Bool:
		return old != true
	case kind.Kind() == reflect.Int64:
		return 1 + g.IntN(9)
	case len(items) > 1:
		return oneOf(g, items[1:], items[:len(items)-1], append(slices.Clone(items[1:]), items[0]))
	}
	return nil
}
