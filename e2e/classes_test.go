package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// newClass is a sound class, and the parts of it that a seed then changes.
func newClass(api string) (class fields, parts map[string]fields) {
	key := map[string]string{v1beta1: "ref", v1beta2: "templateRef"}[api]
	parts = map[string]fields{}
	part := func(name string, value fields) fields {
		parts[name] = value
		return value
	}
	reference := func(name, kind string) fields {
		return fields{key: part(name, fields{"apiVersion": "example.com/v1", "kind": kind, "name": name})}
	}
	template := fields{"bootstrap": reference("bootstrap", "BootTemplate"), "infrastructure": reference("machine", "MachineTemplate")}
	worker := part("worker", fields{"class": "node-pool", "template": part("template", template)})
	if api == v1beta2 {
		template["class"] = "node-pool"
		worker = part("worker", template)
	}
	controlPlane := part("controlPlane", reference("plane", "PlaneTemplate"))
	controlPlane["machineInfrastructure"] = reference("plane-machine", "MachineTemplate")
	match := part("match", fields{"machineDeploymentClass": part("names", fields{"names": []any{"node-pool"}})})
	selector := part("selector", fields{"apiVersion": "example.com/v1", "kind": "MachineTemplate", "matchResources": match})
	operation := part("operation", fields{"op": "add", "path": "/spec/template/size", "valueFrom": part("from", fields{"variable": "size"})})
	patch := part("patch", fields{"name": "size", "definitions": []any{fields{"selector": selector, "jsonPatches": []any{operation}}}})
	schema := fields{"openAPIV3Schema": part("schema", fields{"type": "string"})}
	variable := part("variable", fields{"name": "size", "required": false, "schema": schema})
	spec := part("spec", fields{
		"infrastructure": reference("cluster", "ClusterTemplate"), "controlPlane": controlPlane,
		"workers": part("workers", fields{"machineDeployments": []any{worker}}), "variables": []any{variable}, "patches": []any{patch},
	})
	return fields{"apiVersion": "cluster.x-k8s.io/" + api, "kind": "ClusterClass", "metadata": fields{"name": "own"}, "spec": spec}, parts
}

// classEdit gives a key of a part one of some values, both sound and wrong. nil removes it.
type classEdit struct {
	part, key string
	values    []any
}

func classEdits(api string, parts map[string]fields) []classEdit {
	names := []any{nil}
	for _, text := range []string{
		"{{ .cluster.name }}-{{ .random }}", "{{ .machineDeployment.topologyName }}", "{{ .absent }}", "A_b", "{{ if",
	} {
		names = append(names, fields{"template": text})
	}
	startups := []any{fields{"checks": fields{"nodeStartupTimeoutSeconds": 10}}, fields{"checks": fields{"nodeStartupTimeoutSeconds": 600}}}
	naming, health := "naming", "healthCheck"
	if api == v1beta1 {
		naming, health = "namingStrategy", "machineHealthCheck"
		startups = []any{fields{"nodeStartupTimeout": "10s"}, fields{"nodeStartupTimeout": "10m"}}
	}
	twice := func(name string) []any { return []any{[]any{parts[name], parts[name]}} }
	edits := []classEdit{
		{"spec", "infrastructure", []any{nil}},
		{"spec", "variables", append(twice("variable"), nil)},
		{"spec", "patches", append(twice("patch"), nil)},
		{"spec", "kubernetesVersions", []any{
			[]any{"v1.31.4", "v1.32.3"}, []any{"v1.32.3", "v1.31.4"}, []any{"v1.30.1", "v1.32.3"}, []any{"new"},
		}},
		{"workers", "machineDeployments", append(twice("worker"), nil)},
		{"worker", "class", []any{"gpu", "gpu-pool", nil}},
		{"worker", naming, names},
		{"worker", health, startups},
		{"template", "metadata", []any{fields{"labels": fields{"team": "a"}}, fields{"labels": fields{"a b": "c"}}}},
		{"controlPlane", naming, names},
		{"controlPlane", health, startups},
		{"controlPlane", "machineInfrastructure", []any{nil}},
		{"variable", "name", []any{"other", "builtin", "a.b", nil}},
		{"schema", "type", []any{"integer", "boolean", "text", nil}},
		{"patch", "name", []any{"other", "inline", nil}},
		{"patch", "enabledIf", []any{"{{ .size }}", "{{ if .size }}", `{{ env "A" }}`}},
		{"patch", "definitions", []any{nil}},
		{"selector", "kind", []any{"BootTemplate", "PlaneTemplate", "ClusterTemplate"}},
		{"selector", "apiVersion", []any{"example.com/v2"}},
		{"match", "controlPlane", []any{true, false}},
		{"match", "infrastructureCluster", []any{true}},
		{"match", "machineDeploymentClass", []any{nil}},
		{"names", "names", []any{[]any{"*"}, []any{"*-pool"}, []any{"node-*"}, []any{"n*l"}, []any{"*ode*"}, []any{"node-pool", "gpu"}}},
		{"operation", "op", []any{"replace", "remove", "copy"}},
		{"operation", "path", []any{"/spec/list/0", "/spec/list/1", "/spec/list/-", "/metadata/name"}},
		{"operation", "value", []any{"large"}},
		{"operation", "valueFrom", []any{nil, fields{"template": "{{ .size }}"}, fields{"template": "{{ end }}"}}},
		{"from", "variable", []any{"size.inner[0]", "builtin.cluster.name", "absent", nil}},
		{"from", "template", []any{"{{ .size }}"}},
	}
	for _, reference := range []string{"cluster", "plane", "plane-machine", "bootstrap", "machine"} {
		edits = append(edits, classEdit{reference, "kind", []any{"OtherTemplate", "Machine"}}, classEdit{reference, "name", []any{"other", nil}})
	}
	return edits
}

func TestCheckAgreesWithTheServerOnSeededClasses(t *testing.T) {
	s, random := newScenario(t), rand.New(rand.NewPCG(35, freshSeed))
	type answer struct {
		Title, Class string
		Denied       bool
	}
	answers, denials, denied := make([]answer, 600), map[int]error{}, 0
	for i := range answers {
		api := []string{v1beta1, v1beta2}[i%2]
		class, parts := newClass(api)
		class["metadata"] = fields{"name": fmt.Sprint("own-", i)}
		answers[i].Title = api
		for range 1 + random.IntN(2) {
			edit := pick(random, classEdits(api, parts))
			value := pick(random, edit.values)
			if parts[edit.part][edit.key] = value; value == nil {
				delete(parts[edit.part], edit.key)
			}
			answers[i].Title += fmt.Sprintf(", %s of the %s is %.60v", edit.key, edit.part, fmt.Sprint(value))
		}
		data, err := yaml.Marshal(class)
		s.must(err)
		s.write(fmt.Sprintf("classes/%d.yaml", i), string(data))
		denials[i] = stack.Client.Create(s.Context(), s.object(string(data)), client.DryRunAll)
		answers[i].Class, answers[i].Denied = string(data), denials[i] != nil
	}

	var result struct {
		Findings []struct{ Rule, File, Message string }
	}
	s.must(json.Unmarshal([]byte(s.try("check", "classes", "-o", "json").stdout), &result))
	refusals := map[string]string{}
	for _, finding := range result.Findings {
		if finding.Rule == "class-invalid" {
			refusals[finding.File] = finding.Message
		}
	}
	for i, one := range answers {
		if refusal := refusals[fmt.Sprintf("classes/%d.yaml", i)]; one.Denied != (refusal != "") {
			s.Errorf("%s\ncheck says %q, and the server: %.300v", one.Title, refusal, denials[i])
		}
		if one.Denied {
			denied++
		}
	}
	record(t, "vks/ownclass/testdata/seeded-classes", answers)
	requirePublished(t, fmt.Sprintf("| %d | %d | %d |", len(answers), denied, len(answers)-denied))
}
