package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// BuildOptionsVariable gives the sidecar's Settings.BuildOptions. An Application can set
// only variables that start with ARGOCD_ or PARAM_.
const BuildOptionsVariable = "VKS_CMP_KUSTOMIZE_BUILD_OPTIONS"

// buildOptions are options of kustomize build, each as --name or --name=value.
type buildOptions []string

// harmless is the allow-list: the options that an Application may give.
var harmless = regexp.MustCompile(`^--(` + strings.Join([]string{
	`enable-helm(=(true|false))?`,
	`enable-managedby-label(=(true|false))?`,
	`helm-kube-version=\w[\w.+-]*`,
	`helm-api-versions=\w[\w./,-]*`,
	`load-restrictor=LoadRestrictionsRootOnly`,
	`reorder=(legacy|none)`,
}, "|") + `)$`)

func parseBuildOptions(text string) buildOptions {
	var options buildOptions
	for _, word := range strings.Fields(text) {
		last := len(options) - 1
		if last >= 0 && !strings.HasPrefix(word, "-") && !strings.Contains(options[last], "=") {
			options[last] += "=" + word
		} else {
			options = append(options, word)
		}
	}
	return options
}

// SplitBuildOptions sorts options into those that an Application may give, and those that only an operator may.
func SplitBuildOptions(text string) (allowed, restricted string) {
	options := parseBuildOptions(text)
	isRestricted := func(option string) bool { return !harmless.MatchString(option) }
	allowed = strings.Join(slices.DeleteFunc(slices.Clone(options), isRestricted), " ")
	return allowed, strings.Join(slices.DeleteFunc(options, harmless.MatchString), " ")
}

// buildOptions joins the operator's options and the Application's.
func (r Request) buildOptions() (buildOptions, error) {
	options := parseBuildOptions(r.BuildOptions)
	if r.Plugin == nil {
		return options, nil
	}
	for _, option := range parseBuildOptions(r.Plugin.BuildOptions) {
		if slices.Contains(options, option) {
			continue
		}
		if !harmless.MatchString(option) {
			name, _, _ := strings.Cut(option, "=")
			return nil, fmt.Errorf(
				"%s: an Application may not give the build option %s; whoever runs vks-cmp can, with --kustomize-build-options "+
					"or the sidecar's variable %s",
				r.Dir,
				name,
				BuildOptionsVariable,
			)
		}
		options = append(options, option)
	}
	return options, nil
}

// value is that of the option's last use; a bare one is "true".
func (b buildOptions) value(name string) string {
	for _, option := range slices.Backward(b) {
		if option == name {
			return "true"
		}
		if value, found := strings.CutPrefix(option, name+"="); found {
			return value
		}
	}
	return ""
}

func (b buildOptions) isOn(name string) bool {
	on, _ := strconv.ParseBool(b.value(name))
	return on
}

func (b buildOptions) enablesHelm() bool { return b.isOn("--enable-helm") }

// liftsRestrictor reports whether Kustomize lets a kustomization read files outside its directory.
func (b buildOptions) liftsRestrictor() bool {
	return !slices.Contains([]string{"", "LoadRestrictionsRootOnly"}, b.value("--load-restrictor"))
}
