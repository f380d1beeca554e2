package full

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
)

// job is a group of commands in the help, in the order in which they are used.
type job struct {
	title    string
	commands []string
}

var jobs = []job{
	{"Set up a repository:", []string{"init", "snapshot", "patch", "fix", "adopt", "generate"}},
	{"Judge a change:", []string{"gate", "approve", "check", "plan", "explain"}},
	{"Change a fleet:", []string{"status", "upgrade", "set", "migrate"}},
	{"Troubleshoot:", []string{"drift", "repair"}},
}

// exitsOne says when a command exits 1. One that is not listed never does.
var exitsOne = map[string]string{
	"patch":   "--check would change something",
	"fix":     "--check would change something",
	"adopt":   "a Cluster could not be adopted",
	"gate":    "something blocks the change",
	"approve": "something still blocks the gate, such as a deletion, which needs --cluster, or an error",
	"check":   "it found an error, or what --fail-on names",
	"plan":    "it found an error, or an effect that --fail-on names",
	"status":  "a Cluster is in a state that --fail-on names, or --wait ended before all were idle",
	"upgrade": "a Cluster or the whole wave was refused, or --check would change something",
	"set":     "a Cluster or the whole wave was refused, or --check would change something",
	"migrate": "a Cluster or the whole wave was refused, or --check would change something",
	"drift":   "something differs, or an Application could not be read",
}

// localFlags is the part of cobra's template that lists a command's flags.
var localFlags = regexp.MustCompile(`Flags:\n\{\{\.LocalFlags\.FlagUsages \| trimTrailingWhitespaces\}\}`)

// flagGroups stand after a command's own flags, which are all the others.
var flagGroups = []struct {
	title string
	has   func(name string) bool
}{
	{"Flags", func(string) bool { return true }},
	{"Flags for reaching a Supervisor, as in kubectl", among("kubeconfig", "context", "namespace", "all-namespaces", "request-timeout")},
	{"Flags for rendering", func(name string) bool {
		isOption := func(p pluginspec.Parameter) bool { return p.Name == name && p.Field != "" }
		return slices.ContainsFunc(pluginspec.Table, isOption) || among("checkout", "repo", pluginspec.ArgoVersion, pluginspec.BuildOptions)(name)
	}},
}

func among(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// groupedFlags puts each flag into the last group that has it.
func groupedFlags(flags *pflag.FlagSet) string {
	var blocks []string
	isListed := map[string]bool{}
	for _, group := range slices.Backward(flagGroups) {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		own.SortFlags = false
		flags.VisitAll(func(flag *pflag.Flag) {
			if group.has(flag.Name) && !isListed[flag.Name] {
				isListed[flag.Name] = true
				own.AddFlag(flag)
			}
		})
		if own.HasAvailableFlags() {
			blocks = slices.Insert(blocks, 0, group.title+":\n"+strings.TrimRight(own.FlagUsages(), "\n"))
		}
	}
	return strings.Join(blocks, "\n\n")
}

// arrangeHelp groups the commands by job, and ends each one's help with its exit codes.
func arrangeHelp(root *cobra.Command) {
	byName := map[string]*cobra.Command{}
	for _, cmd := range root.Commands() {
		byName[cmd.Name()] = cmd
		codes := "\n\nExit codes:\n  0  all is well\n"
		if cause := exitsOne[cmd.Name()]; cause != "" {
			codes += "  1  " + cause + "\n"
		}
		cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + codes + "  2  it could not do its job, or not for every file"
	}
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	root.SetUsageTemplate(localFlags.ReplaceAllLiteralString(root.UsageTemplate(), "{{groupedFlags .LocalFlags}}"))
	cobra.EnableCommandSorting = false
	for _, one := range jobs {
		root.AddGroup(&cobra.Group{ID: one.title, Title: one.title})
		for _, name := range one.commands {
			byName[name].GroupID = one.title
			root.RemoveCommand(byName[name])
			root.AddCommand(byName[name])
		}
	}
}
