package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

type variableOf struct {
	class *manifest.Object
	name  string
}

type validator = validate.SchemaValidator

func (s *subject) checkVariables(class *cluster.Class) {
	if !class.HasVariables() {
		s.notChecked("the variables", "the snapshot's copy of "+class.GetName()+" does not list them")
		return
	}
	for _, list := range s.declared.VariableLists() {
		for _, name := range s.declared.VariableNames(list) {
			s.checkVariable(class, name, list.Named(name))
		}
	}
	for _, name := range class.VariableNames() {
		injected := cluster.Describe(cluster.Variables.Named(name)).Writer != cluster.User
		if class.Requires(name) && !injected && !s.after().Declares(name) && class.Defaulted(name, nil) == nil {
			s.add(report.Error, report.VariableRequired, cluster.Variables, fmt.Sprintf("class %s requires the variable %s", class.GetName(), name), "declare it under spec.topology.variables")
		}
	}
}

func (s *subject) checkVariable(class *cluster.Class, name string, path manifest.Path) {
	if class.Schema(name) == nil {
		s.add(report.Error, report.VariableUndefined, path, fmt.Sprintf("class %s does not define the variable %s", class.GetName(), name),
			"remove it, or use one of: "+strings.Join(slices.Sorted(slices.Values(class.VariableNames())), ", "))
		return
	}
	schema, err := s.validatorOf(class, name)
	if err != nil {
		s.notChecked("the variable "+name, "its schema in "+class.GetName()+" cannot be read")
		return
	}
	value := s.declared.Get(path.Field("value"))
	if defaulted := class.Defaulted(name, value); !cluster.HasMarker(defaulted) {
		value = defaulted
	}
	for _, fault := range schema.Validate(value).Errors {
		// What follows a colon and a quote is the value, which may be secret.
		cause, _, _ := strings.Cut(strings.Replace(fault.Error(), " in body", "", 1), `: "`)
		s.add(report.Error, report.VariableInvalid, path, fmt.Sprintf("the variable %s breaks its schema in %s: %s", name, class.GetName(), cause),
			"correct the value; the class's status.variables has the schema")
	}
}

func (c *checker) validatorOf(class *cluster.Class, name string) (*validator, error) {
	key := variableOf{class.Object, name}
	if c.validators[key] == nil {
		schema := &spec.Schema{}
		if err := manifest.Convert(closed(manifest.CopyValue(class.Schema(name))), schema); err != nil {
			return nil, err
		}
		c.validators[key] = validate.NewSchemaValidator(schema, nil, name, strfmt.Default)
	}
	return c.validators[key], nil
}

// closed makes a schema refuse the fields that it does not name, as Cluster API's webhook does.
func closed(value manifest.Value) manifest.Value {
	schema := manifest.New(value, "")
	properties, additional := manifest.At("properties"), manifest.At("additionalProperties")
	for _, key := range manifest.Keys(schema.Get(properties)) {
		closed(schema.Get(properties.Field(key)))
	}
	for _, path := range []manifest.Path{manifest.At("items"), additional} {
		if schema.Has(path) {
			closed(schema.Get(path))
		}
	}
	if schema.Has(properties) && !schema.Has(additional) && schema.Get(manifest.At("x-kubernetes-preserve-unknown-fields")) != true {
		schema.Set(additional, false)
	}
	return value
}
