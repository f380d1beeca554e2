package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

func (j *job) renderHelm(ctx context.Context) error {
	helm, err := j.chooseHelm(ctx, j.options.Helm.Version)
	if err != nil {
		return err
	}
	dir, inputs := j.dir.Watched()
	chart := &chartReader{job: j, seen: map[string]bool{}}
	if err := chart.read(dir); err != nil {
		return err
	}
	args, err := j.templateArguments()
	if err != nil {
		return err
	}
	values, err := j.readValues()
	if err != nil {
		return err
	}
	digest := inputs.Digest()
	j.isUnrepeatable = j.isUnrepeatable || variesByRun.MatchString(manifest.Compact([]any{args, values}))
	return j.takeOutput(ctx, renderer{"helm", helm}, []any{dir.Name(), digest, args, values}, func() (string, error) {
		// Many Applications share one copy of a chart, unless Helm may write into it.
		cache := j.Cache
		if chart.hasDependencies {
			cache = &Cache{}
			defer cache.Close()
		}
		copied, err := cache.dir("chart "+digest, func(to string) error { return inputs.Export(dir, to, nil) })
		if err != nil {
			return "", err
		}
		flags, err := j.valueFlags(values)
		if err != nil {
			return "", err
		}
		return j.runTemplate(ctx, helm, j.inCopy(copied, dir), chart, append(args, flags...))
	})
}

// runTemplate builds the chart's dependencies only if Helm asks for that, as Argo CD does.
func (j *job) runTemplate(ctx context.Context, helm, dir string, chart *chartReader, args []string) (string, error) {
	output, err := j.runHelm(ctx, helm, dir, args...)
	failed := new(failure)
	if !errors.As(err, &failed) || !chart.hasDependencies || !strings.Contains(failed.stderr, "but missing in charts") {
		return output, err
	}
	if err := j.buildDependencies(ctx, helm, dir, chart.repositories); err != nil {
		return "", err
	}
	return j.runHelm(ctx, helm, dir, args...)
}

func (j *job) runHelm(ctx context.Context, helm, dir string, args ...string) (string, error) {
	environ, err := j.helmEnviron()
	if err != nil {
		return "", err
	}
	return j.run(ctx, invocation{title: "helm " + args[0], program: helm, dir: dir, args: args, environ: environ})
}

// buildDependencies fills charts/ in the copy of a chart.
func (j *job) buildDependencies(ctx context.Context, helm, dir string, repositories []string) error {
	j.isUnrepeatable = true
	for i, url := range slices.Compact(slices.Sorted(slices.Values(repositories))) {
		args := []string{"repo", "add", fmt.Sprint("repository-", i), url}
		if j.options.Helm.PassCredentials {
			args = append(args, "--pass-credentials")
		}
		if _, err := j.runHelm(ctx, helm, dir, args...); err != nil {
			return err
		}
	}
	if _, err := j.runHelm(ctx, helm, dir, "dependency", "build"); err != nil {
		return err
	}
	return j.checkDownloaded(dir + "/charts")
}

func (j *job) templateArguments() ([]string, error) {
	options := j.options.Helm
	// An Application outside Argo CD's namespace is called NAMESPACE_NAME.
	appName := j.AppName[strings.Index(j.AppName, "_")+1:]
	name := cmp.Or(options.ReleaseName, appName, "release-name")
	if readsEnvironment(name) {
		return nil, j.errorf("the release name is a template that reads the environment or the network")
	}
	seen, err := j.capabilities(options.capabilities)
	if err != nil {
		return nil, err
	}
	args := []string{"template", ".", "--name-template=" + name}
	if namespace := cmp.Or(options.Namespace, j.Namespace); namespace != "" {
		args = append(args, "--namespace="+namespace)
	}
	args = append(args, seen.flags("--")...)
	args = append(args, flagsFor(map[string]bool{
		"--include-crds":           !options.SkipCrds,
		"--skip-tests":             options.SkipTests,
		"--skip-schema-validation": options.SkipSchemaValidation,
	})...)
	return args, nil
}

var outwardFunction = regexp.MustCompile(`(?s)\{\{.*(env|getHostByName)`)

// readsEnvironment guards --name-template, which unlike a chart has all of Sprig's functions.
func readsEnvironment(nameTemplate string) bool { return outwardFunction.MatchString(nameTemplate) }

func (c capabilities) flags(prefix string) []string {
	var flags []string
	if c.KubeVersion != "" {
		flags = append(flags, prefix+"kube-version="+c.KubeVersion)
	}
	for _, version := range c.APIVersions {
		flags = append(flags, prefix+"api-versions="+version)
	}
	return flags
}

// flagsFor lists the flags that are on.
func flagsFor(flags map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(flags)), func(flag string) bool { return !flags[flag] })
}
