// Package schema defaults and validates values as the API server and Cluster API's webhook
// do, with Kubernetes' own code: a Cluster by its CRD, and a variable by its class.
package schema

import (
	"cmp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// wrapper holds the value, since Kubernetes' code takes only mappings.
const wrapper = "value"

// Schema is a compiled OpenAPI schema. It is safe for use by several goroutines.
type Schema struct {
	structure *structural.Structural
	validator validation.SchemaValidator
	// The last two are the first one's rules, split for values with hidden parts.
	allRules, presenceRules, readingRules ruleSet
}

// Compile reads an OpenAPI schema.
func Compile(definition manifest.Value) (*Schema, error) {
	var published v1.JSONSchemaProps
	if err := manifest.Convert(definition, &published); err != nil {
		return nil, err
	}
	dropComputedMessages(&published)
	var props apiextensions.JSONSchemaProps
	wrapped := v1.JSONSchemaProps{Type: "object", Properties: map[string]v1.JSONSchemaProps{wrapper: published}}
	if err := v1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&wrapped, &props, nil); err != nil {
		return nil, err
	}
	structure, structureErr := structural.NewStructural(&props)
	validator, _, validatorErr := validation.NewSchemaValidator(&props)
	return &Schema{
		structure:     structure,
		validator:     validator,
		allRules:      rulesOf(structure, func(string) bool { return true }),
		presenceRules: rulesOf(structure, asksOnlyForPresence),
		readingRules:  rulesOf(structure, func(rule string) bool { return !asksOnlyForPresence(rule) }),
	}, cmp.Or(structureErr, validatorErr)
}

// dropComputedMessages drops the messages that are computed from a value, which may be secret.
func dropComputedMessages(props *v1.JSONSchemaProps) {
	for i := range props.XValidations {
		props.XValidations[i].MessageExpression = ""
	}
	for key, inner := range props.Properties {
		dropComputedMessages(&inner)
		props.Properties[key] = inner
	}
	if props.Items != nil && props.Items.Schema != nil {
		dropComputedMessages(props.Items.Schema)
	}
	if props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil {
		dropComputedMessages(props.AdditionalProperties.Schema)
	}
}

func wrap(value manifest.Value) map[string]any { return map[string]any{wrapper: value} }

// Defaulted returns a copy of the value with the schema's defaults. A nil value takes the whole default.
func (s *Schema) Defaulted(value manifest.Value) manifest.Value {
	wrapped := wrap(manifest.CopyValue(value))
	defaulting.Default(wrapped, s.structure)
	return wrapped[wrapper]
}

// Validate lists what is wrong with a value. old is the value that it replaces, or nil.
// A value that a snapshot hides counts as valid by itself, since the server has stored it.
func (s *Schema) Validate(value, old manifest.Value) []Fault {
	var faults []Fault
	known := wrap(manifest.CopyValue(value))
	for _, path := range pruning.PruneWithOptions(known, s.structure, false,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		faults = append(faults, s.unknownKey(value, path))
	}
	errs := validation.ValidateCustomResource(nil, known, s.validator)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structure, known)...)
	found := s.faultsOf(value, errs)
	// The server runs the CEL rules on a value that fits its schema, as one with hidden parts may do.
	if !slices.ContainsFunc(found, func(fault Fault) bool { return fault.Kind != Hidden }) {
		var before manifest.Value
		if old != nil {
			before = wrap(old)
		}
		found = append(found, s.faultsOf(value, s.brokenRules(known, before))...)
	}
	faults = append(faults, found...)
	return append(faults, s.overflows(value, faults)...)
}

// ofKey is the schema of a mapping's key, or nil. s may be nil.
func ofKey(s *structural.Structural, key string) *structural.Structural {
	if s == nil {
		return nil
	}
	if inner, isNamed := s.Properties[key]; isNamed {
		return &inner
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// DropNulls removes the keys that have no value, as the API server does when it decodes.
func (s *Schema) DropNulls(value manifest.Value) {
	defaulting.PruneNonNullableNullsWithoutDefaults(wrap(value), s.structure)
}
