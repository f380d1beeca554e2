package gotemplate_test

import (
	"testing"

	"github.com/Masterminds/sprig/v3"

	"github.com/vks-cmp/vks-cmp/internal/base/gotemplate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var engine *gotemplate.Engine

func init() { engine = gotemplate.NewEngine("test", sprig.HermeticTxtFuncMap) }

func TestExecute(t *testing.T) {
	type example struct{ text, want, fault string }
	Table(t, map[string]example{
		"a field":                {text: `{{ .name | upper }}`, want: "DEV"},
		"a loop":                 {text: `{{ range until 3 }}{{ $.size }}{{ end }}`, want: "222"},
		"a missing key":          {text: `{{ .absent }}`, fault: `map has no entry for key "absent"`},
		"an unknown function":    {text: `{{ nosuch }}`, fault: `function "nosuch" not defined`},
		"a value in its message": {text: `{{ fail "hunter2" }}`, fault: "error calling fail"},
		"an endless loop":        {text: `{{ range 100000 }}{{ range 100000000 }}{{ end }}{{ end }}`, fault: "the limit of 2s"},
		"one huge text":          {text: `{{ len (repeat 8000000000 "x") }}`, fault: "within the limit of"},
		"a text that doubles":    {text: `{{ $x := "x" }}{{ range 40 }}{{ $x = print $x $x }}{{ end }}`, fault: "within the limit of"},
		"endless output":         {text: `{{ range 100 }}{{ repeat 100000 "x" }}{{ end }}`, fault: "4 MiB of output"},
	}, func(t *testing.T, test example) {
		output, err := engine.Execute(t.Context(), test.text, "error", map[string]any{"name": "dev", "size": 2})
		if test.fault != "" {
			Fails(t, err, test.fault)
			Lacks(t, err.Error(), "hunter2")
			return
		}
		Must(t, err)
		Equal(t, output, test.want)
	})
}
