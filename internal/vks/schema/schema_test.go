package schema_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

const definition = `
type: object
default: {}
required: [size]
properties:
  size: {type: integer, default: 2, x-kubernetes-validations: [{rule: self >= oldSelf, message: only grows}]}
  mode: {type: string, enum: [fast, safe]}
  token: {type: string, pattern: '^t-', x-kubernetes-validations: [{rule: size(self) < 9, messageExpression: '"long: " + self'}]}
  odd: {type: string, x-kubernetes-validations: [{rule: self.isFromTheFuture()}]}
  ports: {type: array, items: {type: integer, format: int32, minimum: 0}}
  bytes: {type: integer, format: int64}
  disks: {type: array, items: {type: object, required: [size], properties: {name: {type: string}, size: {type: integer}}}}
`

func TestValidate(t *testing.T) {
	compiled, err := schema.Compile(Value(t, definition))
	Must(t, err)
	type example struct{ value, old, want string }
	Table(t, map[string]example{
		"valid":                    {value: "{mode: fast}"},
		"a misspelled key":         {value: "{mdoe: fast}", want: ".mdoe is not a known field did you mean mode?"},
		"not in the list":          {value: "{mode: slow}", want: `.mode must be one of "fast", "safe" `},
		"the largest int32":        {value: "{ports: [2147483647], bytes: 2147483648}"},
		"one more":                 {value: "{ports: [1, 2147483648]}", want: ".ports[1] should be between -2147483648 and 2147483647 "},
		"a bound of its own wins":  {value: "{ports: [-2147483649]}", want: ".ports[0] should be greater than or equal to 0 "},
		"an item by its name":      {value: "{disks: [{name: a.b}]}", want: ".disks[a.b].size is required "},
		"a rule on the old value":  {value: "{}", old: "{size: 3}", want: ".size breaks a rule: only grows "},
		"no value in a pattern's":  {value: "{token: secret}", want: ".token should match '^t-' "},
		"nor in a rule's message":  {value: "{token: t-very-secret}", want: ".token breaks a rule: size(self) < 9 "},
		"a function that is newer": {value: "{odd: a}", want: ".odd has a CEL rule that vks-cmp cannot run "},
	}, func(t *testing.T, test example) {
		var old manifest.Value
		if test.old != "" {
			old = Value(t, test.old)
		}
		got := ""
		for _, fault := range compiled.Validate(compiled.Defaulted(Value(t, test.value)), old) {
			got += fault.Field + " " + fault.Cause + " " + fault.Hint
		}
		Equal(t, got, test.want)
	})
}

func TestAHiddenValueExcusesOnlyWhatRestsOnIt(t *testing.T) {
	compiled, err := schema.Compile(Value(t, `
type: object
maxProperties: 3
x-kubernetes-validations:
- {rule: '!has(self.min) || self.min <= self.max', message: min is above max}
- {rule: '!has(self.alias) || self.alias != self.host', message: the alias is the host}
- {rule: '!has(self.peers) || !has(self.host)', message: peers or a host}
properties:
  host: {type: string, format: hostname, x-kubernetes-validations: [{rule: size(self) < 9}]}
  alias: {type: string}
  disk: {type: string, x-kubernetes-validations: [{rule: isQuantity(self)}]}
  min: {type: integer}
  max: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, message: only grows}]}
  limits: {type: object, required: [cpu], properties: {cpu: {type: integer}}}
  peers: {type: array, x-kubernetes-list-type: set, items: {type: string}}
`))
	Must(t, err)
	const undecided = " has a constraint on a value that the snapshot hides"
	type example struct{ value, old, want string }
	Table(t, map[string]example{
		"its own constraints":      {value: "{host: HIDDEN}"},
		"in place of a mapping":    {value: "{limits: HIDDEN}"},
		"a neighbour's rule":       {value: "{host: HIDDEN, disk: big}", want: ".disk breaks a rule: isQuantity(self)"},
		"a rule on other keys":     {value: "{host: HIDDEN, min: 2, max: 1}", want: " breaks a rule: min is above max"},
		"a count of keys":          {value: "{host: HIDDEN, min: 1, max: 1, disk: 1Gi}", want: " breaks a rule: must have at most 3 items"},
		"a rule on the old value":  {value: "{host: a, max: 1}", old: "{host: HIDDEN, max: 2}", want: ".max breaks a rule: only grows"},
		"a rule on its presence":   {value: "{host: HIDDEN, peers: [a]}", want: " breaks a rule: peers or a host"},
		"a rule that reads it":     {value: "{host: HIDDEN, alias: a}", want: undecided},
		"items that seem the same": {value: "{peers: [HIDDEN, HIDDEN]}"},
	}, func(t *testing.T, test example) {
		read := func(text string) manifest.Value { return Value(t, strings.ReplaceAll(text, "HIDDEN", cluster.Marker)) }
		var old manifest.Value
		if test.old != "" {
			old = read(test.old)
		}
		got := ""
		for _, fault := range compiled.Validate(read(test.value), old) {
			got += fault.Field + " " + fault.Cause
		}
		Equal(t, got, test.want)
	})
}

func TestTheSupervisorsSchemaWinsOverTheOutline(t *testing.T) {
	t.Parallel()
	crd := snapshot.NewClusterCRD(map[string]manifest.Value{"v1beta1": Value(t, "{type: object, properties: {novelty: {type: string}}}")})
	state, err := snapshot.New("", []*manifest.Object{crd})
	Must(t, err)
	novel := Value(t, "{spec: {novelty: x}}")
	Equal(t, len(schema.OfCluster(state, "v1beta1").Validate(novel, nil)), 0)
	Equal(t, len(schema.OfCluster((*snapshot.Snapshot)(nil), "v1beta1").Validate(novel, nil)), 1)
}
