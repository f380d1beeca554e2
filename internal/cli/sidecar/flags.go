package sidecar

import (
	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
)

// parameterFlag stores a flag of the parameter table as it was typed.
type parameterFlag struct {
	pluginspec.Parameter
	values pluginspec.Values
}

func (f parameterFlag) String() string { return "" }

func (f parameterFlag) Set(text string) error {
	f.values[f.Name] = append(f.values[f.Name], text)
	return nil
}

func (f parameterFlag) Type() string {
	switch {
	case f.Kind == pluginspec.Switch:
		return "bool"
	case f.Kind.Repeats():
		return "stringArray"
	}
	return "string"
}

// AddParameters gives the command a flag for each parameter that wanted accepts.
func AddParameters(command *cobra.Command, wanted func(pluginspec.Parameter) bool) pluginspec.Values {
	values := pluginspec.Values{}
	command.Flags().SortFlags = false
	for _, parameter := range pluginspec.Table {
		if wanted(parameter) {
			if flag := command.Flags().VarPF(parameterFlag{parameter, values}, parameter.Name, "",
				parameter.Help); parameter.Kind == pluginspec.Switch {
				flag.NoOptDefVal = "true"
			}
		}
	}
	return values
}
