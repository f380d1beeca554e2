package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

// The keywords from which a schema of each type takes some.
var keywords = map[string][]fields{
	"string": {
		{"minLength": 2}, {"maxLength": 4}, {"pattern": "^[a-z]+$"}, {"enum": []any{"ab", "10Gi", ""}}, {"default": "ab"},
		{"format": "ipv4"}, {"format": "cidr"}, {"format": "date"}, {"format": "hostname"}, {"format": "duration"}, {"format": "int32"},
		{"not": fields{"enum": []any{"ab"}}}, {"anyOf": []any{fields{"maxLength": 1}, fields{"pattern": "^1"}}},
		celRule("self.startsWith('a')"), celRule("isQuantity(self)"),
	},
	"integer": {
		{"minimum": 1}, {"maximum": 3}, {"minimum": 0, "exclusiveMinimum": true}, {"maximum": 3, "exclusiveMaximum": true},
		{"enum": []any{1, 3}}, {"default": 1}, {"format": "int32"}, {"format": "int64"},
		{"oneOf": []any{fields{"minimum": 1}, fields{"maximum": 2}}}, {"allOf": []any{fields{"minimum": 0}, fields{"maximum": 2}}},
		celRule("self % 2 == 1"),
	},
	"number":  {{"minimum": 1}, {"maximum": 2}, {"default": 1.5}, celRule("self < 2.5")},
	"boolean": {{"default": true}, {"enum": []any{true}}, celRule("self")},
	"array":   {{"minItems": 1}, {"maxItems": 2}, {"uniqueItems": true}, {"default": []any{}}, celRule("size(self) != 2")},
	"object": {
		{"required": []any{"a"}}, {"minProperties": 1}, {"maxProperties": 2}, {"default": fields{}},
		{"x-kubernetes-preserve-unknown-fields": true}, {"not": fields{"required": []any{"a", "b"}}},
		{"oneOf": []any{fields{"required": []any{"a"}}, fields{"required": []any{"b"}}}},
		{"anyOf": []any{fields{"required": []any{"a"}}, fields{"required": []any{"b"}}}},
		celRule("has(self.a) == has(self.b)"),
	},
}

// samples are the values of each scalar type.
var samples = map[string][]any{
	"string":  {"", "a", "ab", "abcdef", "10Gi", "10.0.0.1", "10.0.0.0/8", "2026-01-01", "5m", "ü✓"},
	"integer": {-1, 0, 1, 2, 3, 4, 1 << 40},
	"number":  {0.5, 1, 1.5, 3},
	"boolean": {true, false},
}

func celRule(rule string) fields {
	return fields{"x-kubernetes-validations": []any{fields{"rule": rule}}}
}

func (g *generator) schema(depth int) fields {
	kind := oneOf(g, "string", "string", "integer", "number", "boolean", "int-or-string")
	if g.sometimes(depth * 35) {
		kind = oneOf(g, "object", "object", "array")
	}
	if kind == "int-or-string" {
		return fields{"x-kubernetes-int-or-string": true}
	}
	schema := fields{"type": kind}
	switch {
	case kind == "array":
		schema["items"] = g.schema(depth - 1)
	case kind == "object" && g.sometimes(20):
		schema["additionalProperties"] = g.schema(depth - 1)
	case kind == "object":
		schema["properties"] = fields{"a": g.schema(depth - 1), "b": g.schema(depth - 1)}
	}
	for range g.IntN(3) {
		maps.Copy(schema, oneOf(g, keywords[kind]...))
	}
	return schema
}

// value mostly has the schema's shape, so that the keywords decide.
func (g *generator) value(schema fields) any {
	kind, hasType := schema["type"].(string)
	if !hasType || g.sometimes(6) {
		kind = oneOf(g, "string", "string", "integer", "integer", "number", "boolean", "array", "object", "null")
	}
	switch kind {
	case "null":
		return nil
	case "array":
		items := []any{}
		for range g.IntN(4) {
			inner, _ := schema["items"].(fields)
			items = append(items, g.value(inner))
		}
		return items
	case "object":
		object := fields{}
		for i, key := range []string{"a", "b", "other"} {
			inner, isNamed := dig(schema, "properties", key).(fields)
			if !isNamed {
				inner, _ = schema["additionalProperties"].(fields)
			}
			if g.sometimes([]int{70, 50, 12}[i]) {
				object[key] = g.value(inner)
			}
		}
		return object
	}
	return oneOf(g, samples[kind]...)
}

// createSeededClass gives a copy of the current class more variables, with each schema that Cluster API accepts.
func (s *scenario) createSeededClass(g *generator, count int) (variables []any) {
	s.Helper()
	for _, template := range rig.Templates() {
		template.SetNamespace(s.name)
		s.must(stack.Create(s.Context(), template))
	}
	stock := rig.Parse("apiVersion: cluster.x-k8s.io/v1beta2\nkind: ClusterClass")[0]
	s.must(stack.Client.Get(s.Context(), client.ObjectKey{Namespace: standin.PublicNamespace, Name: standin.CurrentClass}, stock))
	spec := dig(stock, "spec").(fields)
	own := spec["variables"].([]any)
	create := func(variables []any, options ...client.CreateOption) error {
		class := s.object("apiVersion: cluster.x-k8s.io/v1beta2\nkind: ClusterClass\nmetadata: {name: seeded}")
		spec["variables"], class.Object["spec"] = slices.Concat(own, variables), spec
		return stack.Client.Create(s.Context(), class, options...)
	}
	for len(variables) < count {
		// Cluster API does not hold the defaults below additionalProperties to their schema, and a snapshot hides them.
		// So each such schema must pass as a variable of its own too.
		schema := g.schema(2)
		var candidates []any
		for i, tried := range append([]fields{schema}, schemasOfMapValues(schema)...) {
			name := fmt.Sprint("v", len(variables)+i)
			candidates = append(candidates, fields{"name": name, "required": false, "schema": fields{"openAPIV3Schema": tried}})
		}
		if create(candidates, client.DryRunAll) == nil {
			variables = append(variables, candidates[0])
		}
	}
	s.must(create(variables))
	s.must(stack.AwaitClasses(s.Context(), s.name))
	return variables
}

// schemasOfMapValues lists each additionalProperties at any depth of a schema.
func schemasOfMapValues(schema fields) (found []fields) {
	for key, value := range schema {
		inner, isMapping := value.(fields)
		if isMapping && key == "additionalProperties" {
			found = append(found, inner)
		}
		found = append(found, schemasOfMapValues(inner)...)
	}
	return found
}

func TestCheckAgreesWithTheServerOnSeededSchemas(t *testing.T) {
	s, g := newScenario(t), &generator{Rand: rand.New(rand.NewPCG(23, freshSeed))}
	var trials []trial
	for _, variable := range s.createSeededClass(g, 100) {
		schema := dig(variable, "schema", "openAPIV3Schema").(fields)
		for range 10 {
			value := g.value(schema)
			d := newCluster(v1beta2).with(dig(variable, "name").(string), value)
			d.name, d.class = trialName(v1beta2, false, len(trials)), "seeded"
			object := s.object(d.yaml()).Object
			dig(object, "spec", "topology", "classRef").(fields)["namespace"] = s.name
			trials = append(trials, trial{fmt.Sprintf("%#v under %v", value, schema), object})
		}
	}
	s.judge("seeded-schemas", trials)
}
