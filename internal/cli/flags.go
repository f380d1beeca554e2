package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/params"
)

// parameterFlag stores a flag of the parameter table as it was typed.
type parameterFlag struct {
	params.Parameter
	values params.Values
}

func (f parameterFlag) String() string { return "" }

func (f parameterFlag) Set(text string) error {
	f.values[f.Name] = append(f.values[f.Name], text)
	return nil
}

func (f parameterFlag) Type() string {
	switch {
	case f.Kind == params.Switch:
		return "bool"
	case f.Kind.Repeats():
		return "stringArray"
	}
	return "string"
}

// addParameters gives the command a flag for each parameter that wanted accepts.
func addParameters(command *cobra.Command, wanted func(params.Parameter) bool) params.Values {
	values := params.Values{}
	command.Flags().SortFlags = false
	for _, parameter := range params.Table {
		if wanted(parameter) {
			if flag := command.Flags().VarPF(parameterFlag{parameter, values}, parameter.Name, "", parameter.Help); parameter.Kind == params.Switch {
				flag.NoOptDefVal = "true"
			}
		}
	}
	return values
}

func anyParameter(params.Parameter) bool { return true }

// choice is a flag that takes one of some words.
type choice struct {
	value string
	words []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.words, "|") }

func (c *choice) Set(text string) error {
	if !slices.Contains(c.words, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	c.value = text
	return nil
}

func addChoice(command *cobra.Command, name, shorthand, help, initial string, words ...string) *choice {
	flag := &choice{initial, words}
	command.Flags().VarP(flag, name, shorthand, help)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return flag
}

func addFormat(command *cobra.Command, formats ...string) *choice {
	return addChoice(command, "output", "o", "output format", formats[0], formats...)
}

// failOn is a flag that takes several of some words.
type failOn struct {
	choice
	chosen []string
}

func (f *failOn) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		if err := f.choice.Set(word); err != nil {
			return err
		}
		f.chosen = append(f.chosen, word)
	}
	return nil
}

func addFailOn(command *cobra.Command, help string, words ...string) *failOn {
	flag := &failOn{choice: choice{words: words}}
	command.Flags().Var(flag, "fail-on", help)
	_ = command.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return flag
}
