package full

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
)

// versionFlag is --argocd-version.
type versionFlag struct{ *argoversion.Version }

func (f versionFlag) Type() string { return "X.Y[.Z]" }

func (f versionFlag) Set(text string) (err error) {
	*f.Version, err = argoversion.Parse(text)
	return err
}

// addSettings gives a command the flags that describe the user's Argo CD.
func addSettings(cmd *cobra.Command, settings *render.Settings) {
	cmd.Flags().Var(versionFlag{&settings.Version}, pluginspec.ArgoVersion,
		"version of your Argo CD (default "+argoversion.Default.String()+")")
	cmd.Flags().StringVar(&settings.BuildOptions, pluginspec.BuildOptions, "",
		"options for kustomize build, as in argocd-cm's kustomize.buildOptions")
}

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

func addChoice(cmd *cobra.Command, name, shorthand, help, initial string, words ...string) *choice {
	flag := &choice{initial, words}
	cmd.Flags().VarP(flag, name, shorthand, help)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return flag
}

func addFormat(cmd *cobra.Command, formats ...string) *choice {
	return addChoice(cmd, "output", "o", "output format", formats[0], formats...)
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

func addFailOn(cmd *cobra.Command, help string, words ...string) *failOn {
	flag := &failOn{choice: choice{words: words}}
	cmd.Flags().Var(flag, "fail-on", help)
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return flag
}
